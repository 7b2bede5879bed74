import csv
import datetime
import errno
import gzip
import io
import json
import random
import signal
import subprocess
import sys
import time

import pandas as pd
import pyarrow
import pytest
import tiny
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from pyarrow import parquet

from absa_extract.apps.cli import main
from absa_extract.data.labels.reading import read_records
from absa_extract.data.reviews import valid_reviews
from absa_extract.data.tables import writers
from absa_extract.data.tables.files import TABLE_FORMATS, TableFile
from absa_extract.jobs.checkpoints import Checkpoints


@pytest.fixture
def extract(command, iacos_folder, tmp_path):
    def run(name, content, *options, fails=False):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        out = command("extract", tmp_path / name, "--model", iacos_folder, *options, fails=fails)
        return out if fails is True else [json.loads(line) for line in out.splitlines()]

    return run


def test_plain_text_gives_one_row_per_line(extract, quads):
    texts = ["The mat is grippy.", "", "Quick\u2028shipping!"]
    rows = extract("a.txt", "\r\n".join(texts) + "\r\n")
    found = quads(texts)
    assert rows == [{"text": text, "annotations": found[index], "readable": True} for index, text in enumerate(texts)]


def test_csv_cells_stay_text(extract):
    rows = extract("a.csv", 'id,review\n001,The mat is grippy.\n2,\n3,N/A\n4,5\n5,"Loud zip,\nsadly"\n')
    expected = [("001", "The mat is grippy."), ("2", ""), ("3", "N/A"), ("4", "5"), ("5", "Loud zip,\nsadly")]
    assert [(row["id"], row["text"]) for row in rows] == expected
    assert list(rows[0]) == ["id", "review", "text", "annotations", "readable"]
    assert rows[0]["annotations"]
    assert rows[1]["annotations"] == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ufeffid;Review\r\n1;Tür, naja…\r\n"),
        ("a.CSV", '\n"id", Review \n\n1,"Tür, naja…"'),
        ("a.csv", "sep=;\nid;Review\n1;Tür, naja…\n"),
        ("a.csv", 'Reviews,,\nExported on Monday, by hand\n,,\nid,Review,\n1,"Tür, naja…",\n'),
        ("a.csv", 'id, Review\n1, "Tür, naja…"\n,\nid, Review\n'),
        ("a.tsv", "id\tReview\n1\tTür, naja…\n"),
        ("a.csv", "id\tReview\r\n1\tTür, naja…\r\n".encode("utf-16")),
        ("a.csv", "id;Review\n1;Tür, naja…\n".encode("utf-16-le")),
        ("a.csv", "id;Review\r1;Tür, naja…\r".encode("cp1252")),
        ("a.csv.gz", gzip.compress("id;Review\n1;Tür, naja…\n".encode(), mtime=0)),
        ("a.jsonl", '\ufeff{"id": "1", "Review": "T\\u00fcr, naja…"}\r\n\r\n'),
        ("a.jsonl", '[\n {"id": "1", "Review": "Tür, naja…"}\n]'),
        ("a.json", '{"count": 1, "data": [\n {"id": "1", "Review": "Tür, naja…"}\n]}'),
    ],
)
def test_files_as_people_save_them(extract, name, content):
    [row] = extract(name, content)
    assert (row["id"], row["Review"], row["text"]) == ("1", "Tür, naja…", "Tür, naja…")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("café", "cp1252"), ("🎉", "utf-8"), ("屏幕很清晰，但是信号太差了", "gbk"), ("Очень хороший телефон", "cp1251")],
)
def test_the_encoding_shows_only_far_down_a_file(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(("plain\n" * 50_000 + f"{text}\n").encode(encoding))
    assert list(valid_reviews(TableFile(tmp_path / "a.txt")))[-1].text == text


def test_one_column_needs_no_quotes_and_keeps_its_empty_cells(extract):
    assert [row["text"] for row in extract("a.csv", "review\nfine, cheap\n\nbad\n")] == ["fine, cheap", "", "bad"]


def test_a_workbook_with_a_title_and_other_sheets(extract, tmp_path):
    table = pd.DataFrame(
        {"zip": ["007", "N/A"], "stars": [5, None], "day": pd.to_datetime(["2026-03-01"] * 2), "Review": ["tea", 5]}
    )
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="About")
        table.to_excel(book, sheet_name="Data", index=False, startrow=2)
        book.sheets["Data"].write(0, 0, "Reviews")
    assert [[row[name] for name in ("zip", "stars", "day", "text")] for row in extract("a.xlsx", None)] == [
        ["007", 5, "2026-03-01", "tea"],
        ["N/A", None, "2026-03-01", "5"],
    ]
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name in ("May", "June"):
            table.to_excel(book, sheet_name=name)
    assert "'May', 'June'. Name one with --sheet" in extract("a.xlsx", None, fails=True)
    assert len(extract("a.xlsx", None, "--sheet", "June")) == 2


