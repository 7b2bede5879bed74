"""The real Hub client, in processes of its own, against a hub on the loopback address."""

import json
import shutil

import pytest
import tiny

PUSH = """
import sys
import absa_extract, tiny
from absa_extract.apps.cli import main
from transformers import AutoModel, pipeline

iacos, agf, encoder = sys.argv[1:]
AutoModel.from_pretrained(iacos).push_to_hub("me/model")
pipeline("asmote-extraction", model=agf).push_to_hub("me/pipeline", private=True)
assert main(["push", "exported", "me/command", "--private", "--revision", "v2"]) == 0
assert main(["push", "exported", "me/model", "--private"]) == 1
tiny.iacos(encoder).push_to_hub("untrained")

arguments = {"push_to_hub": True, "hub_model_id": "me/trainer", "num_train_epochs": 2, "learning_rate": 0.0}
options = {"head_learning_rate": 0.0}
trainer = tiny.trainer_for(AutoModel.from_pretrained(iacos), iacos, "run", dev=tiny.ROWS, options=options, **arguments)
trainer.train()
trainer.push_to_hub()
"""
LOAD = """
import json
import absa_extract, tiny
from transformers import pipeline

loaded = {name: pipeline("acos-extraction", model=f"me/{name}") for name in ("model", "trainer")}
loaded["command"] = pipeline("acos-extraction", model="me/command", revision="v2", backend="onnx")
loaded["pipeline"] = pipeline("asmote-extraction", model="me/pipeline")
print(json.dumps({name: extract(tiny.TEXTS) for name, extract in loaded.items()}))
"""


@pytest.fixture(scope="module")
def pushed(hub, with_hub, iacos_folder, agf_folder, exported_iacos, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pushing")
    shutil.copytree(exported_iacos, folder / "exported")
    for private_file in ("training_args.bin", "labels.csv"):
        (folder / "exported" / private_file).write_text("mine")
    result = with_hub("-c", PUSH, iacos_folder, agf_folder, encoder, cwd=folder)
    assert "me/model exists and is public, so nothing was uploaded" in result.stderr
    return hub.repositories


def test_each_way_of_pushing_loads_in_a_new_process_with_equal_tuples(pushed, with_hub, quads, triplets, tmp_path):
    for name, found in json.loads(with_hub("-c", LOAD, cwd=tmp_path).stdout).items():
        expected = (triplets if name == "pipeline" else quads)(tiny.TEXTS)
        assert list(map(tiny.without_scores, found)) == list(map(tiny.without_scores, expected))


def test_only_the_model_goes_up_with_no_pickle_and_no_local_path(pushed, tmp_path_factory):
    model = {"README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}
    for name in ("model", "pipeline", "trainer", "untrained"):
        assert set(pushed[f"me/{name}"].branches["main"]) == model
    assert set(pushed["me/command"].branches["v2"]) == model | {"tag.onnx", "classify.onnx", "fast_path.json"}
    everything = b"".join(
        own for repository in pushed.values() for files in repository.branches.values() for own in files.values()
    )
    assert not any(
        str(path).encode() in everything for path in (tmp_path_factory.getbasetemp(), tiny.ROOT, "site-packages")
    )


def test_private_and_revision(pushed):
    assert [pushed[f"me/{name}"].private for name in ("model", "pipeline", "command")] == [False, True, True]
    assert pushed["me/command"].branches["main"] == {}


def test_the_card_gives_usage_labels_data_and_scores(pushed):
    card = pushed["me/trainer"].branches["main"]["README.md"].decode()
    for fact in (
        'model="me/trainer"',
        "SHIPPING#SPEED",
        "11 distinct texts with 14 labelled tuples",
        "| dev | 100.00 |",
    ):
        assert fact in card
    assert 'model="me/command", revision="v2"' in pushed["me/command"].branches["v2"]["README.md"].decode()
