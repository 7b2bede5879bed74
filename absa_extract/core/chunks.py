"""Cut a stream of texts into lists of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def in_chunks(
    items: Iterable[Item], length: Callable[[Item], int], *, max_items: int = 1024, max_characters: int = 100_000
) -> Iterator[list[Item]]:
    """End each list as soon as it reaches either limit, so that memory does not grow with the input.

    The default limits give the chunks whose sentences are batched together, and that a long run saves.
    """
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += length(item)
        if characters >= max_characters or len(chunk) >= max_items:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
