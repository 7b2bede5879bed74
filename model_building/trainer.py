"""The trainer of the teachers and the student. Besides finding tuples, they learn what tuples and names mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from absa_extract.core.tagging import BIOES_TAGS
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT
from absa_extract.training.trainer import AbsaTrainer
from model_building.embedding import embedded
from model_building.lessons import Lesson
from model_building.schemes import Schemes, scheme_loss

# The package's own losses have weight 1, which these add to.
_WEIGHTS = {"tags": 1.5, "meaning": 1.5, "scheme": 0.3, "names": 1.5}
_NAMES_PER_STEP = 24


class LessonTrainer(AbsaTrainer):
    """Args:
    names: Short texts whose reading has to stay near their embedding. A teacher reads no names, and needs none.
    """

    def __init__(
        self, *args: Any, lessons: Sequence[Lesson], schemes: Schemes, names: Sequence[str] = (), **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.train_dataset = lessons
        self._collate_examples: Any = self.data_collator
        self.data_collator = self._collate
        self._schemes, self._scheme_names = schemes, embedded(schemes.names)
        processor: Any = self.extractor.processor
        self._reader = processor.names
        by_length = sorted(zip(self._reader.pieces(names), names, strict=True), key=lambda pair: len(pair[0]))
        self._name_pieces = [pieces for pieces, _ in by_length]
        self._name_meanings = embedded([name for _, name in by_length]) if names else torch.empty(0)
        self._recent: dict[str, list[float]] = {}

    def _collate(self, lessons: list[Lesson]) -> dict[str, Any]:
        batch = self._collate_examples([lesson.example for lesson in lessons])
        shares = torch.zeros(*batch["tags"].shape, len(BIOES_TAGS))
        for row, lesson in enumerate(lessons):
            if lesson.tag_shares is not None:
                shares[row, FIRST_WORD_SLOT:][: len(lesson.tag_shares)] = torch.from_numpy(lesson.tag_shares)
        return batch | {
            "tag_shares": shares,
            "meanings": torch.from_numpy(np.concatenate([lesson.meanings for lesson in lessons])).float(),
            "exercises": self._schemes.draw([heading for lesson in lessons for heading in lesson.headings]),
        }

    def _prepare_inputs(self, inputs: Any) -> Any:
        return super()._prepare_inputs({name: value for name, value in inputs.items() if name != "exercises"}) | {
            "exercises": inputs["exercises"]
        }

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        shares, meanings, exercises = (inputs.pop(name) for name in ("tag_shares", "meanings", "exercises"))
        loss, outputs = super().compute_loss(model, inputs, return_outputs=True)
        extra = {"tags": _tag_loss(outputs, inputs["tags"], shares)}
        weights = inputs["weights"][inputs["quads"][..., 0] >= 0] * meanings.any(dim=1)
        distances = 1 - (outputs.vectors[:, : meanings.shape[1]] * meanings).sum(dim=1)
        extra["meaning"] = (distances * weights).sum() / weights.sum().clamp(min=1)
        if exercises:
            none = self.model.pair_head.learnt_vectors()[-1]
            extra["scheme"] = scheme_loss(exercises, outputs.vectors, self._scheme_names[exercises.names], none)
        if self._name_pieces:
            extra["names"] = self._name_loss()
        for name, value in (outputs.losses | extra).items():
            self._recent.setdefault(name, []).append(value.item())
        return loss + sum(_WEIGHTS[name] * value for name, value in extra.items())

    def _name_loss(self) -> Tensor:
        """The names of one step are drawn from a narrow range of lengths, so that they need little padding."""
        count = len(self._name_pieces)
        spread = torch.rand(_NAMES_PER_STEP) * count / 10
        rows = (torch.rand(1) * 1.1 * count - spread).long().clamp(0, count - 1)
        with self.accelerator.autocast():
            read = self._reader.read([self._name_pieces[row] for row in rows.tolist()])
        return 1 - functional.cosine_similarity(read, self._name_meanings[rows].to(read.device)).mean()

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        means = {name: float(np.mean(values)) for name, values in self._recent.items()}
        self._recent = {}
        super().log(logs | means, *args, **kwargs)


def _tag_loss(outputs: Any, tags: Tensor, shares: Tensor) -> Tensor:
    """Cross-entropy with the teacher's probabilities where there are any, and otherwise with the known tags."""
    known = (tags >= 0) & (tags < len(BIOES_TAGS))
    certain = functional.one_hot(tags * known, len(BIOES_TAGS)) * known[..., None]
    shares = torch.where(shares.any(dim=2, keepdim=True), shares, certain)
    return -(shares * outputs.tag_logits.log_softmax(dim=2)).sum() / shares.sum()
