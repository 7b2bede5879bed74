"""What the bundled model and its teachers train on, and how they are trained."""

import pytest
import tiny
import torch
from transformers import AutoModel, AutoTokenizer

from absa_extract.core.records import Record
from absa_extract.core.sentences import split_record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.corpora.fabsa import fabsa_reviews
from absa_extract.data.corpora.opinion_free import opinion_free
from absa_extract.data.splits import fingerprint, sentences_without
from model_building import corpora as build_corpora
from model_building import embedding, lessons, raw_reviews, stages, student, teachers, teaching
from model_building.convention import converted
from model_building.lessons import Source
from model_building.schemes import NO_NAME, Heading, Schemes, scheme_loss
from model_building.written_sets import filed_schemes, laptop_sentences


def fingerprints(records):
    texts = [part.text for record in records for part in (record, *split_record(Record(record.text)))]
    return {fingerprint(text) for text in texts if any(map(str.isalnum, text))}


def test_no_measured_sentence_is_trained_on_or_given_to_a_teacher(corpora):
    splits = ("validation", "test")
    names = (*build_corpora.MEASURED_SETS, "feedback")
    measured = [record for name in names for split in splits for record in CORPORA[name].records(split)]
    measured += [record for split in splits for record in opinion_free(split)]
    measured += [Record(review.text) for split in splits for review in fabsa_reviews(split)]
    raw = [source for pool in (*raw_reviews.acos_pools(), *raw_reviews.feedback_pools()) for source in pool.sources]
    labelled = teachers.feedback_sources() + teachers.acos_sources() + student.labelled_sources()
    assert len(raw) > 50_000
    used = {source.record for source in raw + labelled + student.written_sources()}
    assert fingerprints(used).isdisjoint(fingerprints(measured))


def test_one_shared_sentence_is_enough_to_leave_a_text_out():
    kept = sentences_without(
        [Record("Fine. The TEA was cold!"), Record("Fine.")], [Record("Hello. the tea was cold .")]
    )
    assert kept == [Record("Fine.")]


@pytest.mark.parametrize(
    ("aspect", "opinion", "expected"),
    [
        ("The room", "very clean", ("room", ["clean"])),
        ("they", "not clean", (None, ["not clean"])),
        ("room", "clean in every way", ("room", None)),
    ],
)
def test_other_corpora_take_the_convention_of_acos(aspect, opinion, expected):
    text = "The room is very clean , they said , not clean in every way"
    [quad] = converted(Record(text, tiny.labelled(text, aspect, opinion, "Rooms#Design_features"))).annotations
    assert (quad.aspect and quad.aspect.text, quad.opinions and [span.text for span in quad.opinions]) == expected
    assert quad.category == "ROOMS#DESIGN_FEATURES"


def test_the_written_files_are_sound():
    assert all(span.placed for record in laptop_sentences() for quad in record.annotations for span in quad.spans)
    train, dev = filed_schemes(), filed_schemes("validation")
    assert all(len(scheme.phrases) > 1 and scheme.records for scheme in train + dev)
    assert {scheme.about for scheme in train}.isdisjoint(scheme.about for scheme in dev)


def test_a_tuple_belongs_under_its_name_or_under_none():
    schemes = Schemes([("shop", {"Cost": ["price", "overall"], "Post": ["delivery", "@parcel"], NO_NAME: ["smell"]})])
    exercises = schemes.draw([Heading("shop", "delivery"), None, Heading("shop", "rare"), Heading("shop", "smell")])
    assert (exercises.rows.tolist(), exercises.answers.tolist()) == ([0, 3], [1, 2])
    about_the_parcel = [Heading("shop", category, "parcel") for category in ("price", "overall", "smell")]
    assert schemes.draw(about_the_parcel).answers.tolist() == [0, 1, 1]
    names, none = torch.eye(2)[exercises.names], torch.tensor([0.0, 0, 20])
    right, wrong = (scheme_loss(exercises, torch.eye(3)[rows], names, none) for rows in ([1, 0, 0, 2], [0, 0, 0, 1]))
    assert right < 0.01 < 10 < wrong


def test_a_student_learns_a_teachers_tuples_from_raw_text(vector_folder, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(embedding, "EMBEDDER", encoder)
    for module in (lessons, teaching):
        monkeypatch.setattr(module, "MEANING_SIZE", 48)
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "teacher").symlink_to(vector_folder)
    texts = [tiny.TEXTS[0], tiny.TEXTS[-1], *(row["text"] for row in tiny.FACT_ROWS)]
    pool = teaching.Pool("teacher", None, [Source(Record(text)) for text in texts])
    model = tiny.iacos(encoder, pair_head="vector", multi_task=False)
    model.name_or_path = encoder
    stages.train_stage(
        "student",
        model,
        lambda processor: lessons.with_own_words(teaching.taught_lessons(processor, pool)),
        Schemes([("shop", {"Cost": ["price"]})]),
        names=["price", "shipping"],
        **{"num_train_epochs": 120, "learning_rate": 5e-3, "head_learning_rate": 1e-2, "bf16": False},
    )
    taught = AutoModel.from_pretrained("runs/student")
    trainer = tiny.trainer_for(taught, AutoTokenizer.from_pretrained(encoder), tmp_path, rows=None)
    found = trainer.predict([{"text": text} for text in texts]).predictions
    assert [[quad["evidence"]["text"] for quad in row] for row in found] == [
        ["grippy"],
        [],
        ["tore"],
        ["billed me twice"],
    ]
