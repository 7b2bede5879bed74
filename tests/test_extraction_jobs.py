"""`extract_file` and `extract_table`: what they write, and what they must leave alone."""

import datetime
import io
import json
from pathlib import Path

import pandas as pd
import pytest
import tiny
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook
from pyarrow import parquet
from transformers import pipeline

from absa_extract import extract_file, extract_table
from absa_extract.core.chunks import in_chunks
from absa_extract.data import flat_table
from absa_extract.data.labels.reading import read_records
from absa_extract.data.tables.writers import write_workbook
from absa_extract.jobs import checkpoints
from absa_extract.jobs.checkpoints import Checkpoints
from absa_extract.jobs.extracting import ExtractionSummary

SPANISH = "La comida estaba muy rica pero el servicio fue lentísimo."


@pytest.fixture
def extract(quads, tmp_path):
    """Extract from JSON Lines, given as objects or as lines. Gives the output's path and the summary."""

    def run(rows, name, model=quads, **options):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / "in.jsonl").write_text("\n".join(lines))
        return tmp_path / name, extract_file(tmp_path / "in.jsonl", tmp_path / name, model=model, **options)

    return run


def test_json_parquet_and_a_stream_hold_the_same_rows(extract, quads, tmp_path):
    texts = [*tiny.TEXTS, "", SPANISH]
    rows = [{"id": number, "text": text} for number, text in enumerate(texts)]
    expected = [
        row | {"annotations": found, "readable": row["text"] != SPANISH}
        for row, found in zip(rows, quads(texts), strict=True)
    ]
    output, summary = extract(rows, "out.json")
    assert json.loads(output.read_bytes()) == expected
    assert summary == ExtractionSummary(13, sum(len(row["annotations"]) for row in expected), summary.without_tuples, 1)
    assert parquet.read_table(extract(rows, "out.parquet")[0]).to_pylist() == expected
    assert extract_file(tmp_path / "in.jsonl", stream := io.BytesIO(), model=quads) == summary
    assert list(map(json.loads, stream.getvalue().splitlines())) == expected


def test_no_reviews_give_an_empty_array_and_an_empty_table(extract, quads):
    assert json.loads(extract([], "out.json")[0].read_bytes()) == []
    assert extract_table([], model=quads).shape == (0, 16)


def test_the_data_frame_is_the_table_that_csv_gets(extract, quads, tmp_path):
    texts = [f"{tiny.TEXTS[0]}<br>{tiny.TEXTS[1]}", None, *tiny.TEXTS]
    rows = [{"shop": "North", "review": text} for text in texts]
    output, _ = extract(rows, "out.csv")
    table = extract_table(pd.DataFrame(rows), model=quads)
    assert table.to_csv(index=False).splitlines() == output.read_text(encoding="utf-8-sig").splitlines()
    assert table.equals(extract_table(tmp_path / "in.jsonl", model=quads))
    assert table.drop(columns="shop").equals(extract_table(texts, model=quads))
    for row in table.dropna(subset="sentiment").itertuples():
        assert row.text[row.evidence_start : row.evidence_end] == row.evidence
        assert row.evidence in row.sentence
    assert set(table["sentence"][table["row"] == 1]) == {f"{tiny.TEXTS[0]}<br>", tiny.TEXTS[1]}


def test_options_go_to_the_pipeline_that_is_loaded(iacos_folder, quads):
    table = extract_table(["The mat is grippy."], model=iacos_folder, task="asmote", aspects=["mat", "zip"])
    assert table[["aspect", "opinion"]].values.tolist() == [["mat", "grippy"]]
    with pytest.raises(TypeError, match="Give threshold= to pipeline"):
        extract_table(["tea"], model=quads, threshold=0.5)


def test_a_huge_review_is_not_repeated_in_every_row(extract, monkeypatch):
    monkeypatch.setattr(flat_table, "_MOST_REPEATED_CHARACTERS", 100_000)
    text = f"{tiny.TEXTS[0]} " * 300
    output, summary = extract([{"note": "n" * 5000, "text": text}, {"note": "", "text": tiny.TEXTS[1]}], "out.csv")
    assert output.stat().st_size < 2 * len(text) + 200 * summary.tuples
    records = read_records(output)
    assert [record.text for record in records] == [text, tiny.TEXTS[1]]
    assert sum(len(record.annotations) for record in records) == summary.tuples


