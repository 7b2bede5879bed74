"""Carry an iACOS model's weights over to other categories and domains."""

from collections.abc import Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from absa_extract.core.categories import Categories
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.names import NameReader


def carried_weights(weights: dict[str, Tensor], old: IacosConfig, new: IacosConfig) -> dict[str, Tensor]:
    """`weights` for a model configured as `new`. An output keeps its row if its name lives on, whatever its case."""
    carried = dict(weights)
    old_names, new_names = _output_names(old), _output_names(new)
    for layer in old_names.keys() | new_names.keys():
        for key in (f"{layer}.weight", f"{layer}.bias"):
            rows = carried.pop(key, None)
            if rows is not None and layer in new_names:
                carried[key] = _renamed(rows, old_names[layer], new_names[layer], independent="output" in layer)
    if old.domain_tokens and not new.domain_tokens:
        # Labels of one domain that the model knows go on in that domain's convention, and others in the general one.
        row = old.domain_id(new.domain_names[0] if len(new.domains) == 1 else None)
        carried["implicit_tokens.weight"] = weights["implicit_tokens.weight"] + weights["domain_tokens.weight"][row]
    return carried


@torch.no_grad()
def start_from_names(model: Any, reader: NameReader, old_categories: Sequence[str]) -> None:
    """Set the vector of each category that is not among `old_categories` to the model's reading of its name."""
    head, known = model.pair_head, {category.casefold() for category in old_categories}
    if names := tuple(category for category in model.config.categories if category.casefold() not in known):
        vectors = head.named_vectors(reader.meanings(Categories(names, ((),) * len(names))))[:-1]
        head.parts.weight[[head.part_names.index(("category", name)) for name in names]] = vectors


def _output_names(config: IacosConfig) -> dict[str, Sequence[Hashable]]:
    """For each layer whose size follows the labels, what each of its outputs stands for."""
    names: dict[str, Sequence[Hashable]] = {}
    if config.pair_head == "paper":
        names["pair_head.output"] = config.labels
    else:
        names["pair_head.parts"] = config.label_parts[0]
    if config.multi_task:
        names["category_head.output"] = config.label_categories
    if config.detect_domain:
        names["domain_head"] = config.domain_names
    if config.domain_tokens:
        names["domain_tokens"] = [None, *config.domain_names]
    return names


def _renamed(rows: Tensor, old: Sequence[Hashable], new: Sequence[Hashable], *, independent: bool) -> Tensor:
    """A new output starts as the average one if it is read alone, and as 0 if it is read with others."""
    places = {repr(name).casefold(): index for index, name in enumerate(old)}
    renamed = (rows.mean(dim=0) * independent).expand(len(new), *rows.shape[1:]).clone()
    for index, name in enumerate(new):
        if (place := places.get(repr(name).casefold())) is not None:
            renamed[index] = rows[place]
    return renamed
