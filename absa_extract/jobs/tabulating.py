"""Extract the tuples of some reviews into a DataFrame."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from absa_extract.data.flat_table import OFFSET_COLUMNS, flat_table
from absa_extract.data.reviews import Review, survey, valid_reviews, with_extractions
from absa_extract.data.tables.files import TableFile
from absa_extract.data.tables.rows import Notes, Row
from absa_extract.data.tables.text_column import with_text_column
from absa_extract.hf.pipelines import ExtractionPipeline
from absa_extract.hf.texts import checked_texts
from absa_extract.jobs.loading import as_pipeline

_TYPES = {"row": "int64", "score": "float64", "readable": "bool"} | dict.fromkeys(OFFSET_COLUMNS, "Int64")


def extract_table(
    source: Any,
    *,
    model: str | PathLike[str] | ExtractionPipeline | None = None,
    text_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The table that `extract_file` writes to CSV or Excel, with one row for each aspect and opinion.

    Args:
        source: The path of a file of reviews, a DataFrame of them, or a sequence of texts.
        model: A folder, a Hub id or a pipeline. The default is the bundled model.
        options: `task`, and those of the pipeline, such as `threshold`, `aspects` and `device`.
    """
    if isinstance(source, str | PathLike):
        table = TableFile(Path(source), format, text_column, encoding, sheet)
        found = survey(table)
        columns, text_column, reviews = list(found.types), found.text_column, list(valid_reviews(table))
    elif isinstance(source, pd.DataFrame):
        if not source.columns.is_unique:
            raise ValueError("The DataFrame has two columns of one name. Give each its own name.")
        columns, records = list(source.columns), source.astype(object).where(source.notna(), None).to_dict("records")
        text_column, _ = with_text_column("The DataFrame", (Row("", cells) for cells in records), text_column, Notes())
        reviews = list(map(Review, records, checked_texts(cells[text_column] for cells in records)))
    else:
        columns, text_column, reviews = [], "text", [Review({}, text) for text in checked_texts(source)]
    header, rows = flat_table(
        with_extractions(reviews, as_pipeline(model, **options).extractions), columns, text_column
    )
    return pd.DataFrame(rows, columns=header).astype(_TYPES)