def test_parquet_keeps_its_types_and_the_pipelines_tuples(extract, quads, tmp_path):
    table = pyarrow.table(
        {
            "id": pyarrow.array([7, None], "int8"),
            "tags": [["a"], []],
            "day": [datetime.date(2026, 3, 1)] * 2,
            "text": [tiny.TEXTS[0], ""],
        }
    )
    parquet.write_table(table, tmp_path / "a.parquet")
    extract("a.parquet", None, "-o", tmp_path / "out.parquet")
    written = parquet.read_table(tmp_path / "out.parquet")
    assert written.drop_columns(["annotations", "readable"]).equals(table)
    assert written["annotations"].to_pylist() == quads([tiny.TEXTS[0], ""])

    extract(
        "a.jsonl",
        '{"text": "mat", "n": 1}\n{"text": "", "n": "x", "late": 2.5}',
        "-o",
        tmp_path / "out.parquet",
        "--aspect",
        "mat",
        "--overwrite",
    )
    assert parquet.read_table(tmp_path / "out.parquet", columns=["n", "late"]).to_pydict() == {
        "n": ["1", "x"],
        "late": [None, 2.5],
    }


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_spreadsheets_get_one_row_per_tuple_and_no_formula(extract, quads, tmp_path, ending):
    texts = [f"=1+1. {tiny.TEXTS[0]}", "", tiny.TEXTS[1]]
    content = "".join(json.dumps({"@id": "007", "Category": "-mine", "text": text}) + "\n" for text in texts)
    output = tmp_path / f"out.{ending}"
    extract("a.jsonl", content, "-o", output)
    if ending == "csv":
        header, *rows = csv.reader(io.StringIO(output.read_text(encoding="utf-8-sig")))
        assert not any(cell.startswith(tuple("=+-@")) for row in (header, *rows) for cell in row)
    else:
        assert all(cell.data_type != "f" for row in load_workbook(output).active for cell in row)
        header, *rows = load_workbook(output).active.values
    found = quads(texts)
    assert [int(row[0]) for row in rows] == [number for number, tuples in enumerate(found, 1) for _ in tuples or [None]]
    assert (rows[0][1], header[2]) == ("007", "input_Category")
    assert [row[header.index("sentence")] for row in rows if row[header.index("opinion")] == "grippy"] == [
        tiny.TEXTS[0]
    ]
    assert [(record.text, len(record.annotations)) for record in read_records(output)] == list(
        zip(texts, map(len, found), strict=True)
    )


