"""The contract of both pipelines, on tiny models and on the bundled one."""

import json
import math
from collections.abc import Generator
from itertools import count, islice

import numpy as np
import pandas as pd
import pytest
import tiny
from datasets import Dataset
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from transformers import pipeline

BATCH = [
    "The mat is grippy.",
    "The mat is grippy.",
    "",
    "Delivery was slow, but the strap is sturdy.",
    "The mat is grippy.",
]
HARD_TEXTS = [
    "   ** EDIT **   The strap feels cheap.",
    "İstanbul shop: the cafe\u0301 was cosy and the ﬁsh was fresh.",
    "Delivery was slow.  The mat\twas grippy.\r\n\r\nThe\xa0strap is\u200b sturdy.",
    "The Wi-Fi isn't stable and the USB-C port doesn’t work.",
    "😍😍 the mat is superb 👨\u200d👩\u200d👧 but shipping is slow 🐌",
    "键盘很舒服，但是WiFi太慢了。",
    "👍👍👍",
    "الخدمة سريعة لكن الطعام بارد",
    "Die Matte ist griffig, aber der Gurt reißt.",
    "[IA] [SEP] mat [IO] is [CLS] grippy \ud83d \x00",
    "The zip is weak " + "q9Zx" * 700 + " but the strap is sturdy.",
    "README.md",
]


def assert_well_formed(text, tuples):
    assert isinstance(tuples, list)
    assert json.loads(json.dumps(tuples)) == tuples
    for found in tuples:
        assert found["sentiment"] in ("positive", "neutral", "negative")
        assert 0 <= found["score"] <= 1
        assert all(
            text[span["start"] : span["end"]] == span["text"] == span["text"].strip() != ""
            for span in tiny.spans_of(found)
        )


def test_hard_texts_give_spans_that_slice_back(any_pipeline):
    for text, tuples in zip(HARD_TEXTS, any_pipeline(HARD_TEXTS), strict=True):
        assert_well_formed(text, tuples)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.text(max_size=8) | st.sampled_from(tiny.TEXTS), max_size=6).map("".join))
def test_spans_slice_back_for_any_unicode(any_pipeline, text):
    assert_well_formed(text, any_pipeline(text))


def test_a_quadruple_in_full(quads):
    [quad] = quads("  The mat is grippy.")
    assert quad == {
        "aspect": {"text": "mat", "start": 6, "end": 9},
        "category": "PRODUCT#QUALITY",
        "opinion": {"text": "grippy", "start": 13, "end": 19},
        "sentiment": "positive",
        "score": pytest.approx(1, abs=0.2),
        "evidence": {"text": "grippy", "start": 13, "end": 19},
    }


def test_results_do_not_depend_on_the_batch(any_pipeline):
    texts = [*BATCH, *HARD_TEXTS]
    alone = [any_pipeline(text) for text in texts]
    for batch_size in (1, 2, 64):
        together = any_pipeline(texts, batch_size=batch_size)
        assert list(map(tiny.without_scores, together)) == list(map(tiny.without_scores, alone))
        assert together[0] == together[1] == together[4]
        assert together[0] is not together[1]
        scores = [[found["score"] for tuples in results for found in tuples] for results in (together, alone)]
        assert scores[0] == pytest.approx(scores[1], abs=2e-4)


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        np.array,
        lambda texts: pd.Series(texts, index=[9, 3, 5, 1, 0]),
        lambda texts: Dataset.from_dict({"t": texts})["t"],
    ],
)
def test_any_sequence_gives_a_list_in_order(quads, container):
    assert quads(container(BATCH)) == quads(BATCH)


def test_a_generator_gives_a_generator_and_is_read_lazily(quads):
    results = quads(BATCH[number % 5] for number in count())
    assert isinstance(results, Generator)
    assert list(islice(results, 5)) == quads(BATCH)


def test_empty_and_missing_values_give_empty_lists(any_pipeline):
    assert any_pipeline("") == any_pipeline(" \n\t\u200b") == any_pipeline([]) == []
    assert any_pipeline(["", None, math.nan, np.float32("nan"), pd.NA]) == [[]] * 5


@pytest.mark.parametrize("value", [5, 2.5, b"bytes", ["nested"], True])
def test_other_values_are_refused_by_index(quads, value):
    with pytest.raises(TypeError, match="index 1"):
        quads(["fine", value])


@pytest.mark.parametrize(
    "inputs", [None, 5, b"x", {"text": "x"}, {"x"}, pd.DataFrame({"text": ["x"]}), Dataset.from_dict({"text": ["x"]})]
)
def test_tables_and_non_texts_are_refused(quads, inputs):
    with pytest.raises(TypeError, match="pass one column"):
        quads(inputs)


def test_a_text_over_the_limit_is_refused(quads):
    with pytest.raises(ValueError, match="limit is 1,000,000"):
        quads("a" * 1_000_001)
    with pytest.raises(ValueError, match="index 1 has 1,000,001"):
        quads(["", "a" * 1_000_001])


