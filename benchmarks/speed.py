"""Time every interface beside its baselines, as ratios within one run. Use an idle machine."""

import argparse
import csv
import tempfile
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import timing
from matplotlib.figure import Figure
from results import read_results
from timing import process, seconds
from training_speed import agf_pipelines, training_step_ratio
from transformers import pipeline

from absa_extract.backends import onnx_runtime

ROOT = Path(__file__).parents[1]
build: Any = pipeline


def show(what: str, figure: str) -> None:
    print(f"{what:64}{figure}", flush=True)


def share_outside_runtime(extract: Any, texts: Sequence[str]) -> float:
    """The share of the workers' wall time in which ONNX Runtime does not compute, waits for Python's lock included."""
    inside, run = [], onnx_runtime._Session.run

    def timed(session: Any, inputs: Any) -> Any:
        started = time.thread_time()
        outputs = run(session, inputs)
        inside.append(time.thread_time() - started)
        return outputs

    onnx_runtime._Session.run = timed  # type: ignore[method-assign, assignment]
    try:
        wall = seconds(lambda: extract(texts))
        return 1 - sum(inside) / wall / extract.extractor.backend.workers
    finally:
        onnx_runtime._Session.run = run  # type: ignore[method-assign]


def time_pipeline(name: str, texts: Sequence[str], usual: int, setfit: Path | None) -> dict[str, float]:
    """Returns sentences per second. The baselines get the sentences ready cut, and SetFit a quarter of them."""
    extract, reference = (build("acos-extraction", device="cpu", backend=name) for name in ("onnx", "torch"))
    small, large = texts[:usual], texts[: 10 * usual]
    sentences, n_large = timing.sentences_of(small), len(timing.sentences_of(large))
    batches = timing.sorted_batches(extract.tokenizer, sentences)
    rates = {"bare encoder": len(sentences) / timing.bare_encoder_seconds(extract.model.encoder, batches)}
    if setfit:
        rates["SetFit-ABSA"] = len(sentences[::4]) / timing.setfit_seconds(setfit, sentences[::4])
    baselines = dict(rates)
    show(f"{name}: baselines, sentences per second", ", ".join(f"{what} {rate:.0f}" for what, rate in rates.items()))

    extract(texts[-20:])
    for interface, count, job in (
        (f"list of {len(small):,}", len(sentences), lambda: extract(small)),
        (f"list of {len(large):,}", n_large, lambda: extract(large)),
        (f"generator of {len(large):,}", n_large, lambda: sum(1 for _ in extract(iter(large)))),
        ("one call per text", len(sentences), lambda: [extract(text) for text in small]),
        ('backend="torch"', len(sentences), lambda: reference(small)),
    ):
        rates[interface] = rate = count / seconds(job)
        show(
            f"{name}: {interface}",
            ", ".join([f"{rate:.0f}/s", *(f"{rate / base:.1f}× {what}" for what, base in baselines.items())]),
        )
    show(f"{name}: time outside the runtime", f"{share_outside_runtime(extract, large):.0%}")
    return rates | {"list": rates[f"list of {len(large):,}"]}


def time_one_sentence(sentences: Sequence[str]) -> None:
    extract = build("acos-extraction", device="cpu")
    bare = median(
        timing.bare_encoder_seconds(extract.model.encoder, timing.sorted_batches(extract.tokenizer, [text]))
        for text in sentences
    )
    ours = median(seconds(lambda one=text: extract(one)) for text in sentences)  # type: ignore[misc]
    show("One sentence, warm, against the eager forward pass", f"{bare / ours:.1f}× ({1000 * ours:.2f} ms)")
    first = "import absa_extract; from transformers import pipeline; pipeline('acos-extraction')('Good tea.')"
    ours, bare = (
        min(process("-c", code)[0] for _ in range(3)) for code in (first, "from transformers import pipeline")
    )
    show("Start to first result, against importing `pipeline`", f"{ours / bare:.2f}× ({ours:.1f} s)")


