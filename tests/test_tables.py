"""Files as people export them: the right rows, a count of whatever was left out, or a question."""

import csv
import gzip
import io
import json
import tracemalloc
import zipfile
from typing import NamedTuple

import pyarrow
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from pyarrow import parquet

from absa_extract.data.tables import json_rows
from absa_extract.data.tables.files import TableFile
from absa_extract.data.tables.rows import Notes

TEXTS = ["The tent leaks.", "Pegs bend, sadly.", "Lovely colour."]
reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


class Read(NamedTuple):
    column: str
    texts: list
    broken: list[str]
    notes: Notes
    rows: list[dict]


@pytest.fixture
def read(tmp_path):
    def run(name, content=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        notes = Notes()
        column, rows = TableFile(tmp_path / name, **options).texts(notes)
        rows = list(rows)
        cells = [row.cells for row in rows if not row.fault]
        return Read(column, [row[column] for row in cells], [row.where for row in rows if row.fault], notes, cells)

    return run


def as_csv(rows, delimiter=","):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows(rows)
    return table.getvalue()


def as_workbook(rows, *, merged=(), cells=None):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for place, value in (cells or {}).items():
        book.active[place] = value
    for cell_range in merged:
        book.active.merge_cells(cell_range)
    book.save(file)
    return file.getvalue()


def as_json_lines(rows):
    return "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])


WRITERS = {"a.csv": as_csv, "a.xlsx": as_workbook, "a.jsonl": as_json_lines}
in_every_grid = pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("decoy", "values", "column"),
    [
        ("review", [4, 2, "N/A"], "comments"),
        ("review", ["4.0 out of 5 stars", "2 stars", "★★★"], "comment"),
        ("text", [1, 2, 3], "body"),
        ("feedback", [True, False, True], "buyer_review"),
        ("feedback", ["positive", "negative", "positive"], "message"),
        ("feedback", ["Not useful"] * 3, "comments"),
        ("review", [None, None, None], "content"),
    ],
)
def test_stars_and_flags_are_not_the_text(read, name, decoy, values, column):
    found = read(name, WRITERS[name]([[decoy, column], *map(list, zip(values, TEXTS, strict=True))]))
    assert (found.column, found.texts) == (column, TEXTS)


def test_a_usual_name_over_numbers_is_a_question_unless_it_is_asked_for(read):
    with pytest.raises(ValueError, match=r"such as '4' in the first rows of 'review'.*'remarks'.*--text-column"):
        read("a.csv", "review,remarks\n4,The tent leaks.\n")
    assert read("a.csv", text_column="review").texts == ["4"]
    assert read("a.txt", "4\n5\n").texts == ["4", "5"]


@in_every_grid
@pytest.mark.parametrize("wanted", [None, "comment"])
@pytest.mark.parametrize(
    "rows",
    [
        [["n", "kind", "answer"], [1, "poll", "Leaks"], [2, "comment", "Bends"], [3, "poll", "Fine"]],
        [["", "kind", "answer"], [0, "comment", "Leaks"], [1, "poll", "Bends"]],
        [["kind", "answer"], ["poll", TEXTS[0]], [], ["comment", TEXTS[2]], ["poll", TEXTS[0]]],
    ],
)
def test_a_data_row_is_never_the_header(read, name, rows, wanted):
    with pytest.raises(ValueError, match=r"'kind', 'answer'\. Name one with --text-column"):
        read(name, WRITERS[name](rows), text_column=wanted)


@in_every_grid
@pytest.mark.parametrize(
    "title",
    [
        [["Reviews"]],
        [["Report", "Reviews"], []],
        [["Tents"], ["Exported", "2026-05-01"], []],
    ],
)
def test_titles_empty_rows_and_repeated_headers_are_counted(read, name, title):
    rows = [*title, ["n", "review"], [1, TEXTS[0]], [], ["n", "review"], [2, TEXTS[1]], [3, TEXTS[2]]]
    found = read(name, WRITERS[name](rows))
    assert found.texts == TEXTS
    assert found.notes == {
        "rows above the header skipped": sum(map(bool, title)),
        "empty rows skipped": 1,
        "repeats of the header skipped": 1,
    }


