"""The XML of SemEval 2014 to 2016. It has aspects, categories and sentiments, but no opinion spans."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, indent, tostring
from xml.parsers import expat

from absa_extract.core.records import Record
from absa_extract.data.labels.checking import Labels

_LINE = " line"  # no attribute of the file can have this name


def read_semeval(path: Path, labels: Labels) -> None:
    root = _parse(path)
    whole_reviews = [review for review in root.iter("Review") if review.find("Opinions") is not None]
    for element in whole_reviews or root.iter("sentence"):
        if element.get("OutOfScope", "").upper() == "TRUE":
            labels.note("sentences marked OutOfScope, left out")
            continue
        text = " ".join(own.text or "" for own in element.iter("text"))
        given = [(own.attrib[_LINE], value) for own, value in _tuples(element, text, labels)]
        mapped = labels.is_sentiment("conflict")
        kept = [(where, value) for where, value in given if mapped or value["sentiment"] != "conflict"]
        labels.note('"conflict" tuples, left out', len(given) - len(kept))
        if kept or not given:
            labels.add(element.attrib[_LINE], text, kept)


def semeval_xml(records: Iterable[Record]) -> str:
    """In the layout of 2016."""
    root = Element("Reviews")
    for number, record in enumerate(records, start=1):
        sentences = SubElement(SubElement(root, "Review", rid=str(number)), "sentences")
        sentence = SubElement(sentences, "sentence", id=f"{number}:0")
        SubElement(sentence, "text").text = record.text
        opinions = SubElement(sentence, "Opinions")
        for aspect, category, sentiment in dict.fromkeys(
            (a.aspect, a.category, a.sentiment) for a in record.annotations
        ):
            target, start, end = aspect or ("NULL", 0, 0)
            fields = {"target": target, "category": category, "polarity": sentiment, "from": start, "to": end}
            SubElement(opinions, "Opinion", {name: str(own) for name, own in fields.items() if own is not None})
    indent(root)
    # A parser would read a bare carriage return as a line feed, and shift the offsets.
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode").replace("\r", "&#13;") + "\n"


def _parse(path: Path) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()

    def refuse_entity(name: str, *_: Any) -> None:
        raise ValueError(f"it declares the entity {name!r}, which could expand without bound or read other files")

    parser.EntityDeclHandler = refuse_entity
    parser.StartElementHandler = lambda tag, own: builder.start(tag, own | {_LINE: f"line {parser.CurrentLineNumber}"})
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        with path.open("rb") as file:
            parser.ParseFile(file)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise ValueError(f"{path}, line {parser.CurrentLineNumber}: this XML is refused: {error}.") from None
    return builder.close()


def _tuples(element: Element, text: str, labels: Labels) -> list[tuple[Element, dict[str, Any]]]:
    """2014 does not link its categories to its terms. A term gets its sentence's category if there is only one."""
    terms, categories = list(element.iter("aspectTerm")), list(element.iter("aspectCategory"))
    shared = categories[0].get("category") if len(categories) == 1 else None
    labels.note("categories that no term is linked to, left out", len(categories) * bool(terms and not shared))
    return [
        (own, {"aspect": _target(own, text), "category": own.get("category", shared), "sentiment": own.get("polarity")})
        for own in [*element.iter("Opinion"), *(terms or categories)]
    ]


def _target(element: Element, text: str) -> Any:
    stated, start, end = element.get("target", element.get("term", "NULL")), element.get("from"), element.get("to")
    if stated == "NULL":
        return None
    if not (start and end and start.isdecimal() and end.isdecimal() and len(start + end) < 20):
        return stated
    found = text[int(start) : int(end)]
    return {"text": found if found.casefold() == stated.casefold() else stated, "start": int(start), "end": int(end)}
