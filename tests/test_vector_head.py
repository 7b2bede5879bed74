"""Stated facts, and categories apart from detection."""

import shutil
from itertools import pairwise

import numpy as np
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer, pipeline

from absa_extract.apps.cli import main
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import read_records
from absa_extract.models.iacos.pairs import IMPLICIT_OPINION, UNMARKED, pair_up
from absa_extract.models.iacos.vector_decoding import tuple_scores

TEXTS = [row["text"] for row in tiny.ROWS + tiny.FACT_ROWS]


@pytest.fixture(scope="module")
def exported(vector_folder, tmp_path_factory):
    folder = shutil.copytree(vector_folder, tmp_path_factory.mktemp("exported") / "model")
    assert main(["export", str(folder), "--gold", str(tiny.LABELS), "--precision", "float32"]) == 0
    return str(folder)


@pytest.fixture(scope="module", params=["torch", "onnx"])
def extract(request, exported):
    return pipeline("acos-extraction", model=exported, backend=request.param)


def brief(tuples, keys=("aspect", "opinion", "evidence", "category", "sentiment")):
    return {
        tuple(found[key]["text"] if isinstance(found[key], dict) else found[key] for key in keys) for found in tuples
    }


def test_a_stated_fact_is_evidence_and_not_an_opinion(extract):
    assert brief(extract("The mat tore in a week.")) == {("mat", None, "tore", "PRODUCT#QUALITY", "negative")}
    assert brief(extract("They billed me twice.")) == {(None, None, "billed me twice", "PRODUCT#PRICE", "negative")}


def test_it_learns_its_labels_by_heart_two_categories_of_one_pair_included(extract):
    keys = ("aspect", "opinion", "category", "sentiment")
    for row in tiny.ROWS:
        assert brief(extract(row["text"]), keys) == brief(row["annotations"], keys)


def test_categories_change_nothing_but_the_category(extract):
    names = ["  Cost ", "=1+1", "<b>wear & tear</b>", "送料"]
    for categories in (names, dict.fromkeys(names, ("too dear", "it broke")), names[:1]):
        for plain, named in zip(extract(TEXTS), extract(TEXTS, categories=categories), strict=True):
            keys = ("aspect", "opinion", "evidence", "sentiment", "score")
            assert brief(named, keys) == brief(plain, keys)
            assert {found["category"] for found in named} <= {*categories, None}


@pytest.mark.parametrize(
    "categories", ["billing", [], ["billing", " "], ["billing", "Billing"], [3], {"billing": 3}, range(1001)]
)
def test_bad_categories_show_the_right_call(extract, categories):
    with pytest.raises((TypeError, ValueError), match=r'categories=\["billing", "delivery"\]'):
        extract("Far too expensive.", categories=categories)


@pytest.mark.parametrize("name", ["quads", "triplets"])
def test_a_model_that_cannot_read_names_says_so(name, request):
    with pytest.raises(ValueError, match="categories"):
        request.getfixturevalue(name)("Far too expensive.", categories=["price"])


def test_triplets_have_no_category_to_name(vector_folder):
    with pytest.raises(ValueError, match="acos-extraction"):
        pipeline("asmote-extraction", model=vector_folder)("Far too expensive.", categories=["price"])


@pytest.mark.parametrize("aspects", [None, ["mat", "towel", "zip"]])
def test_raising_the_threshold_only_removes_tuples(extract, aspects):
    def found(threshold):
        rows = extract(TEXTS, threshold=threshold, aspects=aspects)
        rows = [[each for answer in row for each in answer["tuples"]] for row in rows] if aspects else rows
        return {(index, repr(each)) for index, row in enumerate(rows) for each in row if each["score"]}

    default = extract.model.config.threshold
    steps = [found(threshold) for threshold in (0, 0.001, default - 0.01, None, default + 0.01, 0.99, 1)]
    assert all(higher <= lower for lower, higher in pairwise(steps))
    assert len(steps[0]) > len(steps[-1])


@pytest.mark.parametrize(
    ("evidence", "score", "phrase"),
    [
        ("tore", None, (4, 5)),
        (None, None, (UNMARKED, UNMARKED)),
        ("The mat tore in a week.", None, (UNMARKED, UNMARKED)),
        ("The mat tore in a week.", 0.8, IMPLICIT_OPINION),
    ],
)
def test_an_implicit_opinion_without_a_phrase_leaves_the_phrase_open(encoder, evidence, score, phrase):
    processor = tiny.iacos(encoder, pair_head="vector", multi_task=False).make_processor(
        AutoTokenizer.from_pretrained(encoder)
    )
    [row] = tiny.FACT_ROWS[:1]
    rows = [row | {"annotations": [row["annotations"][0] | {"evidence": evidence, "score": score}]}]
    [example] = processor.examples(read_records(rows, LabelOptions(keep_scores=True)))
    assert [quad.opinion for quad in example.quads] == [phrase]


@given(st.integers(0, 2**32), st.integers(1, 4))
def test_a_windows_scores_do_not_depend_on_the_other_windows(seed, n_windows):
    random = np.random.default_rng(seed)
    aspects, opinions = (
        np.array([(window, first, first + 1) for window in range(n_windows) for first in firsts])
        for firsts in ((0, 2, 3), (1, 4, 5))
    )
    pairs = pair_up(aspects, opinions)
    outputs = {name: random.normal(0, 3, len(pairs)) for name in ("pair_logits", "fact_logits")}
    outputs |= {"sentiment_logits": random.normal(0, 3, (len(pairs), 3))}
    outputs |= {"window_logits": random.normal(0, 3, (n_windows, 3))[pairs[:, 0]]}
    scores, last = tuple_scores(pairs, outputs), pairs[:, 0] == n_windows - 1
    alone = tuple_scores(pairs[last], {name: array[last] for name, array in outputs.items()})
    assert np.array_equal(scores[last], alone)
    assert ((scores >= 0) & (scores <= 1)).all()