def test_values_that_excel_lacks_become_text(extract, tmp_path):
    output, _ = extract(['{"high": 1e999, "low": -1e999, "text": "tea"}'], "out.xlsx")
    assert list(load_workbook(output).active.values)[1][1:3] == ("inf", "-inf")
    write_workbook(output, ["a", "b", "c"], [[float("nan"), datetime.date(1850, 1, 2), datetime.time(8, 30)]])
    assert list(load_workbook(output).active.values)[1] == (None, "1850-01-02", "08:30:00")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([2**60 + 1, 1.5], [str(2**60 + 1), "1.5"]),
        ([2**60 + 1, 7], [2**60 + 1, 7]),
        ([2**70, 7], [str(2**70), "7"]),
        ([7, 1.5], [7.0, 1.5]),
    ],
)
def test_parquet_keeps_every_digit(extract, values, expected):
    output, _ = extract([{"id": value, "text": "tea"} for value in values], "out.parquet")
    assert parquet.read_table(output)["id"].to_pylist() == expected


def test_half_an_emoji_does_not_stop_parquet(extract, iacos_folder):
    whole_sentence = pipeline("acos-extraction", model=iacos_folder, threshold=1.0, aspects=["mat"])
    output, _ = extract([{"text": "The mat \ud83d is grippy."}], "out.parquet", model=whole_sentence)
    [row] = parquet.read_table(output).to_pylist()
    assert row["text"] == row["annotations"][0]["evidence"]["text"] == "The mat ? is grippy."


def test_a_deeply_nested_row_is_broken_at_any_depth(extract):
    depths = [50, *range(101, 1100, 7)]
    output, summary = extract([f'{{"text": "tea", "x": {"[" * depth}{"]" * depth}}}' for depth in depths], "o.parquet")
    assert (summary.reviews, summary.broken_rows, parquet.read_table(output).num_rows) == (1, len(depths) - 1, 1)


def test_an_existing_output_needs_overwrite(command, iacos_folder, tmp_path):
    (draft := tmp_path / "draft.jsonl").write_text("corrected by hand")
    arguments = ["extract", tiny.LABELS, "--model", iacos_folder, "-o", draft]
    assert "pass --overwrite" in command(*arguments, fails=True)
    assert draft.read_text() == "corrected by hand"
    command(*arguments, "--overwrite")
    assert len(draft.read_text().splitlines()) == len(tiny.TEXTS)


@pytest.mark.parametrize("name", ["notes.txt", "run.json", "lock", "0000000.block"])
def test_a_users_folder_with_the_runs_name_is_left_alone(extract, tmp_path, name):
    (folder := tmp_path / "mine.unfinished").mkdir()
    (folder / name).write_text("{}")
    with pytest.raises(ValueError, match="holds something else"):
        extract([{"text": "tea"}], "mine.csv", restart=True)
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "{}")]


def test_a_finished_run_deletes_only_its_files_and_its_lock_last(tmp_path, monkeypatch):
    saved, unlink = Checkpoints(tmp_path / "out.csv"), Path.unlink

    def unlink_as_on_windows(path, **options):
        if path.name == "lock" and lock.is_locked:
            raise PermissionError(path)
        unlink(path, **options)

    lock = FileLock(saved.folder / "lock")
    monkeypatch.setattr(checkpoints, "FileLock", lambda _: lock)
    monkeypatch.setattr(Path, "unlink", unlink_as_on_windows)
    with saved.claimed({"input": "", "model": "", "options": ""}, restart=False):
        saved.save(0, [])
        (saved.folder / "notes.txt").write_text("mine")
    assert [path.name for path in saved.folder.iterdir()] == ["notes.txt"]


def test_an_unfinished_run_of_an_earlier_version_is_neither_read_nor_deleted(extract, tmp_path):
    (folder := tmp_path / "out.unfinished").mkdir()
    files = {"run.json": '{"input": "a", "model": "b", "options": []}', "0000000.block": "[]\n"}
    for name, content in files.items():
        (folder / name).write_text(content)
    with pytest.raises(ValueError, match="another version"):
        extract([{"text": "tea"}], "out.csv")
    assert {name: (folder / name).read_text() for name in files} == files
    assert extract([{"text": "tea"}], "out.csv", restart=True)[1].reviews == 1
    assert not folder.exists()


@given(st.lists(st.text(max_size=6)), st.integers(1, 5), st.integers(1, 12))
def test_chunks_keep_every_text_and_their_limits(texts, max_items, max_characters):
    chunks = list(in_chunks(texts, len, max_items=max_items, max_characters=max_characters))
    assert [text for chunk in chunks for text in chunk] == texts
    assert all(0 < len(chunk) <= max_items and len("".join(chunk[:-1])) < max_characters for chunk in chunks)
