"""How the encoder reads the names of categories, so that the vector head can compare tuples with them."""

from collections.abc import Sequence
from itertools import accumulate, chain, groupby, pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from absa_extract.core.categories import Categories
from absa_extract.core.windows import Pieces, WindowCutter
from absa_extract.models.encoder import WordTokenizer

_AS_SPACES = str.maketrans("_#", "  ")
_NAMES_PER_BATCH = 256


class NameReader:
    def __init__(self, model: Any, tokenizer: WordTokenizer, cutter: WindowCutter) -> None:
        self._model, self._tokenizer, self._cutter = model, tokenizer, cutter

    def pieces(self, names: Sequence[str]) -> list[Pieces]:
        """`FOOD#STYLE_OPTIONS` is read as the words that it is made of."""
        by_name = self._cutter.cut([name.translate(_AS_SPACES) for name in names])
        pieces = (tuple(piece for window in windows for piece in chain(*window.pieces)) for windows in by_name)
        return [row[: self._cutter.max_pieces] for row in pieces]

    def read(self, names: Sequence[Pieces]) -> Tensor:
        """The unit vectors of one batch of names, `(n_names, meaning_size)`."""
        inputs = self._tokenizer.inputs([[pieces] for pieces in names])[0]
        device = self._model.device
        return self._model.read_names(**{name: torch.from_numpy(array).to(device) for name, array in inputs.items()})

    @torch.no_grad()
    def meanings(self, categories: Categories) -> Tensor:
        """Each category's unit vector: the mean of those of its name and its phrases."""
        wordings = [(name, *phrases) for name, phrases in zip(categories.names, categories.phrases, strict=True)]
        pieces = self.pieces(list(chain.from_iterable(wordings)))
        vectors: dict[Pieces, Tensor] = {}
        was_training = self._model.training
        self._model.eval()
        for _, same_length in groupby(sorted(set(pieces), key=lambda row: (len(row), row)), key=len):
            rows = list(same_length)
            for first in range(0, len(rows), _NAMES_PER_BATCH):
                batch = rows[first : first + _NAMES_PER_BATCH]
                vectors.update(zip(batch, self.read(batch), strict=True))
        self._model.train(was_training)
        each = torch.stack([vectors[row] for row in pieces])
        bounds = pairwise(accumulate(map(len, wordings), initial=0))
        return functional.normalize(torch.stack([each[first:stop].mean(dim=0) for first, stop in bounds]))
