import datetime
from collections import Counter

import pandas as pd
import pytest
import reviews
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st
from reviews import row
from rich.console import Console

from absa_extract import highlight, summarize
from absa_extract.analysis.dates import months
from absa_extract.analysis.frames import load_frames
from absa_extract.analysis.quotes import quote
from absa_extract.analysis.report_data import report_data
from absa_extract.data.tables.dittos import DITTO


def counted(table, *keys, value="reviews"):
    return dict(zip(zip(*(table[key] for key in keys), strict=True), table[value], strict=True))


def test_spellings_are_grouped_and_reviews_and_mentions_counted_apart():
    rows = [
        row(("battery", "weak", "negative"), ("Batteries", "awful", "negative"), ("battery", "light", "positive")),
        row(("the Battery", "Weak", "negative"), ("Wi-Fi", "fast", "positive"), (None, "meh", "neutral")),
        row(
            ("battery", None, "positive"),
            ("wifi", "fast", "positive"),
            ("wifi", "good", "positive"),
            ("glass", "thin", "neutral"),
        ),
        row(),
    ]
    table = summarize(rows).set_index("aspect")
    assert list(table.index[:2]) == ["battery", "wifi"]
    assert set(table.index[2:]) == {"(implicit)", "glass"}
    battery = table.loc["battery"]
    assert battery[["reviews", "mentions", "negative", "positive"]].tolist() == [3, 5, 2, 2]
    assert battery[["share_negative_low", "share_negative", "share_negative_high"]].tolist() == pytest.approx(
        [0.2077, 2 / 3, 0.9385], abs=1e-4
    )
    assert battery["top_opinions"] == ["weak", "awful", "light"]


