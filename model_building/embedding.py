"""The fixed space in which tuples and names are taught to lie: that of a sentence-embedding model."""

import hashlib
import os
from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from absa_extract.backends.devices import has_fast_bf16
from model_building import RUNS

# The student's own starting point, so that its reading of names begins right and only has to stay so.
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_PIECES_PER_BATCH = 1024


def embedded(texts: Sequence[str]) -> Tensor:
    """Unit vectors, `(n_texts, 384)`. They are kept on disk, since several stages ask for the same ones."""
    path = RUNS / "embeddings" / f"{hashlib.sha256(ascii(texts).encode()).hexdigest()[:16]}.pt"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        torch.save(_embedded(texts).half(), partial)
        partial.replace(path)
    return torch.load(path).float()


@torch.no_grad()
def _embedded(texts: Sequence[str]) -> Tensor:
    tokenizer, model = AutoTokenizer.from_pretrained(EMBEDDER), AutoModel.from_pretrained(EMBEDDER)
    distinct = list(dict.fromkeys(texts))
    pieces = dict(zip(distinct, tokenizer(distinct, truncation=True, max_length=32)["input_ids"], strict=True))
    lengths = {text: len(row) for text, row in pieces.items()}
    vectors: dict[str, Tensor] = {}
    with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bf16("cpu")):
        for length, group in groupby(sorted(distinct, key=lengths.__getitem__), lengths.__getitem__):
            same_length, size = list(group), _PIECES_PER_BATCH // length
            for first in range(0, len(same_length), size):
                batch = same_length[first : first + size]
                states = model(torch.tensor([pieces[text] for text in batch]))[0]
                vectors.update(zip(batch, functional.normalize(states.float().mean(dim=1)), strict=True))
    return torch.stack([vectors[text] for text in texts])
