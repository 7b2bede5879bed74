import json
import shutil
from pathlib import Path

import pytest
import tiny
from safetensors.torch import load_file, save_file
from transformers import AutoModel, pipeline

from absa_extract.models.base import FORMAT_VERSION


@pytest.fixture(params=["iacos_folder", "agf_folder"])
def folder(request, tmp_path):
    return shutil.copytree(request.getfixturevalue(request.param), tmp_path / "model")


def test_a_folder_holds_no_pickle_and_no_code(folder):
    expected = {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "README.md"}
    assert {path.name for path in folder.iterdir()} == expected
    assert json.loads((folder / "config.json").read_text())["format_version"] == FORMAT_VERSION


def test_a_saved_pipeline_reloads_without_remote_code(folder, tmp_path):
    extract = pipeline("asmote-extraction", model=folder)
    extract.save_pretrained(tmp_path / "again")
    assert not list(Path(tmp_path / "again").glob("*.py"))
    assert pipeline("asmote-extraction", model=tmp_path / "again")(tiny.TEXTS) == extract(tiny.TEXTS)


def test_missing_weights_are_an_error(folder, command):
    weights = load_file(folder / "model.safetensors")
    del weights[max(weights)]
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    for load in (AutoModel.from_pretrained, lambda path: pipeline("asmote-extraction", model=path)):
        with pytest.raises(ValueError, match="lacks 1 of the model's weights"):
            load(folder)
    assert "lacks 1" in command("extract", tiny.LABELS, "--model", folder, fails=True)


def test_cut_short_weights_are_an_error(folder, command):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    assert "weights" in command("extract", tiny.LABELS, "--model", folder, fails=True)


def test_a_missing_tokenizer_is_an_error(folder, command):
    (folder / "tokenizer.json").unlink()
    assert "tokenizer" in command("extract", tiny.LABELS, "--model", folder, fails=True)


def test_weights_that_do_not_fit_the_configuration_are_an_error(iacos_folder, tmp_path, command):
    config = shutil.copytree(iacos_folder, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"categories": ["ONLY#ONE"]}))
    assert "do not fit" in command("extract", tiny.LABELS, "--model", config.parent, fails=True)


def test_a_newer_format_is_an_error(folder):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    with pytest.raises(ValueError, match=r"format_version 99.*Upgrade"):
        pipeline("asmote-extraction", model=folder)


def test_saving_renews_our_card_and_spares_any_other_readme(encoder, tmp_path):
    trainer = tiny.trainer_for(tiny.iacos(encoder), encoder, tmp_path)
    trainer.save_model()
    trainer.model.config.provenance = {"scores": {"dev": {"precision": 0.5, "recall": 0.5, "f1": 0.5}}}
    trainer.save_model()
    assert "| 50.00 | 50.00 | 50.00 |" in (tmp_path / "README.md").read_text(encoding="utf-8")
    (tmp_path / "README.md").write_text("mine")
    trainer.save_model()
    assert (tmp_path / "README.md").read_text() == "mine"


def test_a_plain_encoder_is_not_given_a_random_head(encoder):
    with pytest.raises(ValueError, match="not an absa_extract model"):
        pipeline("acos-extraction", model=encoder)