def test_counts_by_group_and_month_equal_an_independent_count():
    rows = reviews.random_rows(500)
    expected = Counter(
        (review["product"], review["created"][:7], category)
        for review in rows
        for category in {
            quad["category"] or "(no category)" for quad in review["annotations"] if quad["sentiment"] == "negative"
        }
    )
    table = summarize(rows, "product", date="created", level="category")
    assert +Counter(counted(table, "product", "month", "category", value="negative")) == expected


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "csv", "xlsx"])
def test_every_result_format_gives_the_same_summary(command, iacos_folder, quads, tmp_path, ending):
    frame = pd.DataFrame({"category": ["-a", "b"] * 5 + [None], "review": tiny.TEXTS})
    frame.to_csv(tmp_path / "in.csv", index=False)
    command("extract", tmp_path / "in.csv", "--model", iacos_folder, "-o", tmp_path / f"out.{ending}")
    expected = summarize(frame.assign(annotations=quads(tiny.TEXTS)), by="category")
    pd.testing.assert_frame_equal(summarize(tmp_path / f"out.{ending}", by="category"), expected)
    if ending in ("parquet", "csv"):
        loaded = getattr(pd, f"read_{ending}")(tmp_path / f"out.{ending}")
        pd.testing.assert_frame_equal(summarize(loaded), summarize(quads(tiny.TEXTS)))
    assert set(expected["category"]) == {"-a", "b"}
    assert summarize(quads(tiny.TEXTS))["mentions"].sum() == expected["mentions"].sum() == 14


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("topics.txt", "# mine\nPower: battery, charger\n\nPrice → expensive\n"),
        ("topics.yaml", "Power:\n  - battery\n  - charger\nPrice: expensive\n"),
        ("topics.json", '{"Power": ["battery", "chargers"], "Price": ["expensive"]}'),
        ("notes.csv", "topic,terms,checked\nPower,battery,yes\nPOWER,charger,yes\nPrice,expensive,yes\n"),
        ("topics.csv", "Topic;Term\nPower;battery\nPower;charger\nPrice;expensive\n"),
    ],
)
def test_own_topics(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    aspects = ["Batteries", "battery life", "charger", "turbocharger"]
    rows = [*(row((aspect, "bad", "negative")) for aspect in aspects), row((None, "too expensive", "negative"))]
    assert counted(summarize(rows, topics=tmp_path / name), "aspect") == {
        ("Power",): 3,
        ("Price",): 1,
        ("turbocharger",): 1,
    }


def flat(rows):
    """A table in the form that had neither evidence nor `readable`."""
    return pd.DataFrame(
        {"row": number, "product": review["product"], "text": review["text"], "sentiment": quad.get("sentiment")}
        | {role: (quad.get(role) or {}).get("text") for role in ("aspect", "opinion")}
        | {"category": quad.get("category"), "score": quad.get("score")}
        for number, review in enumerate(rows, start=1)
        for quad in review["annotations"] or [{}]
    )


@settings(max_examples=15)
@given(st.lists(st.integers(0, 2), min_size=1, max_size=3), st.integers(0, 99))
def test_joined_and_shuffled_tables_count_like_their_reviews(seeds, order):
    parts = [reviews.random_rows(25, seed) for seed in seeds]
    joined = pd.concat(map(flat, parts)).sample(frac=1, random_state=order)
    found, expected = (
        summarize(source, "product", level="category")
        for source in (joined, [review for part in parts for review in part])
    )
    pd.testing.assert_frame_equal(found, expected)
    assert len(load_frames(joined, [], None, None, None).reviews) == 25 * len(seeds)


def test_a_filtered_and_appended_file_cites_the_numbers_in_its_rows(command, tmp_path):
    tables = [
        flat([row(product=name), row(product=name), row(("zip", opinion, "negative"), product=name)])[2:]
        for name, opinion in (("tent", "stiff"), ("bag", "loud"))
    ]
    path = tmp_path / "joined.csv"
    path.write_text("".join("\ufeff" + table.to_csv(index=False) for table in tables), encoding="utf-8")
    assert counted(summarize(path, "product"), "product") == {("bag",): 1, ("tent",): 1}
    quotes = report_data(load_frames(path, [], None, None, None), [], quotes_each=(3, 3))["quotes"]
    assert [number for number, *_ in quotes] == [3, 3]
    shown = command("show", "--results", path, "--row", 3)
    assert "zip: stiff" in shown and "zip: loud" in shown
    assert "none of them has the number 1" in command("show", "--results", path, "--row", 1, fails=True)


def test_a_retyped_header_and_retyped_cells_keep_their_review():
    table = flat([row(("zip", "stiff", "negative"), ("zip", "loud", "negative"), product="Café")])
    table.loc[1, ["product", "text"]] = [" Cafe\u0301", table["text"][1].replace(" ", "\xa0")]
    assert counted(summarize(table.rename(columns=str.title), "product"), "product") == {("Café",): 1}


def test_ditto_marks_survive_sorting(tmp_path):
    table = flat([row(*[(aspect, "bad" * 200, "negative")] * 2, product="a") for aspect in ("zip", "peg")])
    table["score"] = [0.9, 0.8, 0.7, 0.6]
    table.loc[[1, 3], "text"] = DITTO
    table.loc[[0, 3, 1, 2]].to_csv(tmp_path / "sorted.csv", index=False)
    assert summarize(tmp_path / "sorted.csv")[["reviews", "mentions"]].to_numpy().tolist() == [[1, 2], [1, 2]]


def test_a_users_evidence_column_in_an_older_table_is_not_ours():
    table = flat([row((None, None, "negative"), product="a")]).assign(evidence="thing")
    assert counted(summarize(table, "evidence", topics={"Things": "thing"}), "evidence", "aspect") == {
        ("thing", "(implicit)"): 1
    }


@pytest.mark.parametrize("no", [False, "False", "FALSE", 0])
def test_unreadable_reviews_are_counted_apart(no, caplog):
    table = summarize([row(("zip", "bad", "negative"), readable=no), row(("zip", "good", "positive"))])
    assert (table["share_negative"].tolist(), table.attrs) == ([0], {"unreadable": 1})
    assert "1 of 2 reviews are in a language" in caplog.text


def test_a_term_matches_whole_words_of_an_aspect_or_of_a_stated_fact():
    aspects = ["USB-C", "vitamin C", "frame", "the a/c", "AC unit", "an A-frame", "C++"]
    rows = [*(row((aspect, "bad", "negative")) for aspect in aspects), reviews.stated_fact("The AC died.", "AC died")]
    table = summarize(rows, topics={"Air": ["A/C"], "Tents": ["A-frame"], "Code": ["C++"]})
    expected = {"Air": 3, "Tents": 1, "Code": 1, "usb-c": 1, "vitamin c": 1, "frame": 1}
    assert dict(zip(table["aspect"], table["reviews"], strict=True)) == expected


def test_no_results_and_bad_results():
    assert summarize([]).empty
    assert summarize([row(product="a", day="")], by="product", date="day").empty
    with pytest.raises(ValueError, match=r"no column 'shop'.*'product'"):
        summarize([row(product="a")], by="shop")
    with pytest.raises(ValueError, match=r"not a result.*Run `absa-extract extract`"):
        summarize([{"text": "raw"}])


@pytest.mark.parametrize(
    "values",
    [
        ["2026-03-04", "2026-11-25"],
        ["2026-03-31T23:59:00-08:00", "2026/11/25 08:00"],
        ["04/03/2026", "25/11/2026"],
        ["3/4/2026 1:00 PM", "11/25/2026"],
        ["03 4, 2026", "11 25, 2026"],
        ["4 March 2026", "Wed, Nov 25, 2026 10:00 +2000"],
        ["04-Mar-26", "November 25th, 26"],
        ["04MAR2026", "Wed Nov 25 10:00:00 +0000 2026"],
        [46085, "46351.5"],
        [20260304, "20261125"],
        [1772625600, 1795608000000.0],
        [pd.Timestamp("2026-03-04"), pd.Timestamp("2026-11-25").date()],
    ],
)
def test_dates_as_people_write_them(values):
    assert months(pd.Series([*values, None, " "], dtype=object), "day").tolist() == ["2026-03", "2026-11", None, None]


@pytest.mark.parametrize("values", [["01/02/2026", "03/04/2026"], ["25/11/2026", "11/25/2026"], ["25/11/26"]])
def test_an_ambiguous_date_is_a_question(values):
    with pytest.raises(ValueError, match=r"start with the day or the month.*--date-format %d/%m/"):
        months(pd.Series(values), "day")


def test_a_stated_format_settles_it_and_words_are_no_dates():
    assert months(pd.Series(["01/02/2026 10:00"]), "day", "%d/%m/%Y").tolist() == ["2026-02"]
    with pytest.raises(ValueError, match="not dates, such as 'soon'"):
        months(pd.Series(["soon", "2026-01-01"]), "day")


@pytest.mark.parametrize("date_format", ["%m/%d/%Y", "%d/%m/%y", "%m/%Y", "%d/%m/%Y %H:%M"])
def test_one_date_that_does_not_match_the_format_is_an_error(date_format):
    with pytest.raises(ValueError, match="do not match --date-format"):
        months(pd.Series([*["03/04/2026"] * 50, "25/04/2026"]), "day", date_format)


@given(st.dates(datetime.date(1969, 1, 1), datetime.date(2068, 12, 31)), st.sampled_from(["%d/%m/%y", "%m.%d.%Y"]))
@settings(max_examples=20)
def test_a_date_in_its_format_gives_its_month(day, date_format):
    assert months(pd.Series([day.strftime(date_format), day]), "day", date_format).tolist() == [f"{day:%Y-%m}"] * 2


def test_short_years_and_what_only_looks_like_a_date():
    assert months(pd.Series(["03/25/99", "1-Sept-05"]), "day").tolist() == ["1999-03", "2005-09"]
    for value in ("maybe 2020", "Jul-18", "Jul 18 10:30"):
        with pytest.raises(ValueError, match="not dates"):
            months(pd.Series([value]), "day")


def test_a_stated_fact_is_highlighted():
    shown = highlight(**reviews.stated_fact("They billed us twice.", "billed us twice", "Bills\n& <fees>"))
    assert ">billed us twice</mark>" in shown._repr_html_()
    assert str(shown).splitlines()[1:] == ["  − (implicit): “billed us twice” [negative, Bills & <fees>, 0.80]"]


def test_a_quote_is_the_sentence_around_its_marks():
    text = "We came early. The soup was cold. We left."
    assert quote(text, [(19, 23, "a"), (28, 32, "o")]) == [
        ("The ", ""),
        ("soup", "a"),
        (" was ", ""),
        ("cold", "o"),
        (".", ""),
    ]
    long = quote("word " * 500 + "soup " + "word " * 500, [(2500, 2504, "a")])
    assert (long[0][0], long[2], long[-1][0]) == ("… ", ("soup", "a"), " …")


def test_highlighting_keeps_text_as_text(monkeypatch):
    found = row(("<b>fan</b>", "[red]loud\x1b[2J", "negative", "<i>"))
    shown = highlight(found["text"], found["annotations"])
    assert ">&lt;b&gt;fan&lt;/b&gt;</mark>" in shown._repr_html_()
    assert "<i>" not in shown._repr_html_()
    assert str(shown).splitlines()[1] == "  − <b>fan</b>: [red]loud\ufffd[2J [negative, <i>, 0.90]"
    monkeypatch.setattr(Console, "_environ", {"FORCE_COLOR": "1", "TERM": "xterm"})
    assert "\x1b[1;7m<b>fan</b>\x1b[0m" in str(shown)


def test_the_show_command(command, iacos_folder):
    assert "+ mat: grippy [positive, PRODUCT#QUALITY" in command("show", tiny.TEXTS[0], "--model", iacos_folder)
    assert command("show", "--results", tiny.LABELS, "--row", 2).startswith(tiny.TEXTS[1])
