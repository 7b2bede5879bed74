"""File the same 100 FABSA reviews with `categories=` and with a zero-shot classifier. Use an idle machine."""

import argparse
import random
from pathlib import Path
from typing import Any

from feedback_scores import FABSA_PHRASES, category_f1, filed
from results import as_result, record_results
from timing import seconds
from transformers import pipeline

from absa_extract.data.corpora.fabsa import fabsa_reviews

_PEER = "facebook/bart-large-mnli"
_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
build: Any = pipeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the checkout to record into")
    reviews, names = random.Random(0).sample(fabsa_reviews("test"), 100), list(FABSA_PHRASES)
    texts, gold = [review.text for review in reviews], [review.categories for review in reviews]

    extract, found = build("acos-extraction", device="cpu"), []
    extract("Warming up.", categories=names)
    our_seconds = seconds(lambda: found.extend(filed(extract, texts, names)))
    classify, answers = build("zero-shot-classification", _PEER, device="cpu", dtype="bfloat16"), []
    peer_seconds = seconds(lambda: answers.extend(classify(texts, names, multi_label=True, batch_size=len(names))))

    def above(threshold: float) -> list[set[str]]:
        pairs = (zip(answer["labels"], answer["scores"], strict=True) for answer in answers)
        return [{name for name, score in scored if score > threshold} for scored in pairs]

    # The peer gets the threshold that suits these very texts best, which flatters it.
    peer_f1 = max(category_f1(above(threshold), gold) for threshold in _THRESHOLDS)
    rows = [
        {"dataset": "fabsa-100", "recipe": "zero-shot", "encoder": name, "extra_data": [], "seed": 0, "string_f1": None}
        | as_result({"f1": f1})
        | {"texts_per_second": round(len(texts) / spent, 1), "minutes": 0, "command": "python benchmarks/zero_shot.py"}
        for name, f1, spent in (("bundled", category_f1(found, gold), our_seconds), (_PEER, peer_f1, peer_seconds))
    ]
    print(*rows, sep="\n")
    record_results(parser.parse_args().root, rows, replacing="zero-shot")


if __name__ == "__main__":
    main()
