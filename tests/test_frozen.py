"""Models saved by each format version keep their outputs. The folders in frozen/ are never made again."""

import json
import shutil
from pathlib import Path

import pytest
from transformers import AutoModel, pipeline

from absa_extract.models.base import FORMAT_VERSION

FROZEN = sorted(path.parent for path in Path(__file__).with_name("frozen").glob("*/*/config.json"))


def test_each_format_version_has_both_models():
    names = {(folder.parent.name, folder.name) for folder in FROZEN}
    assert names >= {(f"format-{n}", model) for n in range(1, FORMAT_VERSION + 1) for model in ("iacos", "agf")}


@pytest.mark.parametrize("folder", FROZEN, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_frozen_model_gives_its_recorded_tuples_also_when_saved_again(folder, tmp_path):
    rows = list(map(json.loads, folder.with_name(f"{folder.name}.expected.jsonl").read_text().splitlines()))
    task = f"{AutoModel.from_pretrained(folder).task}-extraction"
    pipeline(task, model=str(folder)).save_pretrained(tmp_path)
    backends = ["torch", "onnx"] if (folder / "fast_path.json").exists() else ["torch"]
    for extract in (
        pipeline(task, model=str(saved), backend=name) for saved in (folder, tmp_path) for name in backends
    ):
        for row, found in zip(rows, extract([row["text"] for row in rows]), strict=True):
            for result, recorded in zip(found, row["annotations"], strict=True):
                # A later release may add keys, and has to keep the recorded ones.
                assert result == result | recorded | {"score": pytest.approx(recorded["score"], abs=1e-3)}


def test_the_hand_set_decoding_of_format_2_is_dropped_and_nothing_else(tmp_path):
    source = Path(__file__).with_name("frozen") / "format-2" / "iacos"
    folder = shutil.copytree(source, tmp_path / "old")
    dropped = {"domain_priors": {"goods": 3.5}, "sentence_priors": {"goods": 1.5}, "aspect_boosts": {"goods": 1.5}}
    dropped |= {"implicit_opinion_bias": -1, "category_floor": 0.55}
    stored = json.loads((folder / "config.json").read_text()) | dropped
    (folder / "config.json").write_text(json.dumps(stored))

    extract = pipeline("acos-extraction", model=str(folder), backend="onnx")
    assert extract.model.fingerprint() == AutoModel.from_pretrained(source).fingerprint()
    extract.save_pretrained(tmp_path / "new")
    saved = json.loads((tmp_path / "new" / "config.json").read_text())
    assert saved.keys().isdisjoint(dropped)
    assert all(saved[name] == stored[name] for name in ("categories", "domains", "threshold", "calibration"))
