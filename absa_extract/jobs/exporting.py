"""Give a saved model the fast CPU path."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from absa_extract.core.records import Record
from absa_extract.data.reviews import valid_reviews
from absa_extract.data.tables.files import TableFile
from absa_extract.jobs.loading import load_model

SAMPLE_REVIEWS = Path(__file__).with_name("sample_reviews.txt")
_MOST_REVIEWS = 500


def sample_records(table: TableFile | None = None) -> list[Record]:
    """Unlabelled texts to check an export on: the first reviews of `table`, or else the package's English sample."""
    table = table or TableFile(SAMPLE_REVIEWS)
    texts = (review.text for review in valid_reviews(table) if review.text.strip())
    if not (records := list(map(Record, islice(texts, _MOST_REVIEWS)))):
        raise ValueError(f"{table.path} has no reviews.")
    return records


def export_model(folder: Path, records: Sequence[Record], precision: str = "auto") -> list[dict[str, Any]]:
    """Write the model's graphs into its folder. The arguments and the result are those of `fit_fast_path`."""
    from absa_extract.backends.fitting import fit_fast_path  # The ONNX exporter is slow to import.

    model, tokenizer = load_model(folder)
    attempts = fit_fast_path(model, tokenizer, records, precision)
    assert model.fast_path is not None
    model.fast_path.save(folder)
    return attempts


def describe_export(folder: Path, attempts: Sequence[Mapping[str, Any]]) -> str:
    """One line for each precision that `export_model` tried, and one for the precision that it kept."""
    return "\n".join([*map(_describe_attempt, attempts), f"{folder} now runs in {attempts[-1]['precision']} on a CPU."])


def _describe_attempt(attempt: Mapping[str, Any]) -> str:
    line = f"{attempt['precision']}, on {attempt['texts']} texts: "
    line += f"F1 {100 * attempt['agreement']:.2f} against PyTorch's tuples"
    if "f1" not in attempt:
        return f"{line}. For the change in F1 against labels, pass --gold."
    before, after = 100 * attempt["torch_f1"], 100 * attempt["f1"]
    return f"{line}; F1 against the labels {before:.2f} -> {after:.2f} ({after - before:+.2f})."
