"""The unlabelled sentences that the teachers label for the student. All of their files can be downloaded."""

import re
from collections.abc import Iterable
from dataclasses import replace

from absa_extract.core.records import Record
from absa_extract.core.sentences import split_record
from absa_extract.core.words import split_words
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.corpora.fabsa import FABSA_FILE, fabsa_reviews
from absa_extract.data.corpora.opinion_free import semeval_sentences
from absa_extract.data.corpora.raw_texts import raw_texts
from absa_extract.data.splits import fingerprint, sentences_without
from model_building.corpora import ACOS_SETS, OTHER, held_out, sample
from model_building.lessons import Source
from model_building.teaching import Pool
from model_building.written_sets import filed_sentences, written

_HATN, _SUBJQA, _SKYTRAX = "hsqmlzno1/HATN", "megagonlabs/SubjQA", "quankiquanki/skytrax-reviews-dataset"
_GLASSDOOR = ("andrealianto/glassdoor-reviews", "glassdoor-app/data/reviews_190428.csv")
_DRUGS = ("nlei1/csvs-for-proj", "drugLibTrain_raw.tsv")
_RESTAURANTS = (_SUBJQA, "SubjQA/restaurants/splits/train.csv", "review")

# Each file, its domain, and the most sentences taken from it.
_FEEDBACK_FILES = [
    ((_HATN, "raw_data/kitchen/review_negative"), OTHER, 3500),
    ((_HATN, "raw_data/kitchen/review_positive"), OTHER, 1500),
    ((_HATN, "raw_data/books/review_negative"), "books", 600),
    ((_HATN, "raw_data/books/review_positive"), "books", 300),
    ((_HATN, "raw_data/dvd/review_negative"), OTHER, 600),
    ((_SUBJQA, "SubjQA/tripadvisor/splits/train.csv", "review"), "hotel", 3000),
    (_RESTAURANTS, "restaurant", 2500),
    ((_SKYTRAX, "data/lounge.csv", "content"), OTHER, 1500),
    ((_SKYTRAX, "data/seat.csv", "content"), OTHER, 1500),
    ((*_GLASSDOOR, "cons"), OTHER, 2000),
    ((*_GLASSDOOR, "pros"), OTHER, 800),
    ((*_DRUGS, "sideEffectsReview"), OTHER, 700),
    ((*_DRUGS, "benefitsReview"), OTHER, 500),
    (("amitt001/Android-App-Reviews-Dataset", "negative10k.txt"), OTHER, 3500),
    (("amitt001/Android-App-Reviews-Dataset", "positive10k.txt"), OTHER, 1200),
    (("chiarasaini/Text-mining-exam---Explain-your-opinion", "AWARE_Productivity.csv", "review"), OTHER, 2500),
    (("SamarpitKandhari/Netflix-Sentimental-Analysis", "netflix_reviews.csv", "content"), OTHER, 2500),
    (("Filimon-H/Google-Play-Store-Reviews", "dashboard/data/reviews_final.csv", "review_text"), OTHER, 1500),
    (("ravindersingh79/Sentiment-Analysis-", "bank_reviews3.csv", "review"), OTHER, 1000),
    (("AJANYA-K-A/Sentiment-Analysis-on-Amazon-Alexa-Reviews", "amazon_alexa.tsv", "verified_reviews"), OTHER, 1200),
    (("IBM/yaso-tsa", "TSA-MD/TSA-MD.train.json", "text"), None, 500),
]
RAW_REPOSITORIES = sorted({FABSA_FILE[0], *(file[0] for file, *_ in _FEEDBACK_FILES)})
# The people's categories in these corpora become exercises in naming.
_NAMING_CORPORA = [("fsqp", None, 2500), ("roast-phone", "phone", 2500), ("acosi-shoes", "clothing", 1200)]
_ABOUT_COMPUTERS = re.compile(r"(?i)laptop|notebook|chromebook|macbook|netbook|tablet|keyboard|computer|monitor")
_ABOUT_PHONES = re.compile(r"(?i)\b(smart|i|cell)?phone")
_MOST_WORDS, _MOST_CHARACTERS = 36, 170  # Longer sentences cost more than they teach.


