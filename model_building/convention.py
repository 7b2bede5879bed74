"""Bring other corpora's labels to the span convention and the spelling of the ACOS corpora.

What cannot be converted by rule is marked as unknown, so that training takes the rest of the tuple.
"""

from dataclasses import replace

from absa_extract.core.records import Annotation, Record, Span, category_name
from absa_extract.core.words import split_words

_INTENSIFIERS = frozenset(
    "very really so super pretty quite extremely highly definitely absolutely just always totally truly simply "
    "incredibly exceptionally especially thoroughly still much most more fairly rather slightly somewhat a an bit "
    "little kind of also would will i overall".split()
)
_DETERMINERS = frozenset("the this these that those my our a an".split())
_PRONOUNS = _DETERMINERS | frozenset("it they them he she him her his one i we".split())
_MODIFIERS = frozenset("not never too well no nothing".split())  # ACOS keeps these
_LONGEST_ASPECT = 4


def converted(record: Record) -> Record:
    return replace(record, annotations=tuple(dict.fromkeys(map(_converted, record.annotations))))


def converted_phone(record: Record) -> Record | None:
    """en-Phone often calls an opinion word the aspect. Such texts give `None`, or have the two swapped back."""
    annotations = []
    for annotation in record.annotations:
        if not annotation.aspect or not annotation.opinions or len(_forms(annotation.aspect)) > _LONGEST_ASPECT:
            return None
        if set(_forms(annotation.opinions[0])) <= _INTENSIFIERS | _MODIFIERS:  # "highly" about "recommended"
            annotation = replace(annotation, aspect=None, opinions=(annotation.aspect,))
        annotations.append(annotation)
    return converted(replace(record, annotations=tuple(annotations))) if annotations else None


def _converted(annotation: Annotation) -> Annotation:
    aspect, opinions, category = annotation.aspect, annotation.opinions, annotation.category
    if aspect:
        aspect = None if set(_forms(aspect)) <= _PRONOUNS else _without_leading(aspect, _DETERMINERS)
    if opinions:
        opinions = tuple(_without_leading(span, _INTENSIFIERS) for span in opinions)
        opinions = opinions if all(map(_is_short, opinions)) else None
    category = category_name(category) if category and "#" in category else None
    return Annotation(aspect, opinions, category, annotation.sentiment)


def _forms(span: Span) -> list[str]:
    return [word.form.lower() for word in split_words(span.text)]


def _without_leading(span: Span, forms: frozenset[str]) -> Span:
    words = split_words(span.text)
    first = next((word.start for word in words if word.form.lower() not in forms), words[-1].start if words else 0)
    return Span(span.text[first:], span.start + first, span.end)


def _is_short(opinion: Span) -> bool:
    forms = _forms(opinion)
    return len(forms) == 1 or (len(forms) == 2 and forms[0] in _MODIFIERS) or (len(forms) == 3 and forms[1] == "-")
