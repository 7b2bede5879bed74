"""Exercises in filing a tuple under the names of a category scheme, or under none of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from absa_extract.models.iacos.vector_head import NAME_SCALE

# What a scheme is about, and for each name its members: categories, and aspects marked with "@".
Scheme = tuple[str, dict[str, list[str]]]
NO_NAME = "(none)"  # Its members are known to belong under no name.
_VERDICT = "overall"


class Heading(NamedTuple):
    """What the schemes look a tuple up by."""

    about: str
    category: str
    aspect: str = ""


class Exercises(NamedTuple):
    """For the tuples `rows`, the names to choose from, padded with -1, and the right one. "None" comes last."""

    rows: Tensor
    names: Tensor
    answers: Tensor


class _Choice(NamedTuple):
    names: Tensor
    places: dict[str, int]  # of each member's name

    def answer(self, heading: Heading) -> int:
        """A tuple goes by its aspect if its category has no name, or if it is a bare verdict on that aspect."""
        by_category, by_aspect = (self.places.get(member, -1) for member in (heading.category, f"@{heading.aspect}"))
        return by_aspect if by_aspect >= 0 and (by_category < 0 or heading.category == _VERDICT) else by_category


class Schemes:
    def __init__(self, *collections: Sequence[Scheme]) -> None:
        """A collection serves only the categories that it lists somewhere. For rarer ones, "none" could be wrong."""
        self.names = sorted({name for schemes in collections for _, scheme in schemes for name in scheme} - {NO_NAME})
        ids = {name: index for index, name in enumerate(self.names)}
        self._choices: dict[tuple[str, str], list[_Choice]] = defaultdict(list)
        for schemes in collections:
            listed: dict[str, set[str]] = defaultdict(set)
            for about, scheme in schemes:
                listed[about].update(*scheme.values())
            for about, scheme in schemes:
                names = [name for name in scheme if name != NO_NAME]
                places = {member: place for place, name in enumerate(names) for member in scheme[name]}
                choice = _Choice(torch.tensor([ids[name] for name in names]), places)
                for category in listed[about]:
                    self._choices[about, category].append(choice)

    def draw(self, headings: Sequence[Heading | None]) -> Exercises | None:
        """One scheme of its domain for each tuple that has any. The draws are those of torch's global generator."""
        drawn = []
        for row, (heading, chance) in enumerate(zip(headings, torch.rand(len(headings)).tolist(), strict=True)):
            if heading and (choices := self._choices.get(heading[:2])):
                choice = choices[int(chance * len(choices))]
                drawn.append((row, choice.names, choice.answer(heading)))
        if not drawn:
            return None
        rows, names, answers = zip(*drawn, strict=True)
        padded = pad_sequence(list(names), batch_first=True, padding_value=-1)
        return Exercises(torch.tensor(rows), padded, torch.tensor(answers) % (padded.shape[1] + 1))


def scheme_loss(
    exercises: Exercises, vectors: Tensor, name_meanings: Tensor, none_vector: Tensor, none_weight: float = 1.0
) -> Tensor:
    """Cross-entropy of the right answers. `name_meanings` is that of each of `exercises.names`."""
    vectors = vectors[exercises.rows].float()
    logits = NAME_SCALE * (name_meanings * vectors[:, None, : name_meanings.shape[2]]).sum(dim=2)
    none = (vectors * none_vector).sum(dim=1, keepdim=True)
    logits = torch.cat([logits.masked_fill(exercises.names < 0, -1e4), none], dim=1)
    weights = functional.pad(torch.ones(logits.shape[1] - 1), (0, 1), value=none_weight)
    return functional.cross_entropy(logits, exercises.answers, weights)
