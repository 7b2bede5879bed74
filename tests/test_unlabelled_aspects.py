"""Training on labels that give no aspects."""

from dataclasses import replace

import pytest
import tiny
from transformers import AutoModel, AutoTokenizer

from absa_extract.core.records import Annotation, Record
from absa_extract.scoring.scorer import score

GENTLY = {"options": {"head_learning_rate": 2e-3}, "learning_rate": 1e-3, "num_train_epochs": 40}


def without_aspects(record, *, first_only=False, **blanks):
    quads = (replace(quad, aspect=None, aspect_labelled=False, **blanks) for quad in record.annotations)
    return replace(record, annotations=tuple(dict.fromkeys(quads))[: 1 if first_only else None])


@pytest.mark.parametrize("folder", ["iacos_folder", "vector_folder"])
@pytest.mark.parametrize(
    "blanks",
    [{}, {"opinions": None}, {"opinions": None, "category": None, "first_only": True}],
    ids=["opinions and categories", "categories", "one sentiment per text"],
)
def test_a_model_keeps_its_aspects(request, tmp_path, folder, blanks):
    folder, records = request.getfixturevalue(folder), [without_aspects(record, **blanks) for record in tiny.RECORDS]
    trainer = tiny.trainer_for(AutoModel.from_pretrained(folder), folder, tmp_path, rows=records, **GENTLY)
    trainer.train()
    gold, found = [record.annotations for record in tiny.RECORDS], trainer.extract(tiny.RECORDS)
    assert score(gold, found, "aste" if "category" in blanks else "acos")["f1"] > 0.9


def test_a_new_model_learns_the_categories_and_invents_no_spans(encoder, tmp_path):
    records = [without_aspects(record, opinions=None) for record in tiny.RECORDS]
    trainer = tiny.trainer_for(tiny.iacos(encoder), encoder, tmp_path, rows=records)
    trainer.train()
    output = trainer.predict(records)
    assert output.metrics["test_f1"] > 0.8
    assert not any(tiny.spans_of(quad) for quads in output.predictions for quad in quads)


def test_a_label_of_a_text_that_fills_several_windows_teaches_nothing(encoder):
    whole_text = Annotation(None, None, None, "negative", aspect_labelled=False)
    processor = tiny.iacos(encoder).make_processor(AutoTokenizer.from_pretrained(encoder))
    assert len(processor.examples([Record(" ".join(tiny.TEXTS * 3), (whole_text,)), tiny.RECORDS[0]])) == 1