def test_a_result_too_long_for_excel_is_refused_and_its_work_kept(extract, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(writers, "EXCEL_ROWS", 13)
    assert ".parquet, .csv or .jsonl" in extract(
        "a.txt", "\n".join(tiny.TEXTS), "-o", tmp_path / "out.xlsx", fails=True
    )
    assert not (tmp_path / "out.xlsx").exists()
    extract("a.txt", None, "-o", tmp_path / "out.csv")
    assert "Resuming: 11 reviews" in caplog.text
    assert "32,767" in extract("a.txt", "a" * 40_000, "-o", tmp_path / "out.xlsx", fails=True)


def test_numbers_that_json_lacks_become_null():
    assert writers.json_line([float("nan"), float("-inf"), "NaN"]) == b'[null, null, "NaN"]\n'


def test_columns_with_our_names_are_kept_under_others(extract):
    content = '{"body": null, "text": "title", "annotations": [1], "input_text": NaN}\n'
    kept = {"body": None, "input_input_text": "title", "input_annotations": [1], "input_text": None}
    assert extract("a.jsonl", content, "--text-column", "body") == [
        kept | {"text": "", "annotations": [], "readable": True}
    ]


@pytest.mark.parametrize(
    ("name", "broken", "message"),
    [
        ("a.csv", "2,cheap, thin", "line 3: 3 cells under a header of 2"),
        ("a.csv", '2,"never closed', "line 3: ',' expected after"),
        pytest.param("a.csv", "2," + "a" * 1_000_001, "line 3: the text has 1,000,001", id="too-long"),
        ("a.jsonl", '{"text": [5]}', "line 2: 'text' is [5]"),
        ("a.jsonl", '{"txt": "b"}', "line 2: there is no 'text'"),
        ("a.jsonl", '{"text": "a"', "line 2: not valid JSON"),
    ],
)
def test_a_broken_row_is_reported_and_the_run_goes_on(extract, caplog, name, broken, message):
    lines = (
        ["id,text", "1,a", broken, "3,b", '4,"c"']
        if name == "a.csv"
        else ['{"text": "a"}', broken, '{"text": "b"}', '{"text": "c"}']
    )
    assert [row["text"] for row in extract(name, "\n".join(lines), fails=3)] == ["a", "b", "c"]
    assert message in caplog.text
    assert "Broken rows left out: 1;" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "\ufeffid;Kommentar\r\n1;Die Tür klemmt\r\n", "'id', 'Kommentar'. Name one with --text-column"),
        ("a.csv", "Reviews\nid,Kommentar\n1,a\n2,b\n3,c\n", "'id', 'Kommentar'"),
        ("a.csv", "review,comment\na,b\n", "--text-column"),
        ("a.csv", "text,text\na,b\n", "2 columns called 'text'"),
        ("a.txt", "tea\n".encode("utf-16-le"), "--encoding"),
        ("a.jsonl", "{\n", "No row"),
        ("a.csv.gz", "text\n", "gzip"),
        ("a.parquet", "PAR1", "Parquet"),
        ("a.pdf", "%PDF", "--format"),
    ],
)
def test_a_bad_file_gets_one_message_and_the_old_output_stays(extract, tmp_path, name, content, message):
    output = tmp_path / "out.jsonl"
    output.write_text("old")
    assert message in extract(name, content, "-o", output, "--overwrite", fails=True)
    assert output.read_text() == "old"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--domain", "hotel"], "goods, post"),
        (["--threshold", "7"], "from 0 to 1"),
        (["--device", "abacus"], "no device"),
        (["--backend", "onnx"], "absa-extract export"),
        (["--model", "./nowhere"], "does not exist"),
        (["--model", "my-modle"], "my-modle is not a folder here"),
        (["-o", "results.xls"], ".xlsx"),
    ],
)
def test_a_bad_option_gets_one_message(extract, options, message):
    assert message in extract("a.txt", "tea\n", *options, fails=True)


def test_a_missing_input_is_named(command):
    assert "nowhere.csv: No such file" in command("extract", "nowhere.csv", fails=True)


def test_the_input_is_never_overwritten(extract, tmp_path):
    assert "replace the input" in extract("a.jsonl", '{"text": "a"}', "-o", tmp_path / "a.jsonl", fails=True)


