import json

import pytest
import tiny
import torch
from safetensors.torch import load_file
from transformers import AutoModel

from absa_extract import AbsaTrainer
from absa_extract.models.architectures import ARCHITECTURES
from absa_extract.training.recipe import load_recipe, recipe_names


@pytest.fixture
def train(command, encoder, tmp_path):
    def run(*options, labels=tiny.LABELS, fails=False):
        start = [] if "--vectors" in options else ["--model", encoder]
        return command(
            "train", "--train", labels, *start, "--epochs", 2, "--output", tmp_path / "out", *options, fails=fails
        )

    return run


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_training_writes_a_finished_folder(train, tmp_path, encoder):
    train("--recipe", "bundled")
    out = tmp_path / "out"
    assert sorted(path.name for path in out.iterdir()) == [
        *("README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
    ]
    assert {weights.dtype for weights in load_file(out / "model.safetensors").values()} == {torch.float16}
    model = AutoModel.from_pretrained(out)
    assert (model.dtype, model.config.categories) == (torch.float32, tiny.CATEGORIES)
    assert all(encoder.encode() not in path.read_bytes() for path in out.iterdir())
    assert len({path.stat().st_mode for path in out.iterdir()}) == 1


def test_agf_trains_on_vectors(train, vectors, tmp_path):
    train("--recipe", "agf-s", "--vectors", vectors)
    config = AutoModel.from_pretrained(tmp_path / "out").config
    assert (config.variant, config.attention_input, config.text_config) == ("agf", "probabilities", None)


@pytest.mark.parametrize(
    ("dataset", "task", "categories"),
    [("asmote-15res", "asmote", False), ("aste-15res", "aste", False), ("asqp-rest15", "acos", True)],
)
def test_iacos_trains_and_is_scored_on_other_corpora(corpora, command, encoder, tmp_path, dataset, task, categories):
    command("train", "--dataset", dataset, "--model", encoder, "--epochs", 1, "--output", tmp_path / "out")
    assert bool(AutoModel.from_pretrained(tmp_path / "out").config.categories) == categories
    assert json.loads(command("evaluate", "--model", tmp_path / "out", "--dataset", dataset, "--json"))["task"] == task


def test_a_used_folder_is_not_overwritten_unasked(train, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "README.md").write_text("mine")
    assert "--overwrite" in train(fails=True)
    assert (tmp_path / "out" / "README.md").read_text() == "mine"


def test_the_same_command_resumes_and_another_does_not(train, monkeypatch, caplog):

    def fail(*args, **kwargs):
        raise OSError("disk full")

    with monkeypatch.context() as patch:
        patch.setattr(AbsaTrainer, "_finalize_training", fail)
        train(fails=True)
        train("--seed", 1, fails=True)
    assert "Resuming" not in caplog.text
    train()
    assert "Resuming from" in caplog.text


def test_overlap_with_dev_is_reported_and_left_out(train, tmp_path, caplog):
    train("--dev", write_rows(tmp_path / "dev.jsonl", tiny.ROWS[:2]))
    assert "Training on 9 texts and selecting on 2. 2 training texts are held out" in caplog.text


@pytest.mark.parametrize(
    ("quad", "message"),
    [
        ({"aspect": "rug"}, 'line 2: aspect "rug" is not in the text "The mat is grippy.". Use null'),
        ({"aspect": {"text": "mat", "start": 0, "end": 3}}, "line 2: the offsets 0:3 select 'The', not 'mat'"),
        ({"sentiment": "postive"}, "line 2: unknown sentiment 'postive'"),
        ({"sentiment": 1}, "line 2: the sentiments are numbers"),
        ({"opinion": 7}, "line 2: a span is"),
    ],
)
def test_a_bad_label_is_named_with_its_line(train, tmp_path, quad, message):
    bad = {"text": tiny.TEXTS[0], "annotations": [tiny.ROWS[0]["annotations"][0] | quad]}
    assert message in train(labels=write_rows(tmp_path / "labels.jsonl", [tiny.ROWS[1], bad]), fails=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("extends: iacos-small\nconfig: {pairhead: paper}", "no setting 'pairhead'"),
        ("extends: iacos-small\nconfig: {pair_head: big}", "paper, interaction"),
        ("training: {learning_rate: fast}", "learning_rate takes a value such as"),
        ("epochs: 3", "no setting 'epochs'"),
        ("extends: nothing", "iacos-small"),
        ("config: [", "not valid YAML"),
        ("- 1", "name: value"),
    ],
)
def test_a_bad_recipe_gets_one_message(train, tmp_path, content, message):
    (tmp_path / "recipe.yaml").write_text(content)
    assert message in train("--recipe", tmp_path / "recipe.yaml", fails=True)


