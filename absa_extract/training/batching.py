"""Training batches of similar length, so that little time goes to padding."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from torch.utils.data import Sampler

_BATCHES_PER_BUCKET = 25


class LengthBucketSampler(Sampler[int]):
    """The order depends on the seed and the epoch alone, so a run resumed mid-epoch sees the same batches."""

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: int, epoch: Callable[[], int]) -> None:
        self.lengths = np.asarray(lengths)
        self.batch_size = batch_size
        self.seed = seed
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        generator = np.random.default_rng([self.seed, self.epoch()])
        order = generator.permutation(len(self))
        order, remainder = np.split(order, [len(self) - len(self) % self.batch_size])
        buckets = np.arange(len(order)) // (self.batch_size * _BATCHES_PER_BUCKET)
        batches = order[np.lexsort((self.lengths[order], buckets))].reshape(-1, self.batch_size)
        return iter([*generator.permutation(batches).ravel().tolist(), *remainder.tolist()])
