"""Fit the student's reading of names to its tuples, with the encoder held still.

So far it has read a name as the embedding model does. Here it learns what organisations mean by their names.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from absa_extract.backends.devices import has_fast_bf16
from absa_extract.backends.pytorch import TorchBackend
from absa_extract.models.iacos.pairs import IMPLICIT_OPINION
from model_building.embedding import embedded
from model_building.lessons import Lesson
from model_building.schemes import Heading, Schemes, scheme_loss

_WINDOWS_PER_BATCH = 64


class Settings(NamedTuple):
    steps: int = 1000
    tuples_per_step: int = 192
    learning_rate: float = 1e-3
    dropout: float = 0.2
    anchor_weight: float = 1.0  # of staying near the embedding, which is all that is known about most names
    keep_weight: float = 1.0  # of tuples staying near their earlier vectors, which the learnt categories rely on
    none_weight: float = 0.15


class Described(NamedTuple):
    """The inputs of the two meaning layers, for some tuples and some names."""

    tuples: Tensor
    headings: list[Heading]
    names: Tensor
    embeddings: Tensor


def describe(model: Any, processor: Any, lessons: Sequence[Lesson], names: Sequence[str]) -> Described:
    backend, headings = TorchBackend(model, bf16=has_fast_bf16("cpu")), []
    lessons = sorted((lesson for lesson in lessons if any(lesson.headings)), key=lambda lesson: lesson.piece_count)
    with _inputs_of(model.pair_head.tuple_meaning) as tuples:
        for first in range(0, len(lessons), _WINDOWS_PER_BATCH):
            batch, pairs = lessons[first : first + _WINDOWS_PER_BATCH], []
            for row, lesson in enumerate(batch):
                for quad, heading in zip(lesson.example.quads, lesson.headings, strict=True):
                    if heading:
                        pairs.append((row, *quad.aspect, *(IMPLICIT_OPINION if quad.opinion[0] < 0 else quad.opinion)))
                        headings.append(heading)
            states, _ = backend.tag(processor.encode([lesson.example.window for lesson in batch]))
            backend.classify(states, {"pairs": np.array(pairs)})
    pieces = processor.names.pieces(names)
    order = sorted(range(len(names)), key=lambda index: len(pieces[index]))
    with _inputs_of(model.pair_head.name_meaning) as read, torch.no_grad(), _autocast():
        for first in range(0, len(order), 4 * _WINDOWS_PER_BATCH):
            processor.names.read([pieces[index] for index in order[first : first + 4 * _WINDOWS_PER_BATCH]])
    return Described(torch.cat(tuples), headings, torch.cat(read)[np.argsort(order)], embedded(names))


def fit_names(head: Any, described: Described, schemes: Schemes, settings: Settings) -> None:
    """`described.names` begins with the names of `schemes`. Of the learnt categories, only "none" changes."""
    torch.manual_seed(0)
    with torch.no_grad():
        earlier = torch.cat(
            [head.tuple_vectors(part.float())[:, : head.meaning_size] for part in described.tuples.split(4096)]
        )
    weights = [*head.tuple_meaning.parameters(), *head.name_meaning.parameters(), head.parts.weight]
    optimizer = torch.optim.Adam(weights, settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, settings.steps)
    for _ in range(settings.steps):
        rows = torch.randint(len(described.tuples), (settings.tuples_per_step,))
        anchors = torch.randint(len(described.names), (settings.tuples_per_step,))
        exercises = schemes.draw([described.headings[row] for row in rows.tolist()])
        assert exercises
        names, places = torch.cat([exercises.names.flatten().clamp(min=0), anchors]).unique(return_inverse=True)
        with _autocast():
            vectors = head.tuple_vectors(functional.dropout(described.tuples[rows].float(), settings.dropout))
            meanings = head.meaning_of_names(functional.dropout(described.names[names].float(), settings.dropout))
        offered, anchored = meanings[places].split([exercises.names.numel(), len(anchors)])
        none = head.learnt_vectors()[-1]
        loss = scheme_loss(exercises, vectors, offered.unflatten(0, exercises.names.shape), none, settings.none_weight)
        loss -= settings.anchor_weight * (anchored * described.embeddings[anchors]).sum(dim=1).mean()
        loss -= settings.keep_weight * (vectors[:, : head.meaning_size] * earlier[rows]).sum(dim=1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()


@contextmanager
def _inputs_of(layer: nn.Module) -> Iterator[list[Tensor]]:
    seen: list[Tensor] = []
    with layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].half())):
        yield seen


def _autocast() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bf16("cpu"))
