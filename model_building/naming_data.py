"""The schemes and the names that teach the student to read categories."""

import re
from itertools import groupby

from transformers import AutoTokenizer

from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.corpora.feedback.reading import FeedbackTuple, category_schemes
from model_building.corpora import NAMING_SETS, SCHEME_SETS, sentences_of
from model_building.embedding import EMBEDDER
from model_building.schemes import NO_NAME, Scheme, Schemes
from model_building.written_sets import filed_schemes, worded_schemes

_LONGEST_NAME = 6  # words


def plain_name(category: str) -> str:
    return " ".join(re.split(r"[\W_]+", category.lower()))


def first_schemes() -> list[Scheme]:
    """The feedback corpus's schemes, and those of the people's corpora in plain words, by category and by entity."""
    schemes = category_schemes()
    for name in (*SCHEME_SETS, *NAMING_SETS):
        records = sentences_of(name) if name in SCHEME_SETS else CORPORA[name].records("train")
        categories = sorted({found.category for record in records for found in record.annotations if found.category})
        schemes.append((name, {plain_name(category): [category] for category in categories}))
        if name in SCHEME_SETS:
            by_entity = groupby(categories, lambda category: plain_name(category.partition("#")[0]))
            schemes.append((name, {entity: list(members) for entity, members in by_entity}))
    return schemes


def all_schemes() -> Schemes:
    filed = [(each.about, {name: [name] for name in (*each.phrases, NO_NAME)}) for each in filed_schemes()]
    return Schemes(first_schemes(), worded_schemes(), filed)


def anchor_names(schemes: Schemes) -> list[str]:
    """What callers may write as a name or a phrase: headings three times over, then themes and single words."""
    tuples = [found for record in CORPORA["feedback"].records("train") for found in record.annotations]
    headings = sorted({*schemes.names, *(found.category or "" for found in tuples)})
    themes = {found.theme for found in tuples if isinstance(found, FeedbackTuple)}
    aspects = {found.aspect.text.lower() for found in tuples if found.aspect}
    words = {word for word in AutoTokenizer.from_pretrained(EMBEDDER).vocab if re.fullmatch("[a-z]{3,}", word)}
    names = headings * 3 + sorted(themes | aspects | words)
    return [name for name in names if 0 < len(name.split()) <= _LONGEST_NAME]