class _Picker:
    """Hands out each sentence once, and none that is held out or that has labels already."""

    def __init__(self, labelled: Iterable[str]) -> None:
        self._seen = {fingerprint(found.text) for name in labelled for found in CORPORA[name].records("train")}
        self._hidden = held_out()

    def pick(self, records: Iterable[Record], domain: str | None, most: int, about: str | None = None) -> list[Source]:
        sentences = (sentence for record in records for sentence in split_record(record))
        fresh = {fingerprint(found.text): found for found in sentences if len(found.text) <= _MOST_CHARACTERS}
        drawn = sample([fresh[key] for key in fresh if key not in self._seen], 2 * most)
        kept = sentences_without(filter(_is_one_short_sentence, drawn), self._hidden)[:most]
        self._seen.update(fingerprint(found.text) for found in kept)
        return [Source(replace(found, domain=domain), about) for found in kept]


def _is_one_short_sentence(record: Record) -> bool:
    text = record.text
    is_short = 1 < len(split_words(text)) <= _MOST_WORDS and len(text.encode()) <= len(text) + 12
    return is_short and len(split_record(Record(text))) == 1


def _reviews(*file: str) -> list[Record]:
    return [Record(text) for text in dict.fromkeys(raw_texts(*file))]


def _electronics(*signs: str) -> list[Record]:
    return [review for sign in signs for review in _reviews(_HATN, f"raw_data/electronics/review_{sign}")]


def feedback_pools() -> list[Pool]:
    picker = _Picker(["feedback"])
    pools = [picker.pick(_reviews(*file), domain, most) for file, domain, most in _FEEDBACK_FILES]
    gadgets = [
        review
        for review in _electronics("negative", "positive")
        if not _ABOUT_COMPUTERS.search(review.text) and not _ABOUT_PHONES.search(review.text)
    ]
    pools.append(picker.pick(gadgets, OTHER, 3000))
    pools.append(picker.pick((Record(review.text) for review in fabsa_reviews("train")), OTHER, 6000))
    pools.append(picker.pick(written("other_domains.txt"), OTHER, 200))
    pools += [picker.pick(CORPORA[name].records("train"), domain, most, name) for name, domain, most in _NAMING_CORPORA]
    filed = [source for source in filed_sentences() if source.record.annotations]
    allowed = set(sentences_without(filter(_is_one_short_sentence, (each.record for each in filed)), held_out()))
    # These are few, and the only ones whose categories come from many fields.
    filed_pool = Pool("feedback-teacher", None, [source for source in filed if source.record in allowed], repeats=2)
    return [*(Pool("feedback-teacher", None, sources) for sources in pools), filed_pool]


def acos_pools() -> list[Pool]:
    def semeval(*names: str) -> list[Record]:
        return [Record(sentence.findtext("text", "")) for name in names for sentence in semeval_sentences(name)]

    picker = _Picker(ACOS_SETS)
    restaurants = semeval("14res", "16res") + [
        Record(each.text) for each in CORPORA["memd-restaurant"].records("train")
    ]
    computers = [review for review in _electronics("negative", "positive") if _ABOUT_COMPUTERS.search(review.text)]
    phones = [Record(each.text) for name in ("asqp-phone", "roast-phone") for each in CORPORA[name].records("train")]
    return [
        Pool("acos-teacher", "laptop", picker.pick(semeval("14lap", "16lap"), "laptop", 5000)),
        Pool("acos-teacher", "restaurant", picker.pick(restaurants, "restaurant", 6000)),
        Pool("acos-teacher", "laptop", picker.pick(computers, None, 5500)),
        Pool("acos-teacher", "laptop", picker.pick(phones, None, 1500)),
        Pool("acos-teacher", "restaurant", picker.pick(_reviews(*_RESTAURANTS), "restaurant", 4000)),
    ]
