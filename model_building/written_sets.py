"""Read the files in `written/`, whose sentences and labels a language model wrote for this project."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from absa_extract.core.records import Annotation, Record, Span
from absa_extract.data.spans import place_counting
from model_building.lessons import Source
from model_building.schemes import NO_NAME, Scheme

_FOLDER = Path(__file__).with_name("written")
_SIGNS = {"-": "negative", "0": "neutral", "+": "positive"}
_DEV_EVERY = 8
# Fields that may be one of the domains that the model has categories for.
_MAY_BE_LISTED = re.compile(
    r"(?i)restaurant|cafe|pub\b|bistro|hotel|hostel|breakfast|laptop|phones?\b|cloth|shoe|novel|\bbooks?\b"
)


class FiledScheme(NamedTuple):
    """An organisation's category names with their phrases, and sentences that each belong under one name or none."""

    about: str
    phrases: dict[str, list[str]]
    records: list[Record]


def written(name: str, domain: str | None = None) -> list[Record]:
    return [Record(line, (), domain) for line in _lines(name)]


def laptop_sentences() -> list[Record]:
    """`sentence<TAB>aspect|opinion|sign|category ## ...`, in the convention of Laptop-ACOS. `-` is implicit."""

    def annotation(fields: str) -> Annotation:
        aspect, opinion, sign, category = (field.strip() for field in fields.split("|"))
        opinions = () if opinion == "-" else (Span(opinion),)
        return Annotation(None if aspect == "-" else Span(aspect), opinions, category, _SIGNS[sign])

    return [
        Record(text, tuple(place_counting(text, list(map(annotation, tuples.split("##"))))[0]), "laptop")
        for text, tuples in (line.split("\t") for line in _lines("laptops.txt"))
    ]


def worded_schemes() -> list[Scheme]:
    """More names for the feedback corpus's categories. `# domain` opens a scheme, and a line is `name: member; ...`."""
    schemes: list[Scheme] = []
    for line in _lines("schemes.txt"):
        if line.startswith("#"):
            schemes.append((line[1:].strip(), {}))
        else:
            name, _, members = line.partition(":")
            schemes[-1][1][name.strip()] = [member.strip() for member in members.split(";")]
    return schemes


def filed_schemes(split: str = "train") -> list[FiledScheme]:
    """One scheme in eight is `validation`, to measure names that were not trained on."""
    schemes = [scheme for name in ("filed_services.txt", "filed_products.txt") for scheme in _filed(name)]
    return [scheme for index, scheme in enumerate(schemes) if (index % _DEV_EVERY == 0) == (split == "validation")]


def filed_sentences() -> list[Source]:
    return [Source(record, scheme.about) for scheme in filed_schemes() for record in scheme.records]


def _filed(file: str) -> Iterator[FiledScheme]:
    """`# field` opens a scheme and `= name: phrase; phrase` a name. A sentence follows its sign, or `.` for none."""
    schemes: list[FiledScheme] = []
    name = NO_NAME
    for line in _lines(file):
        mark, rest = line[0], line[1:].strip()
        if mark == "#":
            schemes.append(FiledScheme(f"{file} {len(schemes)}: {rest}", {}, []))
        elif mark == "=":
            name, _, phrases = (part.strip() for part in rest.partition(":"))
            if name != NO_NAME:
                schemes[-1].phrases[name] = [phrase.strip() for phrase in phrases.split(";") if phrase.strip()]
        else:
            annotations = () if mark == "." else (Annotation(None, (), name, _SIGNS[mark]),)
            schemes[-1].records.append(
                Record(rest, annotations, None if _MAY_BE_LISTED.search(schemes[-1].about) else "other")
            )
    return iter(schemes)


def _lines(name: str) -> list[str]:
    return [line for line in (_FOLDER / name).read_text(encoding="utf-8").splitlines() if line.strip()]
