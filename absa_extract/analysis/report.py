"""The report: one HTML file that holds its data, its script and its chart library."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from absa_extract.analysis.report_data import report_data
from absa_extract.analysis.summary import prepared

_MOST_DATA_BYTES = 4_800_000  # the chart library takes nearly as much, and the whole stays under 10 MB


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
    results = prepared(source, by, date, date_format, topics)
    for quotes_each in ((6, 3), (3, 1), (1, 0)):
        data = _as_script_data(report_data(results, by, quotes_each=quotes_each))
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
            topic["key"] = hashlib.sha256(ascii(topic["key"]).encode()).hexdigest()[:12]  # a name has no bound
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
