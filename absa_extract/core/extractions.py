"""The one form of a text's result, from the pipeline to every output."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Extraction(NamedTuple):
    """What a pipeline found in one text. Every value is a plain JSON type, so a long run can save it as it is.

    Attributes:
        annotations: What calling the pipeline returns: the tuples, or one answer for each named aspect.
        sentences: The start and the end of each sentence that the model read, in order.
        readable: False if the text is in a language that the model was not trained on.
    """

    annotations: list[dict[str, Any]]
    sentences: Sequence[Sequence[int]]
    readable: bool

    @property
    def tuples(self) -> list[dict[str, Any]]:
        """The tuples themselves, taken out of any answers about named aspects."""
        return [found for annotation in self.annotations for found in annotation.get("tuples", [annotation])]
