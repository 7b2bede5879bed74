"""Let a teacher label raw reviews, for a small model to learn from."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tqdm.auto import tqdm
from transformers import PreTrainedTokenizerBase

from absa_extract.backends.devices import has_fast_bf16
from absa_extract.backends.pytorch import TorchBackend
from absa_extract.core.inference import Chunk, Extractor, Options
from absa_extract.core.records import Record, record_to_json
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import read_labels, require_sound
from absa_extract.data.splits import sentences_without, split_off_dev
from absa_extract.data.tables.writers import json_line, replacing
from absa_extract.models.base import AbsaModel
from absa_extract.training.output_folder import work_path
from absa_extract.training.training_data import TrainingData

logger = logging.getLogger(__name__)

# The student learns each tuple's score, so doubtful tuples teach it too. Below this there are too many.
_LOWEST_SCORE = 0.05
_TEXTS_PER_PART = 2000
_MOST_DEV_SENTENCES = 1000


def model_labelled(
    teacher: AbsaModel,
    tokenizer: PreTrainedTokenizerBase,
    texts: Sequence[str],
    cache: Path,
    domain: str | None = None,
    *,
    parts: slice = slice(None),
) -> list[Record]:
    """The sentences of `texts`, with the teacher's tuples and scores. What is in `cache` is not labelled again.

    Args:
        parts: The texts are labelled in parts of a fixed size, and this picks some of the parts.
    """
    extractor = Extractor(
        teacher.make_processor(tokenizer), TorchBackend(teacher, bf16=has_fast_bf16(teacher.device.type))
    )
    options, fingerprint = Options(threshold=_LOWEST_SCORE, domain=domain), teacher.fingerprint()
    records = []
    for first in tqdm(range(0, len(texts), _TEXTS_PER_PART)[parts], desc="Labelling", unit="part"):
        part = texts[first : first + _TEXTS_PER_PART]
        path = work_path(cache, fingerprint, options, part).with_suffix(".jsonl")
        if not path.exists():
            [readings] = extractor.stream([Chunk(part)], options)
            sentences = (sentence for reading in readings for sentence in reading.sentences())
            with replacing(path) as partial:
                partial.write_bytes(b"".join(json_line(record_to_json(sentence)) for sentence in sentences))
        if path.stat().st_size:
            require_sound(labels := read_labels(path, LabelOptions(encoding="utf-8", keep_scores=True)))
            records += labels.records
    return records


def student_data(labelled: Sequence[Record], teacher: AbsaModel, gold: TrainingData) -> TrainingData:
    """The teacher's sentences and any gold ones. Without a gold dev set, the student is tuned to match the teacher."""
    train = sentences_without(
        {record.text: record for record in labelled}.values(), [*gold.train, *gold.dev, *gold.test]
    )
    logger.info("Kept %d distinct model-labelled sentences that are in none of the labelled files.", len(train))
    dev = gold.dev or [_as_gold(record, teacher) for record in split_off_dev(train)[:_MOST_DEV_SENTENCES]]
    corpora = teacher.config.provenance.get("corpora", {})
    dev_name = gold.dev_name if gold.dev else "dev (model-labelled by the teacher)"
    return replace(gold, train=gold.train + train, dev=dev, corpora=corpora, own_labels=True, dev_name=dev_name)


def _as_gold(record: Record, teacher: AbsaModel) -> Record:
    """The record with the tuples that the teacher would output, as labels without scores."""
    kept = (annotation for annotation in record.annotations if (annotation.score or 0) > teacher.config.threshold)
    return replace(record, annotations=tuple(replace(annotation, score=None) for annotation in kept))
