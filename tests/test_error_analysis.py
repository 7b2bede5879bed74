import csv
import json

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from absa_extract.scoring.error_analysis import analyse
from absa_extract.scoring.scorer import score

TEXT = "The wine list is long but the soup was cold."
WINE, SOUP = ("wine list", "long", "DRINKS", "positive"), ("soup", "cold", "FOOD", "negative")


def quads(*rows):
    return [[tiny.labelled(TEXT, *row)[0] for row in rows]]


@pytest.mark.parametrize(
    ("predicted", "kinds"),
    [
        ([SOUP], []),
        ([("soup", "cold", "FOOD", "positive")], ["sentiment"]),
        ([("soup", "cold", "DRINKS", "negative")], ["category"]),
        ([("the soup", "was cold", "FOOD", "negative")], ["span boundary"]),
        ([("soup", "long", "FOOD", "negative")], ["pairing"]),
        ([SOUP, ("wine list", "cold", "DRINKS", "negative")], ["pairing"]),
        ([SOUP, ("but", "is", "FOOD", "neutral")], ["spurious"]),
        ([], ["missed"]),
    ],
)
def test_each_kind_of_mistake(predicted, kinds):
    assert [mistake.kind for mistake in analyse(quads(WINE, SOUP), quads(WINE, *predicted), "acos")[1]] == kinds


def test_scores_by_element_and_category():
    scores, _ = analyse(quads(WINE, SOUP), quads(WINE, ("soup", "was cold", "FOOD", "negative")), "acos")
    assert {name: rates["f1"] for name, rates in scores["elements"].items()} == {
        "aspect": 1,
        "opinion": 0.5,
        "pair": 0.5,
        "category": 1,
        "sentiment": 1,
    }
    assert {name: rates["f1"] for name, rates in scores["categories"].items()} == {"DRINKS": 1, "FOOD": 0}


spans = st.sampled_from([None, "wine", "wine list", "soup", "cold"])
rows = st.lists(st.tuples(spans, spans, st.sampled_from("AB"), st.sampled_from(["positive", "negative"])), max_size=4)


@given(rows, rows, st.sampled_from(["acos", "asmote", "aste"]))
def test_every_wrong_and_every_missed_tuple_is_listed_once(gold, predicted, task):
    counts, (_, mistakes) = score(quads(*gold), quads(*predicted), task), analyse(quads(*gold), quads(*predicted), task)
    assert sum(bool(mistake.predicted) for mistake in mistakes) == counts["predicted"] - counts["correct"]
    assert sum(bool(mistake.gold) for mistake in mistakes) == counts["gold"] - counts["correct"]


def test_the_command_writes_the_mistakes(command, tmp_path):
    for name, sentiment in (("gold", "negative"), ("found", "positive")):
        row = {"text": "=soup is cold", "annotations": [{"aspect": "soup", "opinion": "cold", "sentiment": sentiment}]}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(row))
    files = ["--gold", tmp_path / "gold.jsonl", "--predictions", tmp_path / "found.jsonl"]
    assert "1 sentiment, 0 category" in command("evaluate", *files, "--errors", tmp_path / "errors.csv")
    [row] = csv.DictReader((tmp_path / "errors.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["kind"], row["text"], row["gold_sentiment"]) == ("sentiment", "'=soup is cold", "negative")
    assert "--overwrite" in command("evaluate", *files, "--errors", tmp_path / "errors.csv", fails=True)
    assert "replace the input" in command("evaluate", *files, "--errors", tmp_path / "gold.jsonl", fails=True)
