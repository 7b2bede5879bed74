import csv
import io
import json
import subprocess
import sys

import pytest
import tiny
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from absa_extract.apps.output import json_line, open_output
from absa_extract.apps.tables import ReviewFile


@pytest.fixture
def extract(command, iacos_folder, tmp_path):
    def run(name, content, *options, fails=False):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        out = command("extract", tmp_path / name, "--model", iacos_folder, *options, fails=fails)
        return out if fails else [json.loads(line) for line in out.splitlines()]

    return run


def test_plain_text_gives_one_row_per_line(extract, quads):
    texts = ["The mat is grippy.", "", "Quick\u2028shipping!"]
    rows = extract("a.txt", "\r\n".join(texts) + "\r\n")
    assert rows == [{"text": text, "annotations": found} for text, found in zip(texts, quads(texts), strict=True)]


def test_csv_cells_stay_text(extract):
    rows = extract("a.csv", 'id,review\n001,The mat is grippy.\n2,\n3,N/A\n4,5\n5,"Loud zip,\nsadly"\n')
    expected = [("001", "The mat is grippy."), ("2", ""), ("3", "N/A"), ("4", "5"), ("5", "Loud zip,\nsadly")]
    assert [(row["id"], row["text"]) for row in rows] == expected
    assert list(rows[0]) == ["id", "review", "text", "annotations"]
    assert rows[0]["annotations"]
    assert rows[1]["annotations"] == []


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", "\ufeffid;Review\r\n1;Tür, naja\r\n", []),
        ("a.CSV", '\n"id", Review \n\n1,"Tür, naja"', []),
        ("a.csv", "sep=;\nid;Review\n1;Tür, naja\n", []),
        ("a.csv", 'id, Review\n1, "Tür, naja"\n,\n', []),
        ("a.tsv", "id\tReview\n1\tTür, naja\n", []),
        ("a.txt", "id\tReview\r\n1\tTür, naja\r\n".encode("utf-16"), ["--encoding", "utf-16", "--format", "csv"]),
        ("a.csv", "id;Review\n1;Tür, naja\n".encode("cp1252"), ["--encoding", "cp1252", "--text-column", "review"]),
        ("a.jsonl", '\ufeff{"id": "1", "Review": "T\\u00fcr, naja"}\r\n\r\n', []),
    ],
)
def test_files_as_people_save_them(extract, name, content, options):
    [row] = extract(name, content, *options)
    assert (row["id"], row["Review"], row["text"]) == ("1", "Tür, naja", "Tür, naja")


def test_an_empty_cell_of_the_only_column_keeps_its_row(extract):
    assert [row["text"] for row in extract("a.csv", "review\nfine\0\n\nbad\n")] == ["fine\0", "", "bad"]


def test_columns_with_our_names_are_kept_under_others(extract):
    content = '{"body": null, "text": "title", "annotations": [1], "input_text": NaN}\n'
    assert extract("a.jsonl", content, "--text-column", "body") == [
        {
            "body": None,
            "input_input_text": "title",
            "input_annotations": [1],
            "input_text": None,
            "text": "",
            "annotations": [],
        }
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "\ufeffid;Kommentar\r\n1;Die Tür klemmt\r\n", "'id', 'Kommentar'. Name one with --text-column"),
        ("a.csv", "review,comment\na,b\n", "--text-column"),
        ("a.csv", "text,text\na,b\n", "2 columns called 'text'"),
        ("a.csv", "id,text\n1,fine\n2,cheap, thin\n", "line 3: 3 cells under a header of 2"),
        ("a.csv", 'id,text\n1,"never closed\n2,b\n', "line 2: unexpected end of data"),
        ("a.csv", "text\ncafé\n".encode("cp1252"), "--encoding"),
        ("a.txt", "tea\n".encode("utf-16-le"), "--encoding"),
        pytest.param("a.txt", "ok\n" + "a" * 1_000_001, "line 2: the text has 1,000,001", id="too-long"),
        ("a.jsonl", '{"text": "a"}\n{"text": 5}\n', "line 2: 'text' is 5"),
        ("a.jsonl", '{"text": "a"}\n{"txt": "b"}\n', "line 2: there is no 'text'"),
        ("a.jsonl", '{"text": "a"\n', "line 1: not valid JSON"),
        ("a.xlsx", "PK", "Save it as CSV"),
    ],
)
def test_a_bad_file_gets_one_message_and_the_old_output_stays(extract, tmp_path, name, content, message):
    output = tmp_path / "out.jsonl"
    output.write_text("old")
    assert message in extract(name, content, "-o", output, fails=True)
    assert output.read_text() == "old"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--domain", "hotel"], "goods, post"),
        (["--threshold", "7"], "from 0 to 1"),
        (["--device", "abacus"], "no device"),
        (["--model", "./nowhere"], "does not exist"),
        (["--model", "my-modle"], "my-modle is not a folder here"),
        (["-o", "results.csv"], "results.jsonl"),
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


def test_an_interrupted_run_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), open_output(tmp_path / "out.jsonl") as output:
        output.write(b"half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_standard_input_to_standard_output_with_a_progress_bar(iacos_folder):
    arguments = [sys.executable, "-m", "absa_extract", "extract", "-", "--model", iacos_folder]
    result = subprocess.run(arguments, input="\n".join(tiny.TEXTS).encode(), capture_output=True, check=True)
    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == tiny.TEXTS
    assert b"11/11" in result.stderr


reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@reusing_tmp_path
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"))), st.sampled_from(",;\t"))
def test_any_text_survives_csv_and_the_output(tmp_path, texts, delimiter):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    (tmp_path / "a.csv").write_bytes(table.getvalue().encode())
    assert [text for _, text in ReviewFile(tmp_path / "a.csv", "csv")] == texts
    assert [json.loads(line) for line in json_line({"texts": texts}).decode().splitlines()] == [{"texts": texts}]


@reusing_tmp_path
@given(st.binary() | st.text('text,;"\n\r{}[]:1 ').map(str.encode), st.sampled_from(["text", "csv", "jsonl"]))
def test_any_bytes_give_rows_or_an_error_that_names_the_file(tmp_path, content, file_format):
    (tmp_path / "reviews").write_bytes(content)
    try:
        assert all(isinstance(text, str) for _, text in ReviewFile(tmp_path / "reviews", file_format))
    except ValueError as error:
        assert "reviews" in str(error)
