"""The XML of SemEval 2014 to 2016, and that of OATS, which adds opinion spans to it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, indent, tostring
from xml.parsers import expat

from absa_extract.core.records import Annotation, Record
from absa_extract.data.labels.checking import Labels

_LINE = " line"  # no attribute of the file can have this name


def read_semeval(path: Path, labels: Labels) -> None:
    root = _parse(path)
    reviews = [review for review in root.iter("Review") if review.find("Opinions") is not None]
    if root.find(".//sentence//Opinion") is not None:
        labels.note("reviews whose own tuples are left out, since their sentences are labelled too", len(reviews))
        reviews = []
    has_terms = root.find(".//aspectTerm") is not None
    for element in reviews or root.iter("sentence"):
        text = " ".join(part.text or "" for part in element.iter("text"))
        if element.get("OutOfScope", "").upper() == "TRUE":
            labels.note("sentences marked OutOfScope, left out")
            labels.left_out.add(text)
            continue
        given = [*_opinions(element, text), *_terms(element, text, labels, has_terms=has_terms)]
        skipped = () if labels.is_sentiment("conflict") else ("conflict",)
        kept = [(where, value) for where, value in given if str(value["sentiment"]).strip().lower() not in skipped]
        labels.note('"conflict" tuples, left out', len(given) - len(kept))
        if kept or not given:
            labels.add(element.attrib[_LINE], text, kept)
        else:
            labels.left_out.add(text)


def semeval_xml(records: Iterable[Record]) -> str:
    """In the layout of 2016."""
    root = Element("Reviews")
    for number, record in enumerate(records, start=1):
        sentences = SubElement(SubElement(root, "Review", rid=str(number)), "sentences")
        sentence = SubElement(sentences, "sentence", id=f"{number}:0")
        SubElement(sentence, "text").text = record.text
        opinions = SubElement(sentence, "Opinions")
        for attributes in dict.fromkeys(map(_attributes, record.annotations)):
            SubElement(opinions, "Opinion", dict(attributes))
    indent(root)
    # A parser would read a bare carriage return as a line feed, and shift the offsets.
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode").replace("\r", "&#13;") + "\n"


def _attributes(annotation: Annotation) -> tuple[tuple[str, str], ...]:
    target, start, end = (annotation.aspect or ("NULL", 0, 0)) if annotation.aspect_labelled else (None, None, None)
    values = {"target": target, "category": annotation.category, "polarity": annotation.sentiment}
    return tuple(
        (name, str(value)) for name, value in (values | {"from": start, "to": end}).items() if value is not None
    )


def _parse(path: Path) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()

    def refuse_entity(name: str, *_: Any) -> None:
        raise ValueError(f"it declares the entity {name!r}, which could expand without bound or read other files")

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        builder.start(tag, attributes | {_LINE: f"line {parser.CurrentLineNumber}"})

    parser.EntityDeclHandler = refuse_entity
    parser.StartElementHandler = start_element
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        with path.open("rb") as file:
            parser.ParseFile(file)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise ValueError(f"{path}, line {parser.CurrentLineNumber}: this XML is refused: {error}.") from None
    return builder.close()


def _opinions(element: Element, text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The tuples of the layouts since 2015. A span that has no attribute is not labelled."""
    for opinion in element.iter("Opinion"):
        value = {"category": opinion.get("category"), "sentiment": opinion.get("polarity")}
        for role, attribute in (("aspect", "target"), ("opinion", "opinion_phrase")):
            if attribute in opinion.attrib:
                value[role] = _span(opinion, attribute, text)
        yield opinion.attrib[_LINE], value


def _terms(element: Element, text: str, labels: Labels, *, has_terms: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """The tuples of 2014's layout, which does not link its categories to its terms."""
    terms, categories = list(element.iter("aspectTerm")), list(element.iter("aspectCategory"))
    only_category = categories[0].get("category") if len(categories) == 1 else None
    labels.note("categories that no term is linked to, left out", len(categories) if terms and not only_category else 0)
    for tagged in terms or categories:
        value = {"category": tagged.get("category", only_category), "sentiment": tagged.get("polarity")}
        yield tagged.attrib[_LINE], (value | {"aspect": _span(tagged, "term", text)} if has_terms else value)


def _span(element: Element, attribute: str, text: str) -> Any:
    """SemEval has the aspect's offsets in `from` and `to`. OATS has `target_from`, `opinion_phrase_from` and so on."""
    stated = element.get(attribute, "")
    if stated.strip() in ("", "NULL"):
        return None
    prefix = f"{attribute}_" if attribute == "opinion_phrase" or f"{attribute}_from" in element.attrib else ""
    start, end = element.get(f"{prefix}from", ""), element.get(f"{prefix}to", "")
    if not (start.isdecimal() and end.isdecimal() and len(start + end) < 20):
        return stated
    found = text[int(start) : int(end)]
    return {"text": found if found.casefold() == stated.casefold() else stated, "start": int(start), "end": int(end)}
