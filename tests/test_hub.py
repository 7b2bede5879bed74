"""The real Hub client, in processes of its own, against a hub on the loopback address."""

import json
import shutil

import pytest
import tiny
from huggingface_hub import ModelCard

MODEL = {"README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}
PUSH = """
import sys
import absa_extract, tiny
from absa_extract.apps.cli import main
from huggingface_hub import HfApi
from safetensors.torch import save_file
from transformers import AutoModel, pipeline

iacos, agf, encoder = sys.argv[1:]
AutoModel.from_pretrained(iacos).push_to_hub("me/model")
pipeline("asmote-extraction", model=agf).push_to_hub("me/pipeline", private=True)
assert main(["push", "exported", "me/command", "--private", "--revision", "v2"]) == 0
assert main(["push", "exported", "me/model", "--private"]) == 1
tiny.iacos(encoder).push_to_hub("untrained")

arguments = {"push_to_hub": True, "hub_model_id": "me/trainer", "num_train_epochs": 2, "learning_rate": 0.0}
options = {"head_learning_rate": 0.0}
dev = tiny.ROWS * 3
trainer = tiny.trainer_for(AutoModel.from_pretrained(iacos), iacos, "run", dev=dev, options=options, **arguments)
trainer.train()
trainer.push_to_hub(tags="trained", license="mit", dataset_tags=["me/labels"], model_name="Mine")

# Each of these replaces an exported model by one whose weights have changed.
changed = AutoModel.from_pretrained("exported")
changed.tagger.bias.data += 1
changed.add_model_tags("yoga")
for name in ("me/retrained", "me/stale"):
    assert main(["push", "exported", name]) == 0
HfApi().upload_file(path_or_fileobj=b"mine", path_in_repo="vocab.txt", repo_id="me/retrained")
changed.push_to_hub("me/retrained", max_shard_size="50KB")
changed.push_to_hub("me/retrained", tags=["mats", "absa_extract"])
save_file(changed.state_dict(), "exported/model.safetensors")
assert main(["push", "exported", "me/stale"]) == 0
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
    for private_file in ("training_args.bin", "labels.csv", "vocab.txt"):
        (folder / "exported" / private_file).write_text("mine")
    result = with_hub("-c", PUSH, iacos_folder, agf_folder, encoder, cwd=folder)
    assert "me/model exists and is public, so nothing was uploaded" in result.stderr
    return hub.repositories


def test_each_way_of_pushing_loads_in_a_new_process_with_equal_tuples(pushed, with_hub, quads, triplets, tmp_path):
    for name, found in json.loads(with_hub("-c", LOAD, cwd=tmp_path).stdout).items():
        expected = (triplets if name == "pipeline" else quads)(tiny.TEXTS)
        assert list(map(tiny.without_scores, found)) == list(map(tiny.without_scores, expected))


def test_only_the_model_goes_up_with_no_pickle_and_no_local_path(pushed, tmp_path_factory):
    for name in ("model", "pipeline", "trainer", "untrained"):
        assert set(pushed[f"me/{name}"].branches["main"]) == MODEL
    assert set(pushed["me/command"].branches["v2"]) == MODEL | {"tag.onnx", "classify.onnx", "fast_path.json"}
    everything = b"".join(
        content
        for repository in pushed.values()
        for files in repository.branches.values()
        for content in files.values()
    )
    assert not any(
        str(path).encode() in everything for path in (tmp_path_factory.getbasetemp(), tiny.ROOT, "site-packages")
    )


def test_a_new_model_leaves_no_graph_or_shard_of_the_old_and_spares_other_files(pushed):
    assert set(pushed["me/retrained"].branches["main"]) == MODEL | {"vocab.txt"}
    assert set(pushed["me/stale"].branches["main"]) == MODEL


def test_tags_and_metadata_join_the_cards_header(pushed):
    retrained, trained = (
        ModelCard(pushed[name].branches["main"]["README.md"].decode()).data for name in ("me/retrained", "me/trainer")
    )
    assert retrained.tags == ["absa_extract", "aspect-based-sentiment-analysis", "iacos", "yoga", "mats"]
    assert (trained.tags[-1], trained.license, trained.datasets) == ("trained", "mit", ["me/labels"])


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
