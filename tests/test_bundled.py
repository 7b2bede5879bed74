from pathlib import Path

import pytest
import tiny
from results import read_results

import absa_extract
from absa_extract.core.words import comparable
from absa_extract.hf.registration import BUNDLED_MODEL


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


def test_a_file_name_is_a_review(bundled, tmp_path, monkeypatch):
    expected = bundled("README.md")
    (tmp_path / "README.md").write_text("The pizza was delicious.")
    monkeypatch.chdir(tmp_path)
    assert bundled("README.md") == expected


@pytest.mark.parametrize(("domain", "target"), [("restaurant", 55.15), ("laptop", 39)])
def test_its_f1_is_the_recorded_one_and_meets_the_target(bundled, corpora, domain, target):
    test = absa_extract.load_dataset(f"acos-{domain}")["test"]
    predictions = bundled(test["text"], domain=domain)
    f1 = 100 * absa_extract.load_metric().compute(predictions=predictions, references=test["annotations"])["f1"]
    recorded = next(
        r
        for r in read_results(tiny.ROOT)
        if (r["recipe"], r["dataset"], r["seed"]) == ("bundled", f"acos-{domain}", 42)
    )
    assert f1 == pytest.approx(recorded["f1"], abs=0.15)
    assert f1 >= target
