"""Export a model in the fastest precision that keeps its accuracy, and measure that accuracy."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from transformers import PreTrainedTokenizerBase

from absa_extract.backends.onnx_runtime import OnnxBackend
from absa_extract.backends.pytorch import TorchBackend
from absa_extract.backends.tracing import input_extremes, trace_model
from absa_extract.core.inference import Backend, Extractor, Options
from absa_extract.core.records import Record
from absa_extract.core.sentences import split_record
from absa_extract.models.base import AbsaModel
from absa_extract.scoring.scorer import f1
from absa_extract.scoring.tasks import as_task, pools_categories, task_for

_CALIBRATION_SENTENCES = 300
_LARGEST_LOSS = 0.005
_LOWEST_AGREEMENT = 0.95


def fit_fast_path(
    model: AbsaModel, tokenizer: PreTrainedTokenizerBase, records: Sequence[Record], precision: str = "auto"
) -> list[dict[str, Any]]:
    """Set `model.fast_path`. `auto` is int8, unless that loses 0.5 F1 or changes one tuple in twenty.

    Args:
        records: Texts like those that the model will read. With labels, F1 is measured too.

    Returns:
        For each precision that was tried, in order, the `agreement` with PyTorch's tuples as an F1, and with labels
        `f1` and `torch_f1`. The last one was kept.
    """
    task, gold = task_for(model.task, records), [record.annotations for record in records]
    options = Options(pool_categories=pools_categories(records, task))

    def tuples(backend: Backend) -> Sequence[Any]:
        return Extractor(model.make_processor(tokenizer), backend).predict_records(records, options)

    reference, attempts = tuples(TorchBackend(model)), []
    for tried in ("int8", "float32") if precision == "auto" else (precision,):
        extremes = input_extremes(model, tokenizer, _calibration_texts(records)) if tried == "int8" else {}
        fast_path = trace_model(model, tokenizer, extremes)
        found = tuples(OnnxBackend(model, fast_path))
        measured: dict[str, Any] = {"precision": tried, "texts": len(records)}
        measured["agreement"] = f1(reference, found, "acos") if any([*reference, *found]) else 1.0
        if any(gold):
            measured |= {
                "f1": f1(gold, as_task(found, task), task),
                "torch_f1": f1(gold, as_task(reference, task), task),
            }
        attempts.append(measured)
        if tried == "float32" and measured["agreement"] < _LOWEST_AGREEMENT:
            raise ValueError("This encoder's graph does not give PyTorch's tuples. The model still runs in PyTorch.")
        model.fast_path = replace(fast_path, manifest=fast_path.manifest | {"measured": measured})
        loss = measured.get("torch_f1", 0) - measured.get("f1", 0)
        if loss <= _LARGEST_LOSS and measured["agreement"] >= _LOWEST_AGREEMENT:
            break
    return attempts


def _calibration_texts(records: Sequence[Record]) -> list[str]:
    """Sentences of half the texts, so that the other half shows how the ranges hold on text they were not fitted to."""
    sentences = [sentence.text for record in records[::2] for sentence in split_record(Record(record.text))]
    return random.Random(0).sample(sentences, min(len(sentences), _CALIBRATION_SENTENCES))