@in_every_grid
@pytest.mark.parametrize(
    "further",
    [
        [["When", "What went wrong?"], ['{"ImportId":"when"}', '{"ImportId":"QID7"}']],
        [["Recorded Date", "What went wrong?"]],
        [[5, "Open-Ended Response"]],
    ],
)
def test_the_questions_of_a_survey_are_not_reviews(read, name, further):
    export = [["RecordedDate", "Q7"], *further, *(["2026-05-01", text] for text in TEXTS)]
    found = read(name, WRITERS[name](export * 2), text_column="Q7")
    assert found.texts == TEXTS * 2
    assert found.notes["further header rows skipped"] == len(further)


@pytest.mark.parametrize("wanted", [None, "review"])
@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("review;weight, kg\nLight, dry;1,5\nHeavy;4,0\n", ["Light, dry", "Heavy"]),
        ('"weight; kg",review\n2,Light; dry\n', ["Light; dry"]),
        ('"weight\nin kg",review\n2,Light\n', ["Light"]),
        ("review\n" + "Light, dry\n" * 5, ["Light, dry"] * 5),
        ("review\n" + "Light; dry, too\n" * 5, ["Light; dry, too"] * 5),
        ("# Tents\n# May\nreview\nLight\n\nHeavy\n\n\n", ["Light", "", "Heavy"]),
        ("Tents\n\nreview\nLight, dry\nHeavy\n", ["Light, dry", "Heavy"]),
    ],
)
def test_the_delimiter_is_the_one_that_fits_the_rows(read, content, texts, wanted):
    assert read("a.csv", content, text_column=wanted).texts == texts


def test_a_header_far_down_is_an_error(read):
    with pytest.raises(ValueError, match="no header in its first 30 lines"):
        read("a.csv", "\n" * 40 + "review\nLight\n")


def test_two_stray_quotes_do_not_join_rows(read):
    lines = ["n,review", '1,"Best tent', "2,It leaks.", '3,The pegs are 6"', "4,Fine."]
    found = read("a.csv", "\n".join(lines))
    assert (found.texts, found.broken) == (["It leaks.", 'The pegs are 6"', "Fine."], ["line 2"])
    assert read("a.tsv", "\n".join(lines).replace(",", "\t")).texts == [line[2:] for line in lines[1:]]
    found = read("a.csv", 'n,review\n1,"Light\ndry, too"\n')
    assert (found.texts, list(found.notes.values())) == (["Light\ndry, too"], [1])


@pytest.mark.parametrize("encoding", [None, "utf-8"])
@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize(
    ("name", "write", "where"),
    [
        ("a.txt", "\n".join, "line {}"),
        ("a.csv", lambda texts: as_csv([["review"], *zip(texts)]), "line {}"),
        ("a.jsonl", lambda texts: "\n".join(f'{{"text": "{text}"}}' for text in texts), "line {}"),
        ("a.json", lambda texts: json.dumps(texts, ensure_ascii=False), "item {}"),
    ],
)
def test_a_bad_byte_costs_its_row_alone(read, name, write, where, place, encoding):
    sound = ["It isn’t dry.", "The pegs don’t hold."]
    content = write([*sound[:place], "D#cor", *sound[place:]]).encode().replace(b"#", b"\xe9")
    found = read(name, content, encoding=encoding)
    assert (found.texts, found.broken) == (sound, [where.format(place + 1 + (name == "a.csv"))])


@pytest.mark.parametrize("indent", [None, 2])
def test_the_reviews_of_a_response_are_found_at_any_depth(read, indent):
    reviews = [{"body": text} for text in TEXTS]
    response = {"message": "All is well", "links": [{"href": "/2"}], "result": {"page": {"items": reviews}}}
    found = read("a.json", json.dumps(response, indent=indent))
    assert (found.texts, found.notes) == (TEXTS, {"rows read from the array 'result.page.items'": 3})
    assert read("a.json", json.dumps({"message": "OK", "data": {"reviews": []}})).texts == []
    assert read("a.json", json.dumps({"review": TEXTS[0], "photos": [{"href": "/1"}]})).texts == TEXTS[:1]
    for unclear in ({"new": reviews, "old": reviews}, {"review": TEXTS[0], "replies": reviews}):
        with pytest.raises(ValueError, match=r"could have its texts under '\w+' or '\w+'"):
            read("a.json", json.dumps(unclear, indent=indent))