def time_commands(name: str, texts: Sequence[str], sizes: Sequence[int], list_rate: float, folder: Path) -> None:
    """Whole processes, start-up included. `list_rate` is the pipeline's, in texts per second."""
    for size in sizes:
        with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
            rows = enumerate(islice(timing.numbered(texts), size))
            csv.writer(file).writerows(
                [("product", "day", "review"), *((f"P{n % 12}", f"2026-{n % 11 + 1:02}-01", text) for n, text in rows)]
            )
        spent, peak = process(
            "-m", "absa_extract", "extract", folder / "in.csv", "-o", folder / "out.parquet", "--overwrite"
        )
        show(
            f"{name}: `extract` on {size:,} rows",
            f"{size / spent / list_rate:.2f}× the list, {spent:.0f} s, {peak:.2f} GB",
        )
        options = ["--by", "product", "--date", "day", "-o", folder / "report.html"]
        reporting, _ = process("-m", "absa_extract", "report", folder / "out.parquet", *options)
        megabytes = (folder / "report.html").stat().st_size / 1e6
        show(
            f"{name}: `report` on {size:,} rows",
            f"{reporting / spent:.3f}× its extraction, {reporting:.1f} s, {megabytes:.1f} MB",
        )


def draw_f1_against_speed(rates: dict[str, float], best: Path, sentences: Sequence[str]) -> None:
    runs = {
        run["recipe"]: run for run in read_results(ROOT) if run["dataset"] == "acos-restaurant" and run["extra_data"]
    }
    large = build("acos-extraction", model=str(best), device="cpu", precision="bfloat16")
    points = {
        "best (RoBERTa-base, bf16)": (len(sentences) / seconds(lambda: large(sentences)), runs["best"]["f1"]),
        "bundled, PyTorch": (rates['backend="torch"'], runs["bundled"]["torch_f1"]),
        "bundled": (rates["list"], runs["bundled"]["f1"]),
    }
    show("`best` in bf16, sentences per second", f"{next(iter(points.values()))[0]:.0f}")
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        axes.plot(*point, "o", color="#0069a8")
        axes.annotate(name, point, (0, 7), textcoords="offset points", ha="center")
    axes.axhline(55.15, color="grey", linestyle=":", label="the iACOS paper's F1")
    if "SetFit-ABSA" in rates:
        axes.axvline(
            rates["SetFit-ABSA"], color="#c75300", linestyle="--", label="SetFit-ABSA's speed (it gives no quadruples)"
        )
    axes.set(
        xscale="log", xlim=(20, 5000), ylim=(50, 66), xlabel="Sentences per second", ylabel="Restaurant-ACOS test F1"
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="lower right")
    figure.savefig(ROOT / "docs" / "speed.png", dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reviews", type=Path, nargs="+", help="tables of raw reviews")
    parser.add_argument("--setfit", type=Path, help="the Python of an environment that has SetFit")
    parser.add_argument("--best", type=Path, help="a `best` model of acos-restaurant, to draw docs/speed.png")
    parser.add_argument(
        "--rows", type=int, nargs="*", default=[100_000, 200_000, 1_000_000], help="of the command's files"
    )
    args = parser.parse_args()
    reviews = timing.distinct_reviews(args.reviews)
    sentences = timing.short_sentences(reviews)

    rates = time_pipeline("Sentences", sentences, 2000, args.setfit)
    whole = time_pipeline("Reviews", reviews, 150, args.setfit)
    time_one_sentence(sentences[:200])
    show("Training step, against the encoder's own", f"{training_step_ratio():.2f}×")
    if args.best:
        draw_f1_against_speed(rates, args.best, sentences[:500])
    with tempfile.TemporaryDirectory() as name:
        for backend, extract in agf_pipelines(Path(name)).items():
            rate = 500 / seconds(lambda own=extract: own(sentences[:500]))  # type: ignore[misc]
            show(f"AGF-t on MiniLM-L6, {backend}", f"{rate:.0f}/s, {rate / rates['bare encoder']:.2f}× bare encoder")
        per_review = len(timing.sentences_of(reviews)) / len(reviews)
        time_commands("Reviews", reviews, [len(reviews)], whole["list"] / per_review, Path(name))
        time_commands("Sentences", sentences, args.rows, rates["list"], Path(name))


if __name__ == "__main__":
    main()
