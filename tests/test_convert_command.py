import json
from dataclasses import replace
from itertools import pairwise

import pytest
import tiny
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from label_studio_sdk.label_interface import LabelInterface

from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.doccano_writing import doccano_examples
from absa_extract.data.labels.reading import read_records
from absa_extract.data.labels.writing import write_labels

LOSSLESS = ["jsonl", "json", "csv", "tsv", "excel", "parquet", "label-studio", "doccano"]


@st.composite
def records(draw):
    words = draw(
        st.lists(st.sampled_from(["tea", "=1", "'-2", "🎉", "好", "null", "?", '"a,b"', "4:8"]), min_size=1, max_size=5)
    )
    text, spans = "", []
    for word in words:
        text += draw(st.sampled_from([" ", "\n", "\t"])) * bool(text) + word
        spans.append(Span.cut(text, len(text) - len(word), len(text)))
    span = st.sampled_from([*spans, Span.cut(text, 0, len(text))])
    labels = st.sampled_from([None, "A#B", "@price"]), st.sampled_from(SENTIMENTS)
    tuples = st.one_of(
        st.builds(Annotation, st.none() | span, st.just(()) | st.tuples(span), *labels),
        st.builds(Annotation, span, st.none(), *labels),
        st.builds(Annotation, st.none(), st.none() | st.tuples(span), *labels, aspect_labelled=st.just(False)),
    )
    return Record(text, tuple(draw(st.lists(tuples, max_size=4, unique=True))))


def contents(records):
    return [(record.text, set(record.annotations)) for record in records]


@pytest.mark.parametrize("name", LOSSLESS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(records(), min_size=1, max_size=3))
def test_any_labels_survive_the_round_trip(tmp_path, name, drawn):
    written = [tiny.RECORDS[0], *drawn]  # The first record shows that both aspects and opinions are labelled.
    write_labels(written, tmp_path / "labels", name)
    assert contents(read_records(tmp_path / "labels", LabelOptions(format=name))) == contents(written)


@given(st.lists(records(), min_size=1, max_size=3))
def test_a_default_doccano_project_drops_nothing(written):
    """The conditions are those of `Spans.clean`, `SpanLabel` and `RelationLabel` in doccano 1.8.4."""
    examples = list(doccano_examples(written))
    assert len({tuple(example) for example in examples}) == 1
    for example in examples:
        bounds = sorted((span["start_offset"], span["end_offset"]) for span in example["entities"])
        assert all(start < end for start, end in bounds)
        assert all(end <= start for (_, end), (start, _) in pairwise(bounds))
        ends = {relation[end] for relation in example["relations"] for end in ("from_id", "to_id")}
        assert ends <= {span["id"] for span in example["entities"]}


def test_doccano_shows_tuples_that_share_words_and_never_hides_a_prediction(caplog):
    text = "The wine list is short"
    wine, wine_list, short = Span("wine", 4, 8), Span("wine list", 4, 13), Span("short", 17, 22)
    shown = (
        Annotation(wine_list, (short,), "MENU", "negative", 0.9),
        Annotation(wine_list, (short,), "DRINKS", "neutral", 0.8),
        Annotation(wine_list, (), "PRICE", "negative", 0.7, Span.cut(text, 0, 22)),
        Annotation(None, (), "GENERAL", "negative", 0.6),
    )
    [example] = doccano_examples([Record(text, (Annotation(wine, (short,), "DRINKS", "negative", 0.5), *shown))])
    labels = ["implicit|GENERAL|negative", "aspect||aspect|PRICE|negative", "opinion"]
    assert [span["label"] for span in example["entities"]] == labels
    assert [relation["type"] for relation in example["relations"]] == ["MENU|negative", "DRINKS|neutral"]
    assert example.keys() == {"id", "text", "entities", "relations"}
    assert "1 predicted tuples overlap" in caplog.text


@pytest.mark.parametrize(
    ("name", "ending", "lost"),
    [
        ("acos", "tsv", []),
        ("asqp", "txt", []),
        ("aste", "txt", ["categories"]),
        ("semeval", "xml", ["opinions", "marks that an opinion is implicit"]),
    ],
)
def test_a_format_that_holds_less_says_so(command, tmp_path, caplog, name, ending, lost):
    def aspects(records):
        return [{quad.aspect and quad.aspect.text for quad in record.annotations} for record in records]

    command("convert", tiny.LABELS, "--to", name, "-o", tmp_path / f"out.{ending}")
    assert [logged.args[2] for logged in caplog.records if "no place" in logged.message] == lost
    assert aspects(read_records(tmp_path / f"out.{ending}")) == aspects(tiny.RECORDS)


def test_predictions_become_pre_annotations_that_label_studio_accepts(command, iacos_folder, tmp_path):
    command("extract", tiny.LABELS, "--model", iacos_folder, "-o", tmp_path / "found.jsonl")
    command("convert", tmp_path / "found.jsonl", "--to", "label-studio", "-o", tmp_path / "tasks.json")
    interface = LabelInterface((tmp_path / "tasks.config.xml").read_text(encoding="utf-8"))
    interface.validate()
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    assert all(interface.validate_prediction(task["predictions"][0]) for task in tasks)
    tasks[0]["predictions"][0]["result"][0]["value"]["labels"] = ["unheard of"]
    assert not interface.validate_prediction(tasks[0]["predictions"][0])

    # Nobody has checked them yet, so they are not labels.
    assert "nobody has annotated" in command("validate", tmp_path / "tasks.json", fails=True)
    found = read_records(tmp_path / "tasks.json", LabelOptions(keep_scores=True))
    assert contents(found) == contents(read_records(tmp_path / "found.jsonl"))


def test_nothing_is_overwritten_unasked_or_written_when_it_cannot_be_read_back(command, tmp_path):
    (tmp_path / "out.csv").write_text("mine")
    assert "--overwrite" in command("convert", tiny.LABELS, "-o", tmp_path / "out.csv", fails=True)
    assert "--to" in command("convert", tiny.LABELS, "-o", tmp_path / "out.txt", fails=True)
    write_labels([replace(tiny.RECORDS[0], text=f"{tiny.TEXTS[0]}\x01")], tmp_path / "in.jsonl", "jsonl")
    assert "cannot hold" in command("convert", tmp_path / "in.jsonl", "-o", tmp_path / "out.xml", fails=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.csv"]


def test_validate_counts_labels_and_overlap(command, tmp_path):
    write_labels(tiny.RECORDS[:2], tmp_path / "dev.csv", "csv")
    report = command("validate", tiny.LABELS, tmp_path / "dev.csv")
    assert all(
        part in report
        for part in ("11 texts, 1 of them without tuples; 14 tuples", "SHIPPING#SPEED", "Overlap: 2 texts")
    )
