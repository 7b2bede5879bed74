from pathlib import Path

import mixture
import pytest
import tiny
from results import read_results

import absa_extract
from absa_extract.core.records import category_name
from absa_extract.core.words import comparable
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
def test_doubt_about_the_category_drops_no_plain_tuple(bundled, bundled_triplets, text):
    [triplet] = bundled_triplets(text)
    assert 0 < max(quad["score"] for quad in bundled(text)) < triplet["score"]


def test_a_file_name_is_a_review(bundled, tmp_path, monkeypatch):
    expected = bundled("README.md")
    (tmp_path / "README.md").write_text("The pizza was delicious.")
    monkeypatch.chdir(tmp_path)
    assert bundled("README.md") == expected


def recorded(dataset):
    return next(run for run in read_results(tiny.ROOT) if (run["recipe"], run["dataset"]) == ("bundled", dataset))


@pytest.mark.parametrize("domain", ["restaurant", "laptop"])
def test_the_public_pipeline_gives_the_recorded_f1(bundled, corpora, domain):
    test, run = absa_extract.load_dataset(f"acos-{domain}")["test"], recorded(f"acos-{domain}")
    for name, options in (("f1", {"domain": domain}), ("no_domain_f1", {})):
        scores = absa_extract.load_metric().compute(
            predictions=bundled(test["text"], **options), references=test["annotations"]
        )
        assert 100 * scores["f1"] == pytest.approx(run[name], abs=0.5)  # int8 rounds differently on other processors


def test_it_is_mostly_silent_on_held_out_facts(bundled, corpora):
    found = bundled([record.text for record in mixture.opinion_free("test")])
    assert sum(map(bool, found)) <= 0.2 * len(found)


@pytest.mark.parametrize(("domain", "paper"), [("restaurant", 55.15), ("laptop", 40.8)])
def test_it_beats_the_paper_and_int8_is_as_right(domain, paper):
    run = recorded(f"acos-{domain}")
    assert run["f1"] > paper
    assert abs(run["f1"] - run["torch_f1"]) <= 0.5


@pytest.mark.xfail(strict=True, reason="this model falls short of the aim")
@pytest.mark.parametrize(("domain", "aim"), [("restaurant", 60), ("laptop", 43)])
def test_f1_meets_the_aim(domain, aim):
    assert recorded(f"acos-{domain}")["f1"] >= aim
