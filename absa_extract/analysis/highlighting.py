"""One text with its aspects and opinions highlighted, in a terminal or a notebook."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from html import escape
from typing import Any

from rich.console import Console
from rich.text import Text

from absa_extract.analysis.quotes import Mark, parts
from absa_extract.core.records import Annotation, annotation_from_json

_SIGNS = {"negative": "−", "neutral": "○", "positive": "+"}
_TERMINAL = {
    "": "",
    "aspect": "bold reverse",
    "negative": "underline red",
    "neutral": "underline",
    "positive": "underline blue",
}
_NOTEBOOK = {
    "aspect": "font-weight:bold;background:#8883",
    "negative": "background:#d55e0040;text-decoration:underline wavy #d55e00",
    "neutral": "background:#8882;text-decoration:underline dotted",
    "positive": "background:#0072b240;text-decoration:underline solid #0072b2",
}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")  # a terminal would obey these


@dataclass(frozen=True, repr=False)
class Highlighted:
    """Prints in colour on a terminal, and displays as HTML in a notebook."""

    text: str
    annotations: list[Annotation]

    def __rich__(self) -> Text:
        shown = Text.assemble(*((_harmless(string), _TERMINAL[name]) for string, name in self._parts()))
        return Text("\n  ").join([shown, *(Text(_harmless(line)) for line in self._lines())])

    def __repr__(self) -> str:
        console = Console(force_jupyter=False, soft_wrap=True)
        with console.capture() as captured:
            console.print(self, end="")
        return captured.get()

    def _repr_html_(self) -> str:
        shown = "".join(
            f'<mark title="{name}" style="color:inherit;{_NOTEBOOK[name]}">{escape(string)}</mark>'
            if name
            else escape(string)
            for string, name in self._parts()
        )
        lines = "".join(f"<li>{escape(line)}</li>" for line in self._lines())
        # The classes keep a notebook from reading "$5 or $6" as a formula.
        body = f'<p style="white-space:pre-wrap">{shown}</p><ul>{lines}</ul>'
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def _parts(self) -> list[tuple[str, str]]:
        marks: list[Mark] = [
            (span.start, span.end, own.sentiment) for own in self.annotations for span in own.opinions or ()
        ]
        marks += [(own.aspect.start, own.aspect.end, "aspect") for own in self.annotations if own.aspect]
        return parts(self.text, marks)

    def _lines(self) -> list[str]:
        lines = []
        for own in self.annotations:
            aspect, opinions = (
                own.aspect.text if own.aspect else "",
                ", ".join(span.text for span in own.opinions or ()),
            )
            score = None if own.score is None else f"{own.score:.2f}"
            details = ", ".join(filter(None, [own.sentiment, own.category, score]))
            lines.append(f"{_SIGNS[own.sentiment]} {aspect or '(implicit)'}: {opinions or '(implicit)'} [{details}]")
        return lines or ["no tuples"]


def highlight(text: str, annotations: Iterable[Mapping[str, Any]]) -> Highlighted:
    """`text` with the tuples that a pipeline found in it. Print the result, or end a notebook cell with it."""
    tuples = [own for value in annotations for own in value.get("tuples", [value])]
    read = [replace(annotation_from_json(own), score=own.get("score")) for own in tuples]
    for span in (span for own in read for span in own.spans if span.placed):
        if text[span.start : span.end] != span.text:
            raise ValueError(
                f"{span.text!r} is not at {span.start}:{span.end} of this text. Pass the text that gave the tuples."
            )
    return Highlighted(text, read)


def _harmless(string: str) -> str:
    return _CONTROLS.sub("\ufffd", string.replace("\r\n", "\n"))
