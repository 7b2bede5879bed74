"""`--category` and `--categories`."""

import csv
import json
import shutil

import pytest
import tiny
from openpyxl import load_workbook
from transformers import pipeline

from absa_extract.data.topics import read_topics
from absa_extract.jobs import extracting

PHRASES = {"price": ["cheap", "costs a lot"], "No": []}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "\ufeff# mine\r\nprice: cheap, costs a lot\r\n\r\n No \r\n", PHRASES),
        ("a.yaml", "price: [cheap, costs a lot]\nNo:\n", PHRASES),
        ("a.json", '{"price": ["cheap", "costs a lot"], "No": null}', PHRASES),
        ("a.csv", "Topic;terms\nprice;cheap\nprice;costs a lot\nNo;\n", PHRASES),
        ("a.json", '["price", "1.10"]', {"price": [], "1.10": []}),
        ("a.csv", "topic\nprice\n1.10\n", {"price": [], "1.10": []}),
    ],
)
def test_a_file_of_categories_may_leave_out_the_phrases(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content.encode())
    assert read_topics(tmp_path / name, allow_bare_names=True) == expected


def test_the_command_gives_what_the_pipeline_does(command, vector_folder, tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps(PHRASES))
    quads = pipeline("acos-extraction", model=vector_folder)
    for options, categories in [
        (["--categories", tmp_path / "mine.json"], PHRASES),
        (["--category", "price", "--category", "quality"], ["price", "quality"]),
    ]:
        lines = command("extract", tiny.LABELS, "--model", vector_folder, *options).splitlines()
        assert [json.loads(line)["annotations"] for line in lines] == quads(tiny.TEXTS, categories=categories)


def test_a_name_stays_text_in_every_output(command, iacos_folder, tmp_path):
    # The tiny model that takes names finds none of them fitting, so this one gets the name in its configuration.
    name, config = "=product\x1b#QUALITY", shutil.copytree(iacos_folder, tmp_path / "model") / "config.json"
    config.write_text(config.read_text().replace("PRODUCT#", "=product\\u001b#"))
    options = ["--model", config.parent]
    for ending in ("csv", "xlsx"):
        command("extract", tiny.LABELS, *options, "-o", tmp_path / f"out.{ending}")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert f"'{name}" in {row["category"] for row in csv.DictReader(file)}
    assert all(cell.data_type != "f" for row in load_workbook(tmp_path / "out.xlsx").active for cell in row)
    shown = command("show", " ".join(tiny.TEXTS), *options)
    assert "=product" in shown
    assert "\x1b" not in shown


def test_a_run_is_not_resumed_with_other_categories(command, vector_folder, tmp_path, monkeypatch):
    arguments = ["extract", tiny.LABELS, "--model", vector_folder, "-o", tmp_path / "out.csv"]
    arguments += ["--categories", categories := tmp_path / "mine.txt"]
    categories.write_text("price: cheap")
    with monkeypatch.context() as patch:
        patch.setattr(extracting, "file_digest", lambda _: "another file")  # This stops the run at its very end.
        command(*arguments, fails=True)
    categories.write_text("price: dear")
    assert "The options changed" in command(*arguments, fails=True)
    categories.write_text("price: cheap")
    command(*arguments)


def test_a_repeated_name_is_refused(command):
    assert "'price' is repeated" in command("show", "tea", "--category", "price", "--category", "Price", fails=True)
