from collections import Counter

import pandas as pd
import pytest
import reviews
import tiny
from reviews import row
from rich.console import Console

from absa_extract import highlight, summarize
from absa_extract.analysis.dates import months
from absa_extract.analysis.quotes import quote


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
        (own["product"], own["created"][:7], category)
        for own in rows
        for category in {
            quad["category"] or "(no category)" for quad in own["annotations"] if quad["sentiment"] == "negative"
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
    assert set(expected["category"]) == {"-a", "b"}
    assert summarize(quads(tiny.TEXTS))["mentions"].sum() == expected["mentions"].sum() == 14


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("topics.txt", "# mine\nPower: battery, charger\n\nPrice → expensive\n"),
        ("topics.yaml", "Power:\n  - battery\n  - charger\nPrice: expensive\n"),
        ("topics.json", '{"Power": ["battery", "chargers"], "Price": ["expensive"]}'),
        ("topics.csv", "Topic;Term\nPower;battery\nPower;charger\nPrice;expensive\n"),
    ],
)
def test_own_topics(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    aspects = ["Batteries", "battery life", "charger", "turbocharger"]
    rows = [*(row((own, "bad", "negative")) for own in aspects), row((None, "too expensive", "negative"))]
    assert counted(summarize(rows, topics=tmp_path / name), "aspect") == {
        ("Power",): 3,
        ("Price",): 1,
        ("turbocharger",): 1,
    }


def test_no_results_and_bad_results():
    assert summarize([]).empty
    assert summarize([row(product="a", day="")], by="product", date="day").empty
    with pytest.raises(ValueError, match=r"no column 'shop'.*'product'"):
        summarize([row(product="a")], by="shop")
    with pytest.raises(ValueError, match="not a result"):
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
