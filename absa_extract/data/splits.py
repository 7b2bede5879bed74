"""Choose what to train on: nothing that the model is judged on, and each domain in proportion."""

import random
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from absa_extract.core.records import Record
from absa_extract.core.sentences import split_record

_DEV_SHARE = 0.1


def fingerprint(text: str) -> str:
    """Equal for copies that differ in case, accents, spacing or punctuation, as they do between corpora."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold())) or text


def without(records: Iterable[Record], held_out: Iterable[Record]) -> list[Record]:
    seen = {fingerprint(record.text) for record in held_out}
    return [record for record in records if fingerprint(record.text) not in seen]


def sentences_without(records: Iterable[Record], held_out: Iterable[Record]) -> list[Record]:
    """As `without`, for corpora that cut their texts differently: a shared sentence is enough to leave a record out."""
    seen = set().union(*(_fingerprints(record.text) for record in held_out))
    return [record for record in records if seen.isdisjoint(_fingerprints(record.text))]


def _fingerprints(text: str) -> set[str]:
    sentences = (sentence.text for sentence in split_record(Record(text)))
    return {fingerprint(part) for part in (text, *sentences) if any(map(str.isalnum, part))}


def split_off_dev(records: Sequence[Record]) -> list[Record]:
    """The records of a tenth of the distinct texts, the same on every run."""
    texts = sorted({fingerprint(record.text) for record in records})
    chosen = set(random.Random(0).sample(texts, round(len(texts) * _DEV_SHARE)))
    return [record for record in records if fingerprint(record.text) in chosen]


def balance_domains(records: Sequence[Record]) -> list[Record]:
    """Repeat the records of each smaller domain until it is about as large as the largest."""
    sizes = Counter(record.domain for record in records)
    return [record for record in records for _ in range(round(max(sizes.values()) / sizes[record.domain]))]