@pytest.mark.parametrize("name", ["quads", "triplets"])
@pytest.mark.parametrize("filler", ["I ordered it on a Tuesday. ", "on a tuesday ", "x", "a-", "!", "\u0301", "🇩🇪"])
def test_nothing_is_truncated(name, filler, request):
    text = f"The mat is grippy. {filler * (200_000 // len(filler))}\n\nThe zip doesn’t close."
    aspects = [found["aspect"] for found in request.getfixturevalue(name)(text)]
    assert aspects.count({"text": "mat", "start": 4, "end": 7}) == 1
    assert aspects.count({"text": "zip", "start": len(text) - 18, "end": len(text) - 15}) == 1


def test_each_mention_has_its_own_offsets_and_tuples_are_sorted(quads):
    found = quads(f"{tiny.TEXTS[4]} The mat is grippy. Far too expensive. The mat is grippy. {tiny.TEXTS[4]}")
    assert [[span["start"] for span in tiny.spans_of(quad)] for quad in found] == [
        [],
        [],
        [52, 59],
        [71],
        [90, 97],
        [],
        [],
    ]
    assert [quad["evidence"]["start"] for quad in found] == [0, 0, 59, 71, 97, 105, 105]


def test_raising_the_threshold_never_adds_tuples(quads, bundled):
    for extract in (quads, bundled):
        low, high = (extract("The towel is okay, I suppose.", threshold=threshold) for threshold in (0.01, 0.4))
        assert high == [found for found in low if found["score"] > 0.4] != low
        assert extract("The towel is okay.", threshold=1) == []


def test_a_domains_own_threshold_applies_unless_the_caller_gives_one(quads, monkeypatch):
    monkeypatch.setattr(quads.model.config, "domain_thresholds", {"goods": 1.0})
    assert not quads(BATCH[0], domain="goods")
    assert quads(BATCH[0], domain="goods", threshold=0.5)
    assert quads(BATCH[0])


def test_domain_restricts_categories(quads, iacos_folder):
    def categories(results):
        return {found["category"] for tuples in results for found in tuples}

    assert categories(quads(tiny.TEXTS, domain="post")) == {"SHIPPING#SPEED"}
    goods = pipeline("acos-extraction", model=iacos_folder, domain="goods", batch_size=2)
    assert categories(goods(tiny.TEXTS)) == {"PRODUCT#PRICE", "PRODUCT#QUALITY"}
    assert categories(goods(tiny.TEXTS, domain=None)) == set(tiny.CATEGORIES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"domain": "hotel"}, "domains: goods, post"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"threshold": math.nan}, "from 0 to 1"),
        ({"batch_size": 0}, "1 or more"),
        ({"treshold": 0.5}, "options are: threshold"),
        ({"aspects": "mat"}, r"aspects=\['mat'\]"),
        ({"aspects": [" "]}, "word or phrase"),
    ],
)
def test_bad_options_are_refused_at_once(quads, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quads(iter([""]), **options)


def test_named_aspects_get_one_answer_each_in_order(any_pipeline):
    answers = any_pipeline(
        "Delivery was slow, but the strap is sturdy.", aspects=["STRAP", "webcam", "delivery", "trap"]
    )
    assert [(answer["query"], answer["mentioned"], answer["sentiment"]) for answer in answers] == [
        ("STRAP", True, "positive"),
        ("webcam", False, None),
        ("delivery", True, "negative"),
        ("trap", False, None),
    ]
    assert [span["text"] for span in tiny.spans_of(answers[0])] == ["strap", "sturdy"]
    assert answers[1].keys() == answers[0].keys()
    assert answers[1]["tuples"] == tiny.spans_of(answers[1]) == []


def test_named_aspects_are_judged_without_dropout(triplets):
    expected = triplets(tiny.TEXTS, aspects=["mat", "strap"])
    triplets.model.train()
    assert triplets(tiny.TEXTS, aspects=["mat", "strap"]) == expected
    assert not triplets.model.training


def test_every_mention_of_a_named_aspect_is_answered(any_pipeline):
    text = "The foam blocks are light. We got foam blocks."
    [[answer], [absent]] = any_pipeline([text, None], aspects=["foam blocks"])
    assert {found["aspect"]["start"] for found in answer["tuples"]} == {4, 34}
    assert not absent["mentioned"]
    [doubtful] = any_pipeline(text, aspects=["foam blocks"], threshold=1)
    assert (doubtful["mentioned"], doubtful["sentiment"], doubtful["score"]) == (True, "neutral", 0)


def test_an_iacos_model_gives_triplets_grouped_by_aspect(iacos_folder):
    [triplet] = pipeline("asmote-extraction", model=iacos_folder)("The foam blocks are light and firm.")
    assert [span["text"] for span in tiny.spans_of(triplet)] == ["foam blocks", "light", "firm"]
    assert list(triplet) == ["aspect", "sentiment", "opinions", "score", "evidence"]
