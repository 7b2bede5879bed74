from pathlib import Path

import pytest
import tiny
from results import read_results

import absa_extract
from absa_extract.core.words import comparable
from absa_extract.models.architectures import BUNDLED_MODEL


def summary(tuples):
    return [
        ([comparable(span["text"]) for span in tiny.spans_of(quad)], quad["category"], quad["sentiment"], quad["score"])
        for quad in tuples
    ]


def test_it_is_small_and_its_card_names_its_limits():
    assert sum(path.stat().st_size for path in Path(BUNDLED_MODEL).iterdir()) <= 50_000_000
    card = (Path(BUNDLED_MODEL) / "README.md").read_text(encoding="utf-8")
    assert all(fact in card for fact in ("English only", "acos-restaurant", "acos-laptop", "licence"))


@pytest.mark.parametrize(
    "texts",
    [
        [
            "The trackpad Doesn’t work.",
            "The trackpad doesn't work.",
            "the trackpad does n ' t work .",
            "the trackpad doesn ' t work .",
        ],
        [
            "The soup was cold. The staff were kind.",
            "  The soup\twas\xa0cold.\r\n\r\nThe staff were\u200b kind.",
            "THE SOUP WAS COLD. THE STAFF WERE KIND.",
        ],
    ],
)
def test_spelling_case_and_spacing_change_nothing(bundled, texts):
    first, *others = map(summary, bundled(texts))
    assert first
    assert all(other == first for other in others)


def test_each_mention_has_its_own_offsets(bundled):
    found = bundled("The curry was lovely on Monday. On Friday the curry was bland.", domain="restaurant")
    assert [(quad["aspect"]["start"], quad["sentiment"]) for quad in found] == [(4, "positive"), (46, "negative")]


def test_the_ends_of_a_long_review_are_read(bundled):
    text = "The pizza was delicious. " + "".join(f"On day {day} we took the tram to town. " for day in range(90))
    found = bundled(f"{text}The waiter was rude.")
    named = [(quad["aspect"]["start"], quad["sentiment"]) for quad in found if quad["aspect"]]
    assert (named[0], named[-1]) == ((4, "positive"), (len(text) + 4, "negative"))


def test_doubt_about_the_category_drops_no_triplet(bundled, bundled_triplets):
    text = "The keyboard is comfortable."
    [triplet], [quad] = bundled_triplets(text), bundled(text, pool_categories=True)
    assert triplet["score"] == quad["score"] > max(found["score"] for found in bundled(text, threshold=0.1)) + 0.3


def test_a_file_name_is_a_review(bundled, tmp_path, monkeypatch):
    expected = bundled("README.md")
    (tmp_path / "README.md").write_text("The pizza was delicious.")
    monkeypatch.chdir(tmp_path)
    assert bundled("README.md") == expected


def recorded_f1(domain):
    key = ("bundled", f"acos-{domain}", 42)
    return next(run["f1"] for run in read_results(tiny.ROOT) if (run["recipe"], run["dataset"], run["seed"]) == key)


@pytest.mark.parametrize("domain", ["restaurant", "laptop"])
def test_the_public_pipeline_gives_the_recorded_f1(bundled, corpora, domain):
    test = absa_extract.load_dataset(f"acos-{domain}")["test"]
    scores = absa_extract.load_metric().compute(
        predictions=bundled(test["text"], domain=domain), references=test["annotations"]
    )
    assert 100 * scores["f1"] == pytest.approx(recorded_f1(domain), abs=0.15)


short_of_the_paper = pytest.mark.xfail(strict=True, reason="this model does not reach the paper's Restaurant F1")


@pytest.mark.parametrize(
    ("domain", "target"), [pytest.param("restaurant", 55.15, marks=short_of_the_paper), ("laptop", 39)]
)
def test_f1_meets_the_target(domain, target):
    assert recorded_f1(domain) >= target