@pytest.mark.parametrize("place", range(3))
def test_a_row_that_leaves_out_its_text_is_empty(read, place):
    rows = [{"stars": 1, "reviewText": text} for text in TEXTS[:2]]
    rows.insert(place, {"stars": 5, "votes": "12"})
    found = read("a.json", "\n".join(map(json.dumps, [*rows, {"stars": 2, "opinion": "Damp."}])))
    assert (found.texts, found.broken) == ([row.get("reviewText") for row in rows], ["line 4"])
    assert found.notes == {"rows without 'reviewText' read as empty": 1}


@pytest.mark.parametrize("place", ["XFD9000", "A1048576"])
def test_a_stray_cell_is_named(read, place):
    with pytest.raises(ValueError, match=f"stray cell in the sheet 'Sheet'.*{place}"):
        read("a.xlsx", as_workbook([["review"], [TEXTS[0]]], cells={place: "?"}))


def test_a_stray_cell_is_named_in_an_opendocument(read):
    def sheet(gap):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
        empty = f'<table:table-cell table:number-columns-repeated="{gap}"/>'
        rows = [(1, cell("review")), (1, cell(TEXTS[0])), (gap, empty), (1, empty + cell("?")), (10**6, empty)]
        body = "".join(f'<table:table-row table:number-rows-repeated="{n}">{row}</table:table-row>' for n, row in rows)
        spaces = " ".join(
            f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
        )
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            table = f'<table:table table:name="May">{body}</table:table>'
            archive.writestr("content.xml", f"<office:document-content {spaces}>{table}</office:document-content>")
        return file.getvalue()

    assert read("a.ods", sheet(2)).texts == [TEXTS[0], None]
    with pytest.raises(ValueError, match=r"stray cell in the sheet 'May'.*out to XFD16386"):
        read("a.ods", sheet(16383))


def test_merged_cells_fill_their_rows_and_formulas_without_a_value_are_counted(read):
    rows = [[None, "Tents"], [None, "shop", "review"], [None, "Leeds", TEXTS[0]], [None, None, TEXTS[1]]]
    rows += [[None, "York", "=B5"], [None, "York", "#REF!"]]
    found = read("a.xlsx", as_workbook(rows, merged=["B1:C1", "B3:B4"]))
    assert [list(row.values()) for row in found.rows] == [["Leeds", text] for text in TEXTS[:2]] + [["York", None]] * 2
    assert {what.split()[0]: count for what, count in found.notes.items()} == dict.fromkeys(
        ["rows", "merged", "formulas", "errors"], 1
    )


def test_a_date_beyond_the_calendar_costs_its_row(read, tmp_path):
    times = pyarrow.array([0, 2**60, None], pyarrow.timestamp("ms"))
    parquet.write_table(pyarrow.table({"text": TEXTS, "sent": times}), tmp_path / "a.parquet")
    assert read("a.parquet")[1:3] == (TEXTS[::2], ["row 2"])


@pytest.mark.parametrize("ending", ["txt", "csv", "jsonl", "json"])
def test_an_endless_line_is_refused_before_it_fills_the_memory(read, monkeypatch, ending):
    monkeypatch.setattr(json_rows, "MAX_JSON_CHARACTERS", 1000)
    gigabyte = gzip.compress(b"a" * 2**20) * 2**10
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="line 1: a line may have at most"):
            read(f"a.{ending}.gz", gigabyte)
        assert tracemalloc.get_traced_memory()[1] < 10**8
    finally:
        tracemalloc.stop()


def test_a_json_document_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(json_rows, "MAX_JSON_CHARACTERS", 1000)
    with pytest.raises(ValueError, match="one object per line"):
        read("a.json", json.dumps(TEXTS * 100, indent=1))


@reusing_tmp_path
@given(
    st.lists(st.lists(st.sampled_from(["review", "text", "7", "", *TEXTS, 'a "b"', "c;d"]), min_size=3, max_size=3)),
    st.sampled_from(",;\t|"),
)
def test_every_row_under_a_header_is_read_or_counted(read, rows, delimiter):
    found = read("a.csv", as_csv([["n", "kind", "body"], *rows], delimiter), text_column="body")
    assert [list(row.values()) for row in found.rows] == [row for row in rows if any(row)]
    assert len(found.rows) + found.notes.total() == len(rows)
