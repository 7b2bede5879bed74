"""What a run does to its output folder, several seeds, and gradients under mixed precision."""

import json
import shutil
import statistics

import pytest
import tiny
import torch
from transformers import AutoModel, TrainerCallback

from absa_extract.training import run


@pytest.fixture
def train(command, encoder, tmp_path):
    def call(*options, fails=False):
        start = ["--train", tiny.LABELS, "--model", encoder, "--epochs", 1]
        return command("train", *start, "--output", tmp_path / "out", *options, fails=fails)

    return call


@pytest.mark.parametrize("has_model", [False, True])
def test_overwriting_removes_the_old_model_and_nothing_else(train, has_model, exported_iacos, tmp_path):
    output = tmp_path / "out"
    if has_model:
        shutil.copytree(exported_iacos, output)
    (output / "unfinished-run").mkdir(parents=True)
    mine = [output / name for name in ("vocab.txt", "merges.txt", "README.md", "unfinished-run/notes.txt")]
    for path in mine:
        path.write_text("mine")
    train("--overwrite")
    assert all(path.read_text() == "mine" for path in mine)
    others = {path.name for path in output.rglob("*") if path.is_file() and path not in mine}
    assert others == {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json", "tag.onnx"])
def test_overwriting_refuses_to_replace_a_foreign_file(train, name, tmp_path):
    (path := tmp_path / "out" / name).parent.mkdir()
    path.write_text('{"model_type": "bert"}')
    assert f"{name} is not part of an absa_extract model" in train("--overwrite", fails=True)
    assert list(path.parent.iterdir()) == [path]


def test_seeds_resume_and_report_their_mean_and_deviation(train, command, iacos_folder, tmp_path, monkeypatch, caplog):
    test = tmp_path / "test.jsonl"
    test.write_text("".join(json.dumps(row) + "\n" for row in tiny.ROWS[:4]))
    options, run_recipe = ["--model", iacos_folder, "--epochs", 3, "--test", test, "--seeds", 1, "2,3"], run.run_recipe

    def fail_on_seed_2(recipe, *args, **kwargs):
        if recipe.training["seed"] == 2:
            raise OSError("disk full")
        return run_recipe(recipe, *args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(run, "run_recipe", fail_on_seed_2)
        train(*options, fails=True)
    report = train(*options)
    assert caplog.text.count("Training seed 1.") == 1
    folders = sorted((tmp_path / "out").iterdir())
    assert [folder.name for folder in folders] == ["seed-1", "seed-2", "seed-3"]
    assert len({AutoModel.from_pretrained(folder).fingerprint() for folder in folders}) == 3
    evaluations = (command("evaluate", "--model", folder, "--gold", test, "--json") for folder in folders)
    f1s = [100 * round(json.loads(evaluation)["f1"], 4) for evaluation in evaluations]
    assert any(f1s)
    assert f"Test F1: mean {statistics.mean(f1s):.2f}, standard deviation {statistics.stdev(f1s):.2f}" in report
    assert "--overwrite" in train(*options, fails=True)


@pytest.mark.parametrize("options", [["--seeds", 3], ["--seeds", 1, 1], ["--seeds", 1, 2, "--seed", 3]])
def test_unclear_seeds_are_refused(train, options):
    assert "--seeds" in train(*options, fails=True)


@pytest.mark.parametrize("pair_head", ["interaction", "paper"])
def test_mixed_precision_loses_no_gradient_to_no_grad(pair_head, encoder, tmp_path):
    """Labels without opinions or categories make the pair head run under `no_grad` before it runs for the loss."""
    rows = [{"text": "The mat is grippy.", "annotations": [{"aspect": "mat", "sentiment": "positive"}]}]

    def weights_with_gradients(bf16):
        model, names, modes = tiny.iacos(encoder, pair_head=pair_head), set(), set()
        model.tagger.register_forward_hook(
            lambda module, inputs, output: modes.add((output.dtype, bf16 and torch.is_autocast_cache_enabled()))
        )

        class Watch(TrainerCallback):
            def on_pre_optimizer_step(self, *args, **kwargs):
                names.update(name for name, weights in model.named_parameters() if weights.grad is not None)

        options = {"callbacks": [Watch()]}
        tiny.trainer_for(model, encoder, tmp_path, rows=rows, options=options, max_steps=1, bf16=bf16).train()
        assert modes == {(torch.bfloat16 if bf16 else torch.float32, False)}
        return names

    assert weights_with_gradients(bf16=True) == weights_with_gradients(bf16=False)
