import json
from dataclasses import replace

import pytest
import tiny
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from label_studio_sdk.label_interface import LabelInterface

from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span
from absa_extract.data.labels.checking import LabelOptions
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
    span = st.sampled_from(spans)
    tuples = st.builds(
        lambda aspect, opinions, *rest: Annotation(aspect, opinions if aspect or opinions else (), *rest),
        st.none() | span,
        st.sampled_from([None, ()]) | st.tuples(span),
        st.sampled_from([None, "A#B", "@price"]),
        st.sampled_from(SENTIMENTS),
    )
    return Record(text, tuple(draw(st.lists(tuples, max_size=3, unique=True))))


@pytest.mark.parametrize("name", LOSSLESS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(records(), min_size=1, max_size=3))
def test_any_labels_survive_the_round_trip(tmp_path, name, written):
    write_labels(written, tmp_path / "labels", name)
    read = read_records(tmp_path / "labels", LabelOptions(format=name))
    assert [(own.text, set(own.annotations)) for own in read] == [(own.text, set(own.annotations)) for own in written]


@pytest.mark.parametrize(
    ("name", "ending", "lost"),
    [("acos", "tsv", None), ("asqp", "txt", None), ("aste", "txt", "categories"), ("semeval", "xml", "opinions")],
)
def test_a_format_that_holds_less_says_so(command, tmp_path, caplog, name, ending, lost):
    command("convert", tiny.LABELS, "--to", name, "-o", tmp_path / f"out.{ending}")
    assert [own.args[2] for own in caplog.records if "no place" in own.message] == [lost] * bool(lost)
    aspects = [
        {quad.aspect and quad.aspect.text for quad in own.annotations}
        for own in read_records(tmp_path / f"out.{ending}")
    ]
    assert aspects == [{quad.aspect and quad.aspect.text for quad in own.annotations} for own in tiny.RECORDS]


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
    assert [set(own.annotations) for own in found] == [set(own.annotations) for own in tiny.RECORDS]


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
        own in report for own in ("11 texts, 1 of them without tuples; 14 tuples", "SHIPPING#SPEED", "Overlap: 2 texts")
    )
