import json

import pytest
import tiny
from huggingface_hub import ModelCard
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, pipeline

from absa_extract.core.languages import is_readable, languages_of, trained_languages

SPANISH = [
    "La comida estaba muy rica pero el servicio fue lentísimo.",
    "El hotel está bien ubicado, aunque las habitaciones son pequeñas.",
    "NO FUNCIONA, QUIERO MI DINERO.",
]
GERMAN, CHINESE = "Das Essen war kalt und der Kellner unfreundlich.", "屏幕很清晰，但是信号太差了"


@pytest.mark.parametrize("text", [*SPANISH, GERMAN, CHINESE, "很好", "Ужасно", "Le service était très lent."])
def test_another_language_is_not_readable(text):
    assert not is_readable(text, ["en"])
    assert is_readable(text, [])


@pytest.mark.parametrize(
    "text",
    [
        *("", "ok", "meh", "Asus", "5/5", "👍❤️", "Fast service.", "GREAT PRODUCT", "𝐆𝐫𝐞𝐚𝐭 app", "Nice café"),
        *("teh battry is realy bad", "gud app luv it", "The crème brûlée and the jalapeño poppers were great."),
    ],
)
def test_short_and_misspelt_english_is_readable(text):
    assert is_readable(text, ["en"])


@given(st.text(st.characters(exclude_categories=())))
def test_a_text_is_readable_in_its_own_language(text):
    assert is_readable(text, languages_of([text]))


def test_a_stray_text_adds_no_language():
    assert languages_of([*tiny.TEXTS * 20, *SPANISH * 5, GERMAN]) == ["en", "es"]


def test_a_model_without_a_record_is_english_only_if_it_saw_no_users_labels():
    assert trained_languages({"corpora": {"acos": {}}, "own_labels": False}) == ["en"]
    assert trained_languages({"corpora": {"acos": {}}, "own_labels": True}) == trained_languages({}) == []


def test_a_fine_tuned_model_records_its_parents_languages_and_its_own(iacos_folder, tmp_path):
    rows = [tiny.ROWS[0], *({"text": text, "annotations": []} for text in SPANISH)]
    trainer = tiny.trainer_for(AutoModel.from_pretrained(iacos_folder), iacos_folder, tmp_path, rows=rows, max_steps=1)
    trainer.train()
    trainer.save_model()
    assert json.loads((tmp_path / "config.json").read_text())["provenance"]["languages"] == ["en", "es"]
    assert ModelCard.load(tmp_path / "README.md").data.language == ["en", "es"]
    extractions = pipeline("acos-extraction", model=str(tmp_path)).extractions([SPANISH[0], GERMAN])
    assert [extraction.readable for extraction in extractions] == [True, False]


def test_a_pipeline_warns_once(iacos_folder, caplog):
    quads = pipeline("acos-extraction", model=iacos_folder)
    quads(tiny.TEXTS)
    assert "language" not in caplog.text
    quads(SPANISH)
    quads(GERMAN)
    assert caplog.text.count("not in a language that this model was trained on (en)") == 1


def test_extract_flags_and_counts_other_languages(command, tmp_path, caplog):
    (tmp_path / "a.txt").write_text("\n".join(["The soup was cold.", SPANISH[0], "", CHINESE]), encoding="utf-8")
    rows = map(json.loads, command("extract", tmp_path / "a.txt").splitlines())
    assert [row["readable"] for row in rows] == [True, False, True, False]
    assert "1 gave none. In a language that the model does not read: 2;" in caplog.text
