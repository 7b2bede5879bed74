from pathlib import Path

import feedback_scores
import pytest
import tiny

import absa_extract
from absa_extract.core.records import category_name
from absa_extract.core.words import comparable
from absa_extract.data.corpora.opinion_free import opinion_free
from absa_extract.models.architectures import BUNDLED_MODEL


def summary(tuples):
    return [
        ([comparable(span["text"]) for span in tiny.spans_of(quad)], quad["category"], quad["sentiment"], quad["score"])
        for quad in tuples
    ]


def verdicts(tuples):
    return {quad["aspect"]["text"]: quad["sentiment"] for quad in tuples if quad["aspect"]}


def test_it_is_small_and_its_card_names_its_limits():
    assert sum(path.stat().st_size for path in Path(BUNDLED_MODEL).iterdir()) <= 50_000_000
    card = (Path(BUNDLED_MODEL) / "README.md").read_text(encoding="utf-8")
    assert all(fact in card for fact in ("English only", "memd-hotel test", "model-labelled", "licence"))


def test_its_domains_and_their_one_spelling(bundled):
    config = bundled.model.config
    assert config.domain_names == ["books", "clothing", "hotel", "laptop", "other", "phone", "restaurant"]
    assert all(name.count("#") == 1 for name in config.categories)
    # Laptop-ACOS has a few names in mixed case, which stay as they are.
    assert all(name == category_name(name) for name in set(config.categories) - set(config.domains["laptop"]))


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("The risotto was creamy. The terrace is lovely, though the bill was steep.", "restaurant"),
        ("This laptop has a superb trackpad. The fan is noisy.", "laptop"),
        ("Our room was spacious. The location is perfect and the host was kind.", "hotel"),
        ("Nice phone. The camera is sharp and the seller was helpful.", "phone"),
        ("These trousers are comfortable. The fabric is soft and they fit well.", "clothing"),
        ("A gripping novel. The characters are vivid, but the ending is weak.", "books"),
        ("The hose is sturdy. The nozzle is flimsy and the reel is awkward.", "other"),
    ],
)
def test_a_whole_review_gets_the_categories_of_one_domain(bundled, text, domain):
    found = bundled(text)
    assert len(found) > 1
    assert {quad["category"] for quad in found} <= set(bundled.model.config.domains[domain] or [None])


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
            "THE SOUP WAS COLD.<br />THE STAFF WERE KIND.",
        ],
    ],
)
def test_spelling_case_and_spacing_change_nothing(bundled, texts):
    first, *others = map(summary, bundled(texts))
    assert first
    assert all(other == first for other in others)


def test_rough_text(bundled):
    assert verdicts(bundled("pizza was delicous 😋 waiter was rude")) == {"pizza": "positive", "waiter": "negative"}
    assert verdicts(bundled(f"The belt is weak {'k9Zq' * 300} but the clasp is solid.")) == {
        "belt": "negative",
        "clasp": "positive",
    }


def test_plain_facts_get_no_tuple(bundled):
    assert bundled(["My cousin drove us there in April.", "I bought it last year."]) == [[], []]
    assert bundled("The desk has a drawer.", aspects=["drawer"])[0]["sentiment"] == "neutral"


def test_the_intensifier_is_no_part_of_the_opinion(bundled):
    assert [quad["opinion"]["text"] for quad in bundled("The room was very clean.", domain="hotel")] == ["clean"]


def test_each_mention_has_its_own_offsets(bundled):
    found = bundled("The curry was lovely on Monday. On Friday the curry was bland.", domain="restaurant")
    assert [(quad["aspect"]["start"], quad["sentiment"]) for quad in found] == [(4, "positive"), (46, "negative")]


def test_the_ends_of_a_long_review_are_read(bundled):
    text = "The pizza was delicious. " + "".join(f"On day {day} we took the tram to town. " for day in range(90))
    found = bundled(f"{text}The waiter was rude.")
    named = [(quad["aspect"]["start"], quad["sentiment"]) for quad in found if quad["aspect"]]
    assert (named[0], named[-1]) == ((4, "positive"), (len(text) + 4, "negative"))


@pytest.mark.parametrize(
    "text", ["The keyboard is comfortable.", "The jeans are comfortable.", "The elevator is slow."]
)
def test_the_category_has_no_part_in_the_score(bundled, bundled_triplets, text):
    [quad], [named], [triplet] = bundled(text), bundled(text, categories=["tax"]), bundled_triplets(text)
    assert quad["score"] == named["score"] == triplet["score"] > 0.5


@pytest.mark.parametrize(
    "text",
    [
        "The handle snapped off within a month.",
        "My refund still has not come through.",
        "I cannot reset my password.",
        "Please add an option to export my notes.",
        "We waited fifty minutes for a table.",
    ],
)
def test_a_stated_fact_is_a_complaint_with_its_phrase_as_evidence(bundled, text):
    [quad] = bundled(text)
    assert (quad["sentiment"], quad["opinion"]) == ("negative", None)
    assert quad["evidence"]["text"] in text
    assert len(quad["evidence"]["text"]) < len(text) - 1


def test_two_complaints_without_an_aspect_stay_two(bundled):
    found = bundled("They overcharged me. Then they hung up on me.")
    assert [(quad["aspect"], quad["sentiment"]) for quad in found] == [(None, "negative")] * 2


def test_tuples_are_filed_under_the_callers_names_or_none(bundled):
    texts = ["Far too expensive.", "The courier lost my parcel.", "The receptionist was rude.", "The soup was bland."]
    names = ["Price", "Shipping & delivery", "STAFF_ATTITUDE"]
    for options in ({}, {"domain": "laptop"}):
        found = bundled(texts, categories=names, **options)
        assert [[quad["category"] for quad in row] for row in found] == [[name] for name in (*names, None)]


def test_raising_the_threshold_adds_no_tuple_about_a_named_aspect(bundled):
    answers = (
        bundled("I had to return the charger.", aspects=["charger"], threshold=threshold)[0]
        for threshold in (0.2, None, bundled.model.config.threshold + 0.05, 0.99)
    )
    counts = [sum(quad["score"] > 0 for quad in answer["tuples"]) for answer in answers]
    assert counts == sorted(counts, reverse=True)
    assert counts[0] > 0


def test_a_file_name_is_a_review(bundled, tmp_path, monkeypatch):
    expected = bundled("README.md")
    (tmp_path / "README.md").write_text("The pizza was delicious.")
    monkeypatch.chdir(tmp_path)
    assert bundled("README.md") == expected


@pytest.mark.parametrize(("domain", "least"), [("restaurant", 0.5515), ("laptop", 0.408)])
def test_it_beats_the_paper_on_acos(bundled, corpora, domain, least):
    test = absa_extract.load_dataset(f"acos-{domain}")["test"]
    found = bundled(test["text"], domain=domain)
    assert absa_extract.load_metric().compute(predictions=found, references=test["annotations"])["f1"] >= least


def test_it_hears_complaints_in_unseen_domains(bundled, corpora):
    scores = feedback_scores.feedback_scores(bundled)
    assert scores["complaints_found"] >= 0.72
    assert scores["others_flagged"] <= 0.08


def test_it_is_mostly_silent_on_held_out_facts(bundled, corpora):
    found = bundled([record.text for record in opinion_free("test")])
    assert sum(map(bool, found)) <= 0.2 * len(found)
