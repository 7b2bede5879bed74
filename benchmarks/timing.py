"""What the speed benchmarks share: texts, the clock, and the baselines."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import torch

from absa_extract.core.records import Record
from absa_extract.core.sentences import split_record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.reviews import valid_reviews
from absa_extract.data.splits import fingerprint
from absa_extract.data.tables.files import TableFile

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Run from a small process, since a child inherits its parent's peak.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_SHORT = range(20, 150)  # characters


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The quickest of `repeats` runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def distinct_reviews(files: Sequence[Path]) -> list[str]:
    """The files' reviews in turn, so that any first few mix all of them."""
    columns = [[review.text for review in valid_reviews(TableFile(path))] for path in files]
    return list(dict.fromkeys(text for row in zip(*columns, strict=False) for text in row))


def sentences_of(reviews: Sequence[str]) -> list[str]:
    return list({fingerprint(part.text): part.text for text in reviews for part in split_record(Record(text))}.values())


def short_sentences(reviews: Sequence[str]) -> list[str]:
    return [text for text in sentences_of(reviews) if len(text) in _SHORT]


def numbered(sentences: Sequence[str]) -> Iterator[str]:
    """Endless distinct sentences."""
    return (f"{lap} {text}" if lap else text for lap in count() for text in sentences)


def sorted_batches(tokenizer: Any, sentences: Sequence[str]) -> list[dict[str, torch.Tensor]]:
    rows = sorted(tokenizer(list(sentences), truncation=True, max_length=128)["input_ids"], key=len)
    return [
        dict(tokenizer.pad({"input_ids": rows[first : first + 32]}, return_tensors="pt"))
        for first in range(0, len(rows), 32)
    ]


def bare_encoder_seconds(encoder: Any, batches: Sequence[dict[str, torch.Tensor]]) -> float:
    with torch.inference_mode():
        encoder(**batches[0])
        return seconds(lambda: [encoder(**batch) and None for batch in batches])


def setfit_seconds(python: Path, texts: Sequence[str]) -> float:
    records = CORPORA["asmote-15res"].records("train")[:64]
    labels = [
        {"text": record.text, "span": label.aspect.text, "label": label.sentiment, "ordinal": 0}
        for record in records
        for label in record.annotations
        if label.aspect
    ]
    job = json.dumps({"encoder": ENCODER, "labels": labels, "texts": list(texts)})
    script = Path(__file__).with_name("setfit_peer.py")
    result = subprocess.run([python, script], input=job, stdout=subprocess.PIPE, text=True, check=True)
    return float(json.loads(result.stdout.splitlines()[-1])["seconds"])


def process(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak memory, in GB, of Python with these arguments."""
    started = time.perf_counter()
    words = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    peak = int(subprocess.run(words, capture_output=True, check=True).stdout.split()[-1])
    return time.perf_counter() - started, peak / (1e9 if sys.platform == "darwin" else 1e6)
