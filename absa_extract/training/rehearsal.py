"""Keep what a model learnt from the feedback corpus while it is fine-tuned on a few labels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch

from absa_extract.core.inference import Arrays
from absa_extract.core.records import Record
from absa_extract.data.corpora.feedback.reading import written_sentences
from absa_extract.models.base import AbsaModel, TrainableProcessor

# Rehearsed sentences for each of the caller's. It falls as the labels grow, since many labels cover more by themselves.
_MOST_SHARE = 0.5
_LABELS_AT_MOST_SHARE = 200


def has_learnt_feedback(model: AbsaModel) -> bool:
    return model.task == "acos" and "feedback" in model.config.provenance.get("corpora", {})


class Rehearsal:
    """Collates a batch together with some of the corpus's written sentences, whose categories count as not labelled."""

    def __init__(self, processor: TrainableProcessor, n_examples: int, epoch: Callable[[], int]) -> None:
        self._epoch = epoch
        self._processor = processor
        self._share = _MOST_SHARE * min(1, math.sqrt(_LABELS_AT_MOST_SHARE / n_examples))
        self._examples = processor.examples(
            [
                Record(record.text, tuple(replace(annotation, category=None) for annotation in record.annotations))
                for record in written_sentences()
            ]
        )

    def __call__(self, batch: Sequence[Any]) -> Arrays:
        # The draw follows from the epoch and the batch alone, so that a resumed run repeats it.
        seed = hash((self._epoch(), *(example.window.pieces for example in batch)))
        count = math.ceil(self._share * len(batch))
        drawn = torch.randint(len(self._examples), (count,), generator=torch.Generator().manual_seed(seed))
        return self._processor.collate([*batch, *(self._examples[index] for index in drawn.tolist())])
