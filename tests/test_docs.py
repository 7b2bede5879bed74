"""Run every example of the README and docs/. Training is cut to two steps of a tiny encoder."""

import json
import os
import re
import runpy
import shlex
import shutil
import sys
from ast import literal_eval
from dataclasses import replace

import pandas as pd
import pytest
import tiny
from results import documents_with_tables, read_results
from transformers import pipeline

import absa_extract
from absa_extract.training import arguments, run
from absa_extract.training.recipe import load_recipe, recipe_names

TUTORIAL = tiny.ROOT / "docs" / "tutorial.md"
PAGES = [tiny.ROOT / "README.md", *sorted(set((tiny.ROOT / "docs").glob("*.md")) - {TUTORIAL})]
# A block, and the output that directly follows it, if any.
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
# These install something, time the machine, or train for an hour on data that cannot be cut short.
NOT_RUN = re.compile(
    r"make |pip install|python -m (venv|model_building)|\S*setfit"
    r"|.*benchmarks/(speed|runtimes|spacy_vectors|bundled|run.py best)"
)


@pytest.fixture
def checkout(tmp_path, monkeypatch, encoder, vectors, agf_folder):
    for folder in ("examples", "dataset_scripts", "benchmarks"):
        shutil.copytree(tiny.ROOT / folder, tmp_path / folder)
    for name in ("agf", "agf-s"):
        shutil.copytree(agf_folder, tmp_path / name)
    for name in ("glove.840B.300d.txt", "en_core_web_lg.txt"):
        shutil.copy(vectors, tmp_path / name)
    monkeypatch.chdir(tmp_path)

    def short(*args, **settings):
        return arguments.training_arguments(*args, **settings | {"max_steps": 2})

    def small(recipe, *args, run_recipe=run.run_recipe, **options):
        return run_recipe(replace(recipe, encoder=recipe.encoder and encoder), *args, **options)

    monkeypatch.setattr(absa_extract, "training_arguments", short, raising=False)
    monkeypatch.setattr(run, "training_arguments", short)
    monkeypatch.setattr(run, "run_recipe", small)
    return tmp_path


def run_script(words, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(word) for word in words])
    runpy.run_path(words[0], run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, checkout, encoder, command, monkeypatch, capsys, request):
    blocks, names = BLOCK.findall(page.read_text(encoding="utf-8")), {}
    if any(re.search(r"--dataset|load_dataset|benchmarks/", code) for _, code, _ in blocks):
        request.getfixturevalue("corpora")
    assert blocks
    for language, code, shown in blocks:
        capsys.readouterr()
        if language == "python":
            exec(code.replace("sentence-transformers/all-MiniLM-L6-v2", encoder), names)
        elif language == "json":
            assert absa_extract.load_labels([json.loads(code)])[0]["annotations"]
        elif language == "yaml":
            (checkout / "recipe.yaml").write_text(code)
            assert load_recipe("recipe.yaml").encoder
        else:
            assert language == "sh"
            for line in code.splitlines():
                words = shlex.split(
                    re.sub(r"^accelerate launch .* -m absa_extract", "absa-extract", line), comments=True
                )
                if words[0] == "absa-extract":
                    command(*words[1:])
                elif not NOT_RUN.match(line):
                    assert words[0] == "python"
                    run_script(words[1:], monkeypatch)
        if shown:
            assert capsys.readouterr().out == shown


def test_the_tutorial_ends_in_a_new_process_with_the_same_tuples(with_hub, tmp_path):
    shutil.copytree(tiny.ROOT / "examples", tmp_path / "examples")
    *steps, (_, loading, _) = BLOCK.findall(TUTORIAL.read_text(encoding="utf-8"))
    commands = [shlex.split(line)[1:] for _, code, _ in steps for line in code.splitlines()]
    with_hub("-c", f"from absa_extract.apps.cli import main\nassert not any(map(main, {commands}))", cwd=tmp_path)
    (tmp_path / "elsewhere").mkdir()
    found = literal_eval(with_hub("-c", loading, cwd=tmp_path / "elsewhere").stdout)
    assert found == pipeline("acos-extraction", model=str(tmp_path / "coffee-model"))("The pump is loud.")
    assert [(quad["aspect"]["text"], quad["category"], quad["sentiment"]) for quad in found] == [
        ("pump", "NOISE", "negative")
    ]


@pytest.mark.parametrize("example", ["datasets_map", "ray_data"])
def test_the_examples_of_scaling_out_give_the_pipelines_tuples(example, bundled, tmp_path):
    if example == "ray_data":
        pytest.importorskip("ray.data")
    environment = os.environ | {
        "HF_HOME": str(tmp_path),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }  # keeps Ray on loopback
    printed = tiny.python(tiny.ROOT / "examples" / f"{example}.py", cwd=tmp_path, env=environment).stdout
    found = [json.loads(row) for row in re.findall(r"^\d (\[.*)", printed, re.MULTILINE)]
    expected = bundled(pd.read_csv(tiny.ROOT / "examples" / "reviews.csv")["review"])
    assert list(map(tiny.without_scores, found)) == list(map(tiny.without_scores, expected))


def test_the_demo_prints_quadruples(checkout, monkeypatch, capsys):
    run_script(["examples/extract_reviews.py"], monkeypatch)
    assert re.search(r"waiter +SERVICE#GENERAL +rude +negative", capsys.readouterr().out)


def test_the_training_example_saves_a_model(checkout, encoder, monkeypatch):
    run_script(["examples/train_own_labels.py", "out", encoder], monkeypatch)
    assert json.loads((checkout / "out" / "config.json").read_text())["categories"] == [
        "DURABILITY",
        "NOISE",
        "PRICE",
        "SIZE",
    ]


def test_the_benchmark_records_each_run_once_and_fills_the_table(checkout, corpora, monkeypatch):
    (checkout / "benchmarks" / "results.json").unlink()
    (checkout / "README.md").write_text("<!-- table: agf-ablations -->\nold\n<!-- end table -->\n")
    words = shlex.split(
        "benchmarks/run.py agf-ablations --recipes agf --datasets asmote-15res --vectors en_core_web_lg.txt"
    )
    run_script([*words, "--seeds", 1], monkeypatch)
    run_script([*words, "--seeds", 1, 2], monkeypatch)

    results = read_results(checkout)
    assert [(result["recipe"], result["seed"]) for result in results] == [("agf", 1), ("agf", 2)]
    assert results[0].keys() >= {"dataset", "encoder", "extra_data", "f1", "string_f1", "minutes", "command"}
    assert re.search(
        r"\| asmote-15res \| `agf` on en_core_web_lg \| [\d.]+ ± [\d.]+ \(48.8\)", (checkout / "README.md").read_text()
    )
    assert not list((checkout / "runs").iterdir())


def test_the_tables_show_the_recorded_results():
    for document, text in documents_with_tables(tiny.ROOT, read_results(tiny.ROOT)):
        assert document.read_text(encoding="utf-8") == text


def test_every_recipe_is_documented():
    page = (tiny.ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert [name for name in recipe_names() if f"`{name}`" not in page and not name.startswith("iacos-minilm-")] == []
