"""Turn the results of `extract` into one HTML page: complaints, praises, trends and quotes."""

import argparse
import logging
from pathlib import Path

from absa_extract.data.tables.writers import refuse_to_replace, replacing

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="what `extract` wrote, in any of its formats")
    parser.add_argument("-o", "--output", type=Path, default=Path("report.html"), help="(default: %(default)s)")
    parser.add_argument("--by", action="append", default=[], help="a column to compare and filter by; may be repeated")
    parser.add_argument("--date", help="a column of dates, for the trend")
    parser.add_argument("--date-format", help="such as %%d/%%m/%%Y, for dates that could be read two ways")
    parser.add_argument("--topics", type=Path, help='your own topics, as lines such as "Power: battery, charger"')
    parser.add_argument("--title", default="What the reviews say", help="(default: %(default)s)")


def run(args: argparse.Namespace) -> None:
    from absa_extract.analysis.report import report_html  # Other commands should not wait for pandas.

    refuse_to_replace(args.output, args.results, args.topics)
    if args.output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page. Call it {args.output.with_suffix('.html')}.")
    options = {name: getattr(args, name) for name in ("title", "date", "date_format", "topics")}
    html = report_html(args.results, by=list(dict.fromkeys(args.by)), **options)
    with replacing(args.output) as partial:
        partial.write_bytes(html)
    logger.info("Wrote %s.", args.output)
