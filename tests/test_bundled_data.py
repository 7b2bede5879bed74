"""What the bundled model and its teachers train on."""

import mixture
import pytest
import student
import tiny
from convention import converted
from hypothesis import given
from hypothesis import strategies as st
from roughening import roughened

from absa_extract.core.records import Record
from absa_extract.core.sentences import split_record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.splits import fingerprint, sentences_without


def fingerprints(records):
    texts = [own.text for record in records for own in (record, *split_record(Record(record.text)))]
    return {fingerprint(text) for text in texts if any(map(str.isalnum, text))}


def test_no_reported_sentence_is_trained_on_or_given_to_a_teacher(corpora, monkeypatch):
    labelled = []

    def label(teacher, pool):
        labelled.extend(records := [Record(text, (), pool.domain) for text in pool.texts])
        return records

    def reported(names):
        splits = [(name, split) for name in (*names, mixture.UNSEEN) for split in ("validation", "test")]
        records = [own for name, split in [*splits, (mixture.UNSEEN, "train")] for own in CORPORA[name].records(split)]
        return fingerprints(records + mixture.opinion_free("test"))

    monkeypatch.setattr(student, "labelled_by", label)
    train = student.student_data(dict.fromkeys(["general", "restaurant", "laptop"])).train
    assert len(labelled) > 30_000
    assert fingerprints(train + labelled).isdisjoint(reported(mixture.BUNDLED_SETS))
    assert fingerprints(mixture.general_data().train).isdisjoint(reported(mixture.BUNDLED_SETS + mixture.TRIPLET_SETS))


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
    assert (quad.aspect and quad.aspect.text, quad.opinions and [own.text for own in quad.opinions]) == expected
    assert quad.category == "ROOMS#DESIGN_FEATURES"


@given(st.lists(st.sampled_from(tiny.RECORDS), max_size=30))
def test_labels_move_with_their_words_when_text_is_roughened_or_split(records):
    for record in roughened(records, 1):
        for own in (record, *split_record(record)):
            assert all(own.text[span.start : span.end] == span.text for quad in own.annotations for span in quad.spans)
        assert sum(len(own.annotations) for own in split_record(record)) == len(record.annotations)