def test_triplets_and_named_aspects(extract, agf_folder):
    [row] = extract("a.txt", "The mat is grippy.", "--model", agf_folder)
    assert row["annotations"][0]["opinions"][0]["text"] == "grippy"
    [row] = extract("a.txt", "The mat is grippy.", "--task", "asmote", "--aspect", "mat", "--aspect", "zip")
    assert [answer["sentiment"] for answer in row["annotations"]] == ["positive", None]
    assert "--task asmote" in extract("a.txt", "a", "--model", agf_folder, "--task", "acos", fails=True)


def test_standard_input_to_standard_output_with_a_progress_bar_and_a_summary(iacos_folder):
    arguments = [sys.executable, "-m", "absa_extract", "extract", "-", "--model", iacos_folder]
    result = subprocess.run(arguments, input="\n".join(tiny.TEXTS).encode(), capture_output=True, check=True)
    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == tiny.TEXTS
    assert b"11/11" in result.stderr
    assert b"11 reviews gave 14 tuples" in result.stderr


def test_kills_at_random_points_end_in_the_rows_of_an_unbroken_run(exported_iacos, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{text[:-1]} {n}.\n" for n in range(1500) for text in tiny.TEXTS))
    arguments = ["extract", str(tmp_path / "a.txt"), "--model", exported_iacos, "-o"]
    output, generator = tmp_path / "killed.jsonl", random.Random(0)
    saved = Checkpoints(output)
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        target = saved.count() + generator.randint(1, 2500)
        default_interrupt = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        with subprocess.Popen(
            [sys.executable, "-m", "absa_extract", *arguments, output], **default_interrupt
        ) as process:
            while process.poll() is None and saved.count() < target:
                time.sleep(0.005)
            time.sleep(generator.random() / 30)
            process.send_signal(stop)
        assert process.returncode in (-signal.SIGKILL, 130)
        assert not output.exists()
    assert main([*arguments, str(output)]) == main([*arguments, str(tmp_path / "unbroken.jsonl")]) == 0
    assert tiny.rows_without_scores(output) == tiny.rows_without_scores(tmp_path / "unbroken.jsonl")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "killed.jsonl", "unbroken.jsonl"]


def test_a_full_disk_is_resumed_from_but_not_over_a_change(extract, agf_folder, tmp_path, monkeypatch, caplog):
    content, output, save = "tea\n" * 2500, ["-o", tmp_path / "out.jsonl"], Checkpoints.save

    def save_until_full(self, index, extractions):
        if index == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(self, index, extractions)

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoints, "save", save_until_full)
        assert "No space" in extract("a.txt", content, *output, fails=True)
    assert "The input changed" in extract("a.txt", content.replace("tea", "pie", 1), *output, fails=True)
    assert "The model changed" in extract("a.txt", content, *output, "--model", agf_folder, fails=True)
    assert "The options changed" in extract("a.txt", content, *output, "--threshold", 0.9, fails=True)
    extract("a.txt", content, *output)
    assert "Resuming: 2,048 reviews" in caplog.text
    assert len(tiny.rows_without_scores(output[1])) == 2500


reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@reusing_tmp_path
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff\0"))), st.sampled_from(",;\t"))
def test_any_text_survives_csv_and_the_output(tmp_path, texts, delimiter):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    (tmp_path / "a.csv").write_bytes(table.getvalue().encode())
    assert [text for _, text in valid_reviews(TableFile(tmp_path / "a.csv", text_column="text"))] == texts
    assert [json.loads(line) for line in writers.json_line(texts).decode().splitlines()] == [texts]


@reusing_tmp_path
@given(
    st.binary() | st.text('text,;"\n\r{}[]:1 ').map(str.encode), st.sampled_from(sorted(set(TABLE_FORMATS.values())))
)
def test_any_bytes_give_rows_or_an_error_that_names_the_file(tmp_path, content, file_format):
    (tmp_path / "reviews").write_bytes(content)
    try:
        assert all(isinstance(text, str) for _, text in valid_reviews(TableFile(tmp_path / "reviews", file_format)))
    except ValueError as error:
        assert "reviews" in str(error)
