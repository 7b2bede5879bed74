from dataclasses import replace

import evaluate
import pytest
from hypothesis import given
from hypothesis import strategies as st

import absa_extract
from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span, quad_to_json, triplet_to_json
from absa_extract.core.triplets import group_by_aspect
from absa_extract.hf import metric
from absa_extract.scoring.scorer import score, verdicts
from absa_extract.scoring.tasks import score_on_gold_aspects

TEA, TEA_AGAIN, WEAK, COLD = Span("tea", 4, 7), Span("Tea", 30, 33), Span("weak", 11, 15), Span("cold", 20, 24)


def quad(aspect=TEA, opinions=(WEAK,), category="DRINKS#QUALITY", sentiment="negative", score=None):
    return Annotation(aspect, opinions, category, sentiment, score)


@pytest.mark.parametrize(
    "wrong",
    [
        quad(aspect=Span("te", 4, 6)),
        quad(aspect=None),
        quad(opinions=()),
        quad(category="X"),
        quad(sentiment="positive"),
    ],
)
def test_one_wrong_element_is_a_miss(wrong):
    assert score([[quad()]], [[wrong]])["f1"] == 0


def test_a_repeated_prediction_earns_one_hit():
    scores = score([[quad(), quad(opinions=(COLD,))]], [[quad(score=0.6), quad(score=0.9)]])
    assert (scores["correct"], scores["precision"], scores["recall"]) == (1, 1, 0.5)


def test_nothing_predicted_scores_zero():
    assert score([[quad()]], [[]])["f1"] == score([[]], [[]])["f1"] == score([], [])["f1"] == 0


def test_a_tuple_counts_only_in_its_own_text():
    assert score([[quad()], []], [[], [quad()]])["f1"] == 0


def test_strings_forgive_the_wrong_mention_and_offsets_do_not():
    scores = score([[quad()]], [[quad(aspect=TEA_AGAIN)]])
    assert (scores["f1"], scores["string_f1"], scores["match"]) == (0, 1, "offsets")


def test_predictions_without_offsets_are_scored_by_strings():
    scores = score([[quad()]], [[quad(Span("TEA"), (Span("weak"),)), quad(Span("coffee"))]])
    assert (scores["precision"], scores["recall"], scores["match"]) == (0.5, 1, "strings")


def test_subsets_go_by_each_tuples_own_kind():
    gold = [quad(), quad(aspect=None), quad(opinions=())]
    subsets = score([gold], [[quad(), quad(aspect=None, opinions=())]])["subsets"]
    counts = {name: (subset["correct"], subset["gold"], subset["predicted"]) for name, subset in subsets.items()}
    assert counts == {"ea_eo": (1, 1, 1), "ia_eo": (0, 1, 0), "ea_io": (0, 1, 0), "ia_io": (0, 0, 1)}


def test_what_the_gold_does_not_annotate_is_not_judged():
    assert score([[quad(opinions=None, category=None)]], [[quad()]])["f1"] == 1
    assert score([[quad(opinions=(), category=None)]], [[quad()]])["f1"] == 0


def test_aspects_that_are_not_labelled_are_not_judged_and_are_counted():
    gold = [[Annotation(None, None, "DRINKS#QUALITY", "negative", aspect_labelled=False)], []]
    scores = score(gold, [[quad(), quad(TEA_AGAIN)], [quad(), quad(TEA_AGAIN)]])
    assert (scores["correct"], scores["predicted"], scores["not_labelled"]) == (1, 2, {"aspect": 2, "opinion": 2})
    assert not any(subset["gold"] for subset in scores["subsets"].values())
    assert score([gold[0], [quad()]], [[quad()], [quad()]], "atsa")["f1"] == 1


def test_categories_match_whatever_their_case_and_separators():
    assert score([[quad(category="FOOD#STYLE_OPTIONS")]], [[quad(category="food style_options")]])["f1"] == 1
    assert score([[quad(category="C#")]], [[quad(category="C")]])["f1"] == 0


def test_predictions_that_differ_only_in_evidence_count_once_with_their_best_score():
    found = [replace(quad(None, (), score=value), evidence=span) for value, span in ((0.9, WEAK), (0.4, COLD))]
    assert verdicts([[quad(None, ())]], [found], "acos") == [(found[0], True)]


def test_asmote_needs_the_whole_opinion_set_and_aste_does_not():
    gold, half = [[quad(opinions=(WEAK, COLD))]], [[quad()]]
    assert score(gold, [[quad(opinions=(COLD, WEAK))]], "asmote")["f1"] == 1
    assert score([[quad(), quad(opinions=(COLD,))]], gold, "asmote")["f1"] == 1
    assert score(gold, half, "asmote")["f1"] == 0
    assert score(gold, half, "aste")["recall"] == 0.5


def test_asmote_drops_aspects_without_opinions_and_ate_keeps_them():
    gold, predicted = [[quad(), quad(TEA_AGAIN, ())]], [[quad(), quad(COLD, ()), quad(None)]]
    assert score(gold, predicted, "asmote")["f1"] == 1
    assert score(gold, predicted, "ate")["f1"] == 0.5


def test_second_stage_scores():
    records = [Record("", (quad(), quad(TEA_AGAIN, ())))]
    predicted = [[quad(sentiment="positive"), quad(TEA_AGAIN, (COLD,))]]
    assert score_on_gold_aspects(records, predicted) == {"towe_f1": pytest.approx(2 / 3), "atsa_accuracy": 0.5}


def test_grouping_unites_opinions_under_the_best_sentiment():
    found = [quad(opinions=(COLD,), sentiment="neutral", score=0.5), quad(score=0.9), quad(None, (), score=0.6)]
    assert group_by_aspect(found) == [quad(TEA, (WEAK, COLD), None, score=0.9), quad(None, (), None, score=0.6)]


quads = st.builds(
    quad,
    st.sampled_from([TEA, TEA_AGAIN, None]),
    st.sampled_from([(), (WEAK,), (COLD,)]),
    st.sampled_from("AB"),
    st.sampled_from(SENTIMENTS),
)


@given(st.lists(st.tuples(st.lists(quads), st.lists(quads))))
def test_counts_agree_with_plain_sets(rows):
    scores = score([gold for gold, _ in rows], [predicted for _, predicted in rows])
    assert scores["correct"] == sum(len(set(gold) & set(predicted)) for gold, predicted in rows)
    assert scores["gold"] == sum(len(set(gold)) for gold, _ in rows)
    assert sum(subset["predicted"] for subset in scores["subsets"].values()) == scores["predicted"]


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="2 texts but predictions for 1"):
        score([[], []], [[]])


@pytest.mark.parametrize(
    "load", [absa_extract.load_metric, lambda: evaluate.load(metric.__file__, keep_in_memory=True)]
)
def test_the_metric_takes_pipeline_output(load):
    f1 = load()
    f1.add(prediction=[quad_to_json(quad(score=0.9))], reference=[quad_to_json(quad())])
    f1.add_batch(predictions=[[]], references=[[quad_to_json(quad(None, ()))]])
    scores = f1.compute()
    assert (scores["precision"], scores["recall"]) == (1, 0.5)

    gold, half = triplet_to_json(quad(opinions=(WEAK, COLD))), triplet_to_json(quad())
    scores = f1.compute(predictions=[[half]], references=[[gold]])
    assert (scores["task"], scores["f1"], scores["ate_f1"]) == ("asmote", 0, 1)
    assert f1.compute(predictions=[[half]], references=[[gold]], task="towe")["recall"] == 0.5