def test_unknown_names_list_the_known(train, command, tmp_path):
    assert "agf-t-bf" in train("--recipe", "nothing", fails=True)
    assert "acos-laptop" in command("train", "--dataset", "nothing", "--output", tmp_path / "out", fails=True)
    assert "--vectors" in command(
        "train", "--train", tiny.LABELS, "--recipe", "agf", "--output", tmp_path / "out", fails=True
    )


@pytest.mark.parametrize("name", recipe_names())
def test_every_shipped_recipe_configures_a_model(name):
    recipe = load_recipe(name)
    config = ARCHITECTURES[recipe.architecture].config_class(**recipe.config)
    assert all(getattr(config, setting) == value for setting, value in recipe.config.items())


def test_extracted_output_is_valid_as_predictions_gold_and_training_data(command, train, iacos_folder, tmp_path):
    found = tmp_path / "found.jsonl"
    command("extract", tiny.LABELS, "--model", iacos_folder, "-o", found)
    from_file = json.loads(command("evaluate", "--predictions", found, "--gold", tiny.LABELS, "--json"))
    assert from_file == json.loads(command("evaluate", "--model", iacos_folder, "--gold", found, "--json"))
    assert (from_file["precision"], from_file["recall"], from_file["f1"], from_file["gold"]) == (1, 1, 1, 14)
    train(labels=found)


def test_the_table_shows_what_applies(command, iacos_folder, agf_folder):
    assert "IA&IO                     100.00" in command("evaluate", "--model", iacos_folder, "--gold", tiny.LABELS)
    assert "ATSA accuracy" in command("evaluate", "--model", agf_folder, "--gold", tiny.LABELS)


def test_predictions_must_pair_up_with_the_gold(command, tmp_path):
    for rows, message in ((tiny.ROWS[:3], "has 3 rows and the gold has 11"), (tiny.ROWS[::-1], "row 1: the text is")):
        path = write_rows(tmp_path / "predictions.jsonl", rows)
        assert message in command("evaluate", "--predictions", path, "--gold", tiny.LABELS, fails=True)


@pytest.mark.parametrize("name", ["asqp", "acos"])
def test_the_gold_in_a_research_format_scores_100(command, tmp_path, name):
    text = "Weak tea,  then more tea."
    quad = {"aspect": {"text": "tea", "start": 21, "end": 24}, "opinion": "Weak", "sentiment": "negative"}
    gold = write_rows(tmp_path / "gold.jsonl", [{"text": text, "annotations": [quad | {"category": "DRINKS#QUALITY"}]}])
    found = tmp_path / "found.txt"
    command("convert", gold, "--to", name, "-o", found)
    found.write_text(found.read_text().replace("DRINKS#QUALITY", "drinks quality"))
    scores = json.loads(command("evaluate", "--predictions", found, "--gold", gold, "--json"))
    assert (scores["f1"], scores["match"]) == (1, "strings")


def test_files_that_share_no_category_are_refused(command, tmp_path):
    rows = [row | {"annotations": [quad | {"category": "misc"} for quad in row["annotations"]]} for row in tiny.ROWS]
    files = ["--predictions", write_rows(tmp_path / "found.jsonl", rows), "--gold", tiny.LABELS]
    assert "share no category" in command("evaluate", *files, fails=True)
    assert json.loads(command("evaluate", *files, "--task", "aste", "--json"))["f1"] == 1


def test_a_task_that_judges_no_gold_tuple_is_refused(command, tmp_path):
    gold = write_rows(tmp_path / "gold.jsonl", [{"text": "Weak tea.", "sentiment": "negative"}])
    files = ["--predictions", gold, "--gold", gold]
    assert "judges none" in command("evaluate", *files, "--task", "atsa", fails=True)
    assert "not scored: the aspect in 1 texts" in command("evaluate", *files)


def test_predictions_for_a_skipped_text_are_not_scored(command, tmp_path):
    faulty = tiny.ROWS[0] | {"annotations": [{"aspect": "rug", "sentiment": "positive"}]}
    files = ["--predictions", tiny.LABELS, "--gold", write_rows(tmp_path / "gold.jsonl", [faulty, *tiny.ROWS[1:]])]
    scores = json.loads(command("evaluate", *files, "--skip-faulty", "--json"))
    assert (scores["f1"], scores["gold"]) == (1, 13)


def test_agf_refuses_labels_without_aspects(train, tmp_path):
    rows = [{"text": text, "sentiment": "negative"} for text in tiny.TEXTS]
    message = train("--recipe", "agf-t-bf", labels=write_rows(tmp_path / "labels.jsonl", rows), fails=True)
    assert "AGF learns from labelled aspects" in message
