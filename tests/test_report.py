"""The report in headless Chromium."""

import shutil

import pytest
import reviews
from playwright.sync_api import expect, sync_playwright

from absa_extract.apps.cli import main

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
ROWS = reviews.random_rows(400)


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def open_report(browser, tmp_path):
    """Every test also asserts that the page logged no error and asked for nothing but itself."""
    page, problems, path = browser.new_context(offline=True).new_page(), [], tmp_path / "report.html"
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))

    def run(rows, *options, width=1200):
        assert main(["report", str(reviews.write(tmp_path / "results.jsonl", rows)), "-o", str(path), *options]) == 0
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield run
    page.context.close()
    assert problems == []


def battery_complaints(rows):
    def complains(quad):
        return (
            quad["sentiment"] == "negative" and quad["aspect"] and quad["aspect"]["text"].lower().startswith("batter")
        )

    return sum(any(map(complains, row["annotations"])) for row in rows)


def test_a_click_shows_quotes_and_a_filter_changes_the_counts(open_report):
    page = open_report(ROWS, "--by", "product", "--date", "created")
    top = page.locator("#complaints [role=button]").first
    assert top.get_attribute("aria-label").endswith(f": {battery_complaints(ROWS)} negative reviews")
    top.click()
    first = page.locator("dialog .negative blockquote").first
    assert first.locator("mark.aspect").inner_text().lower().startswith("batter")
    assert {"awful", "weak"} >= set(page.locator("dialog .negative mark.opinion").all_inner_texts()) != set()
    page.get_by_role("button", name="Close").click()

    page.select_option("#filter", label="007")
    group = [row for row in ROWS if row["product"] == "007"]
    expect(page.locator("#totals")).to_contain_text(f"{len(group)} reviews")
    expect(
        page.locator("#complaints").get_by_role("button", name=f": {battery_complaints(group)} negative").first
    ).to_be_visible()
    assert page.locator("#trend tbody tr").count() == 6
    assert page.locator("#comparisons [role=button]").count() == 3
    for section, name in (("#aspects", "(implicit)"), ("#categories", "(no category)")):
        assert page.locator(section).get_by_role("button", name=name).count() == 3


def test_it_works_by_keyboard_and_on_a_phone(open_report):
    page = open_report(ROWS, "--by", "product", "--date", "created", width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog blockquote").first).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#complaints [role=button]").first).to_be_focused()


def test_markup_and_template_syntax_stay_text(open_report):
    odd = [
        "</script><script>document.title='run'</script>",
        "<!--<script>",
        "{{ 7*7 }} ${7*7} %{x}",
        "<b>x</b> &amp;",
        "__proto__",
    ]
    rows = [reviews.row((name, name, "negative", name), **{odd[0]: name}) for name in odd]
    page = open_report(rows, "--by", odd[0], "--title", odd[0])
    assert page.title() == page.locator("h1").inner_text() == odd[0]
    assert page.locator("#comparisons h2").inner_text() == f"Compared by {odd[0]}"
    assert set(page.locator("#categories tbody th").all_text_contents()) == set(odd)
    assert {f"{name} (1)" for name in odd[1:]} <= set(page.locator("#categories .ytick text").all_text_contents())
    for bar in page.locator("#categories [role=button]").all() + page.locator("#comparisons [role=button]").all():
        bar.press("Enter")
        assert page.locator("dialog mark.aspect").first.inner_text() in odd
        page.keyboard.press("Escape")


def test_a_stated_fact_is_quoted_and_another_language_is_not_no_opinion(open_report):
    fact = reviews.stated_fact("We ordered in May. They billed us twice. " + "So it goes. " * 30, "billed us twice")
    page = open_report([reviews.row(), reviews.row(("sopa", "fría", "negative"), readable=False), fact])
    assert page.locator("#totals").inner_text() == (
        "3 reviews · 1 with a complaint · 0 with praise · 1 with no opinion · 1 in another language, left out"
    )
    page.locator("#aspects [role=button]").press("Enter")
    assert page.locator("dialog blockquote").text_content() == "They billed us twice.review 3"
    assert page.locator("dialog mark.evidence").inner_text() == "billed us twice"


@pytest.mark.parametrize("rows", [[], [reviews.row(product="a", created="2026-01-01")]])
def test_results_without_tuples_give_a_page_that_says_so(open_report, rows):
    page = open_report(rows, "--by", "product", "--date", "created")
    expect(page.locator("#complaints")).to_contain_text("None in these reviews")
