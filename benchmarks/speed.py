"""Time extraction through each interface, as ratios to the bare encoder in the same run. Use an idle machine."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import pipeline

from absa_extract.apps import cli
from absa_extract.core.windows import MAX_CHARACTERS


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reviews", type=Path, help="a text file with one raw review per line")
    parser.add_argument("--count", type=int, default=1000, help="distinct reviews to use (default: %(default)s)")
    args = parser.parse_args()
    texts = list(dict.fromkeys(args.reviews.read_text(encoding="utf-8").splitlines()))[: args.count]

    build: Any = pipeline
    quads, triplets = build("acos-extraction", device="cpu"), build("asmote-extraction", device="cpu")
    windows = [window for own in quads.extractor.processor.cutter.cut(texts) for window in own]
    sentences = [
        window.text[window.words[0].start : window.words[-1].end]
        for window in sorted({window.key: window for window in windows}.values(), key=lambda own: own.piece_count)
    ]
    batches = [
        quads.tokenizer(sentences[first : first + 32], padding=True, truncation=True, return_tensors="pt")
        for first in range(0, len(sentences), 32)
    ]

    @torch.inference_mode()
    def bare_encoder() -> None:
        for batch in batches:
            quads.model.encoder(**batch)

    quads(texts[:20])
    baseline = seconds(bare_encoder)
    print(f"{len(texts)} reviews, {len(sentences)} sentences; bare encoder: {len(sentences) / baseline:.0f} per second")
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder) / "reviews.txt", Path(folder) / "out.jsonl"
        source.write_text("\n".join(texts), encoding="utf-8")
        jobs: dict[str, Callable[[], object]] = {
            "list": lambda: quads(texts),
            "generator": lambda: list(quads(iter(texts))),
            "one call per review": lambda: [quads(text) for text in texts],
            "all reviews as one text": lambda: quads("\n\n".join(texts)[:MAX_CHARACTERS]),
            "triplets, list": lambda: triplets(texts),
            "command, without start-up": lambda: cli.main(["extract", str(source), "-o", str(output), "--device=cpu"]),
        }
        for name, job in jobs.items():
            print(f"{name:28}{baseline / seconds(job):.2f}× the bare encoder")


if __name__ == "__main__":
    main()
