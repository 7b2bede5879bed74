"""`results.json`, the one home of accuracy figures, and the documents' tables that are made from it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from filelock import FileLock
from ruamel.yaml import YAML

Result = dict[str, Any]

TABLES: dict[str, Any] = YAML(typ="safe").load(Path(__file__).with_name("tables.yaml"))
_HEADINGS = {
    "precision": "P",
    "recall": "R",
    "f1": "F1",
    "string_f1": "F1 by strings",
    "no_domain_f1": "F1 without `domain=`",
    "torch_f1": "F1 in PyTorch",
    "ea_eo": "EA&EO",
    "ia_eo": "IA&EO",
    "ea_io": "EA&IO",
    "ia_io": "IA&IO",
    "ate_f1": "ATE F1",
    "towe_f1": "TOWE F1",
    "atsa_accuracy": "ATSA accuracy",
}
_RATES = (
    *_HEADINGS,
    *("aste_f1", "with_category", "opinion_free_with_tuple", "complaints_found", "others_flagged", "f1_with_phrases"),
)
_MARKED_TABLE = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end table -->)", re.DOTALL)


def as_result(scores: dict[str, Any]) -> Result:
    """The rates among `scores`, in percent."""
    rates = {name: scores[name] for name in _RATES if name in scores}
    rates |= {name: subset["f1"] for name, subset in scores.get("subsets", {}).items()}
    return {name: round(100 * float(rate), 2) for name, rate in rates.items()}


def read_results(root: Path) -> list[Result]:
    path = root / "benchmarks" / "results.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else []


def record_results(root: Path, new: list[Result], replacing: str | None = None) -> None:
    """Add to `results.json`, less the rows of the recipe `replacing`, and remake the tables. Safe across processes."""
    path = root / "benchmarks" / "results.json"
    with FileLock(path.with_suffix(".lock")):
        results = [result for result in read_results(root) if result["recipe"] != replacing] + new
        partial = path.with_suffix(".partial")
        partial.write_text("[\n" + ",\n".join(map(json.dumps, results)) + "\n]\n", encoding="utf-8")
        partial.replace(path)
        for document, text in documents_with_tables(root, results):
            if text != document.read_text(encoding="utf-8"):
                document.write_text(text, encoding="utf-8")


def documents_with_tables(root: Path, results: list[Result]) -> Iterator[tuple[Path, str]]:
    """Each document, and its text with the marked tables up to date."""
    for document in [*root.glob("README.md"), *root.glob("docs/*.md")]:
        text = document.read_text(encoding="utf-8")
        yield document, _MARKED_TABLE.sub(lambda match: match[1] + render(match[2], results) + match[3], text)


def render(name: str, results: list[Result]) -> str:
    special = {
        "headlines": _headline_rows,
        "learning-curve": _curve_rows,
        "zero-shot": _zero_shot_rows,
        "forgetting": _forgetting_rows,
    }
    table = TABLES.get(name, {})
    header, *rows = (
        special[name](results) if name in special else (_listed_rows if "rows" in table else _rows)(table, results)
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _figure(results: list[Result], recipe: str, dataset: str, name: str = "f1", *, extra_data: bool = False) -> str:
    runs = [run[name] for run in _runs(results, recipe, dataset, extra_data=extra_data) if name in run]
    return _cell(runs, None) if runs else ""


def _headline_rows(results: list[Result]) -> list[list[str]]:
    """F1 per data set: the paper's, that of our recipe for the paper's model, `best`'s and the bundled model's."""
    return [["Data set", "The paper", "Its model, trained here", "`best`, with extra data", "Bundled"]] + [
        [
            *(dataset, str(table["published"][dataset]["f1"]), _figure(results, table["recipes"][0], dataset)),
            *(_figure(results, recipe, dataset, extra_data=True) for recipe in ("best", "bundled")),
        ]
        for table in (TABLES["iacos"], TABLES["agf"])
        for dataset in table["datasets"]
    ]


def _listed_rows(table: dict[str, Any], results: list[Result]) -> list[list[str]]:
    """Each row has a title, a data set, and for each column the name of one of the bundled model's figures."""
    return [table["header"]] + [
        [title, *(_figure(results, "bundled", dataset, name, extra_data=True) for name in names)]
        for title, dataset, *names in table["rows"]
    ]


def _zero_shot_rows(results: list[Result]) -> list[list[str]]:
    return [["Model", "F1", "Reviews a second"]] + [
        [f"`{run['encoder']}`", f"{run['f1']:.2f}", str(run["texts_per_second"])]
        for run in _runs(results, "zero-shot", "fabsa-100", extra_data=False)
    ]


def _forgetting_rows(results: list[Result]) -> list[list[str]]:
    return [["Fine-tuning", "Plain praises found, of 10", "Restaurant-ACOS triplet F1"]] + [
        [run["when"].capitalize(), str(run["praises"]), f"{run['f1']:.2f}"]
        for run in _runs(results, "forgetting", "acos-restaurant", extra_data=False)
    ]


def _curve_rows(results: list[Result]) -> list[list[str]]:
    table = TABLES["learning-curve"]

    def cell(size: int, start: str) -> str:
        runs = [run for run in results if (run.get("sentences"), run["encoder"]) == (size, start)]
        minutes = mean([run["minutes"] for run in runs] or [0])
        return f"{_cell([run['f1'] for run in runs], None)}, in {minutes:.1f} min" if runs else ""

    starts = dict.fromkeys([*table["starts"], *(run["encoder"] for run in results if "sentences" in run)])
    return [["Start", *(f"{size:,} sentences" for size in table["sizes"])]] + [
        [f"`{start}`", *(cell(size, start) for size in table["sizes"])] for start in starts
    ]


def _runs(results: list[Result], recipe: str, dataset: str, *, extra_data: bool) -> list[Result]:
    wanted = (recipe, dataset, extra_data)
    return [run for run in results if (run["recipe"], run["dataset"], bool(run["extra_data"])) == wanted]


def _rows(table: dict[str, Any], results: list[Result]) -> list[list[str]]:
    rows = [["Data set", "Recipe", *(_HEADINGS[column] for column in table["columns"]), "Seeds", "Minutes"]]
    for dataset in table["datasets"]:
        for recipe in table["recipes"]:
            runs = _runs(results, recipe, dataset, extra_data=table.get("extra_data", recipe == "bundled"))
            paper = table["published"].get(f"{recipe} {dataset}") or table["published"].get(dataset, {})
            # Runs on different word vectors are different experiments.
            for encoder in dict.fromkeys(run["encoder"] for run in runs):
                same = [run for run in runs if run["encoder"] == encoder]
                label = f"`{recipe}`" + (f" on {encoder}" if "--vectors" in same[0]["command"] else "")
                cells = [
                    _cell([run[column] for run in same if column in run], paper.get(column))
                    for column in table["columns"]
                ]
                rows.append([dataset, label, *cells, str(len(same)), f"{mean(run['minutes'] for run in same):.0f}"])
    return rows


def _cell(ours: list[float], published: float | None) -> str:
    if not ours:
        return ""
    spread = f" ± {stdev(ours):.1f}" if len(ours) > 1 else ""
    return f"{mean(ours):.2f}{spread}" + ("" if published is None else f" ({published})")
