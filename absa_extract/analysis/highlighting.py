"""One text with its aspects and their evidence highlighted, in a terminal or a notebook."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from rich.console import Console
from rich.text import Text

from absa_extract.analysis.quotes import locate, parts
from absa_extract.analysis.results import read_tuples
from absa_extract.core.records import Annotation, Span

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
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")  # A terminal would obey these.
_LONGEST_EVIDENCE = 80


@dataclass(frozen=True, repr=False)
class Highlighted:
    """Prints in colour on a terminal, and displays as HTML in a notebook."""

    text: str
    annotations: Sequence[Annotation]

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
        named = [(span, annotation.sentiment) for annotation in self.annotations for span in _evidence(annotation)]
        # Later marks cover earlier ones, so that a sentence does not hide the opinions and aspects inside it.
        named.sort(key=lambda pair: -len(pair[0].text))
        named += [(annotation.aspect, "aspect") for annotation in self.annotations if annotation.aspect]
        located = ((locate(self.text, span), name) for span, name in named)
        return parts(self.text, [(span.start, span.end, name) for span, name in located if span])

    def _lines(self) -> list[str]:
        return list(map(_describe, self.annotations)) or ["no tuples"]


def highlight(text: str, annotations: Iterable[Mapping[str, Any]]) -> Highlighted:
    """`text` with the tuples that a pipeline found in it. Print the result, or end a notebook cell with it."""
    tuples = read_tuples(annotations)
    for span in (span for annotation in tuples for span in annotation.spans if span.placed):
        if text[span.start : span.end] != span.text:
            raise ValueError(
                f"{span.text!r} is not at {span.start}:{span.end} of this text. Pass the text that gave the tuples."
            )
    return Highlighted(text, tuples)


def _evidence(annotation: Annotation) -> Sequence[Span]:
    return annotation.opinions or ([annotation.evidence] if annotation.evidence else [])


def _describe(annotation: Annotation) -> str:
    """Evidence that is not an opinion stands in quotes."""
    aspect = annotation.aspect.text if annotation.aspect else "(implicit)"
    said = ", ".join(span.text for span in _evidence(annotation))
    if said and not annotation.opinions:
        said = f"“{said[:_LONGEST_EVIDENCE]}{'…' * (len(said) > _LONGEST_EVIDENCE)}”"
    score = None if annotation.score is None else f"{annotation.score:.2f}"
    details = ", ".join(filter(None, [annotation.sentiment, annotation.category, score]))
    line = f"{_SIGNS[annotation.sentiment]} {aspect}: {said or '(implicit)'} [{details}]"
    return " ".join(line.splitlines())


def _harmless(string: str) -> str:
    return _CONTROLS.sub("\ufffd", string.replace("\r\n", "\n"))
