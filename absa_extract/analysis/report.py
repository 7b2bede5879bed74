"""The report: one HTML file that holds its data, its script and its chart library."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from absa_extract.analysis.frames import load_frames
from absa_extract.analysis.report_data import report_data

_MOST_DATA_BYTES = 4_800_000  # The chart library takes nearly as much, and the page must stay under 10 MB.


def report_html(
    source: Any,
    *,
    title: str,
    by: Sequence[str] = (),
    date: str | None = None,
    date_format: str | None = None,
    topics: Any = None,
) -> bytes:
    """The arguments are those of `summarize`."""
    frames = load_frames(source, by, date, date_format, topics)
    # Quotes take most of the space, so a large report gets fewer of them.
    for quotes_each in ((6, 3), (3, 1), (1, 0)):
        data = _as_script_data(report_data(frames, by, quotes_each=quotes_each))
        if len(data.encode(errors="replace")) <= _MOST_DATA_BYTES:
            break
    page = files(__package__) / "page"
    scripts = [
        (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"),
        "".join((page / name).read_text(encoding="utf-8") for name in ("charts.js", "report.js")),
    ]
    template = Environment(autoescape=True).from_string((page / "report.html.jinja").read_text(encoding="utf-8"))
    html = template.render(
        title=title,
        style=(page / "report.css").read_text(encoding="utf-8"),
        data=data,
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
    )
    return html.encode(errors="replace")


def _as_script_data(data: dict[str, Any]) -> str:
    """JSON without `<`, so that no review can end its script element."""
    for view in data["views"]:
        for topic in (*view["aspect"], *view["category"]):
            # A name can be of any length, so the page tells topics apart by a hash of it.
            topic["key"] = hashlib.sha256(ascii(topic["key"]).encode()).hexdigest()[:12]
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
