"""FABSA's reviews (Kontonatsios et al., 2023), whose labels serve for measuring and never for training."""

from ast import literal_eval
from typing import NamedTuple

from absa_extract.data.corpora.raw_texts import raw_texts

FABSA_FILE = ("kontonag86/fabsa-dataset", "data/fabsa_dataset.csv")
_MEASURED_INDUSTRIES = ("Banking", "Travel Booking", "Price Comparison")


class FabsaReview(NamedTuple):
    """`split` is `validation` or `test` in the three measured industries, and `train` in the others."""

    text: str
    split: str
    categories: frozenset[str]
    complains: bool


def fabsa_reviews(split: str) -> list[FabsaReview]:
    """A label such as `staff-support.attitude-of-staff.-1` gives the category `attitude of staff`."""
    reviews = []
    columns = (raw_texts(*FABSA_FILE, field) for field in ("id", "text", "industry", "labels"))
    for number, text, industry, listed in zip(*columns, strict=True):
        measured = industry in _MEASURED_INDUSTRIES
        labels = [label.split(".") for label in literal_eval(listed)] if measured else []
        categories = frozenset(name.replace("-", " ") for _, name, _ in labels)
        its_split = ("test" if int(number) % 2 else "validation") if measured else "train"
        reviews.append(FabsaReview(text, its_split, categories, any(sign == "-1" for *_, sign in labels)))
    return [review for review in reviews if review.split == split]
