"""Two real processes under `accelerate launch`, and a real kill."""

import json
import subprocess
import sys
import time

import pytest
import tiny

TRAIN = """
import json, os, sys
from pathlib import Path
import tiny
from transformers import set_seed
from absa_extract import AgfModel
from absa_extract.core.inference import Extractor

encoder, seen, report = sys.argv[1], [], {}
predict = Extractor.predict_records
def watched(self, records, *args, **options):
    seen.extend(record.text for record in records)
    return predict(self, records, *args, **options)
Extractor.predict_records = watched
# One text per batch and no negatives, so that a rank often has no pair at all.
rows = tiny.ROWS + [{"text": f"Day {number}.", "annotations": []} for number in range(8)]
set_seed(0)
for name, model in (("iacos", tiny.iacos(encoder, negatives="none")), ("agf", AgfModel.from_encoder(encoder))):
    settings = {"num_train_epochs": 2, "per_device_train_batch_size": 1, "gradient_accumulation_steps": 2}
    trainer = tiny.trainer_for(model, encoder, name, rows=rows, dev=tiny.ROWS[:5], save_total_limit=1, **settings)
    before = model.fingerprint()
    trainer.train()
    trainer.save_model()
    seen.clear()
    found = trainer.predict(tiny.ROWS[:5]).predictions
    report[name] = {"weights": [before, model.fingerprint()], "seen": list(seen), "found": found}
Path(f"rank{os.environ['RANK']}.json").write_text(json.dumps(report))
"""
DISTILL = """
import os, sys
from datetime import timedelta
from pathlib import Path
import torch
from absa_extract.apps.cli import main
from absa_extract.training import distillation

distillation._TEXTS_PER_PART = 3
stream, start_group, log = distillation.Extractor.stream, torch.distributed.init_process_group, []
class Watched(distillation.Extractor):
    def stream(self, chunks, options):
        log.extend(chunks[0].texts)
        return stream(self, chunks, options)
def patient(*args, timeout, **options):
    assert timeout > timedelta(days=1)
    start_group(*args, timeout=timeout, **options)
distillation.Extractor, torch.distributed.init_process_group = Watched, patient
assert main(["distill", *sys.argv[1:]]) == 0
Path(f"rank{os.environ['RANK']}.txt").write_text("\\n".join(log))
"""


def test_both_models_end_with_equal_weights_on_two_ranks(encoder, tmp_path):
    (tmp_path / "train.py").write_text(TRAIN)
    tiny.on_two_ranks("train.py", encoder, cwd=tmp_path)
    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in range(2))
    for name in ("iacos", "agf"):
        assert first[name]["weights"] == second[name]["weights"]
        assert len(set(first[name]["weights"])) == 2
        assert first[name]["seen"] + second[name]["seen"] == tiny.TEXTS[:5]
        assert first[name]["found"] == second[name]["found"]
        assert len(list((tmp_path / name).glob("model*.safetensors"))) == 1


@pytest.mark.parametrize("recipe", ["fine-tune", "agf-t-bf"])
def test_the_command_trains_on_two_ranks(encoder, recipe, tmp_path, command):
    dev = tmp_path / "dev.jsonl"
    # Enough tuples for a dev score to be reported.
    rows = [row | {"text": f"{row['text'][:-1]} {end}."} for row in tiny.ROWS[:5] for end in "abcde"]
    dev.write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "recipe.yaml").write_text(
        f"extends: {recipe}\nhead_learning_rate: 1e-2\n"
        "training: {learning_rate: 5e-3, per_device_train_batch_size: 2, bf16: false}"
    )
    train = (
        f"-m absa_extract train --train {tiny.LABELS} --dev {dev} --recipe recipe.yaml --model {encoder} --epochs 15"
    )
    result = tiny.on_two_ranks(*train.split(), "--output", "model", cwd=tmp_path)
    f1 = json.loads(command("evaluate", "--model", tmp_path / "model", "--gold", dev, "--json"))["f1"]
    assert f1 > 0
    assert result.stderr.count(f"Dev F1: {100 * f1:.2f}.") == 1


def test_two_ranks_extract_the_same_rows_in_the_same_order(exported_iacos, tmp_path, command):
    (tmp_path / "reviews.txt").write_text("".join(f"{text} {n}\n" for n in range(300) for text in tiny.TEXTS))
    arguments = ["extract", tmp_path / "reviews.txt", "--model", exported_iacos, "-o"]
    tiny.on_two_ranks("-m", "absa_extract", *arguments, "two.jsonl", cwd=tmp_path)
    command(*arguments, tmp_path / "one.jsonl")
    assert tiny.rows_without_scores(tmp_path / "two.jsonl") == tiny.rows_without_scores(tmp_path / "one.jsonl")


def test_two_ranks_share_the_labelling_of_a_distillation(iacos_folder, tmp_path):
    (tmp_path / "distill.py").write_text(DISTILL)
    (tmp_path / "reviews.txt").write_text("\n".join(tiny.TEXTS))
    models = ["--teacher", iacos_folder, "--model", iacos_folder]
    result = tiny.on_two_ranks(
        "distill.py", *models, "--reviews", "reviews.txt", "--epochs", 1, "--output", "student", cwd=tmp_path
    )
    first, second = ((tmp_path / f"rank{rank}.txt").read_text().splitlines() for rank in range(2))
    assert (len(first), len(second)) == (6, 5)
    assert sorted(first + second) == sorted(tiny.TEXTS)
    assert result.stdout.count("now runs in") == 1
    assert not (tmp_path / "student" / "unfinished-run").exists()


def test_a_killed_training_resumes_to_the_same_weights(encoder, tmp_path, command, caplog):
    arguments = ["train", "--train", tiny.LABELS, "--model", encoder, "--epochs", 40, "--output"]
    words = [sys.executable, "-m", "absa_extract", *map(str, arguments), tmp_path / "killed"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list((tmp_path / "killed").glob("*/*/checkpoint-*/trainer_state.json")):
            time.sleep(0.01)
        time.sleep(0.02)
        process.kill()
    for name in ("killed", "unbroken"):
        command(*arguments, tmp_path / name)
    assert caplog.text.count("Resuming from") == 1
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("killed", "unbroken")}) == 1
