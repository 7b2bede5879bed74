"""Fine-tune on a few sentences of DMASTE beauty, from the bundled model and from its plain encoder."""

import argparse
import random
import shutil
import time
from pathlib import Path

from folders import RUNS
from results import TABLES, read_results, record_results
from run import test_scores

from absa_extract import fine_tune
from absa_extract.core.sentences import split_record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.splits import sentences_without

UNSEEN = "dmaste-beauty"  # The bundled model was trained on no review of this kind.


def main() -> None:
    table = TABLES["learning-curve"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=table["sizes"], help="in sentences, dev included")
    parser.add_argument("--starts", nargs="+", default=table["starts"])
    parser.add_argument("--seed", type=int, default=42)
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the checkout to record into")
    args = parser.parse_args()

    sentences = [sentence for record in CORPORA[UNSEEN].records("train") for sentence in split_record(record)]
    sentences = sentences_without(sentences, CORPORA[UNSEEN].records("test"))
    random.Random(args.seed).shuffle(sentences)
    for size in args.sizes:
        for start in args.starts:
            identity = {
                "dataset": UNSEEN,
                "recipe": "fine-tune",
                "encoder": start,
                "seed": args.seed,
                "sentences": size,
            }
            if any(result.items() >= identity.items() for result in read_results(args.root)):
                continue
            folder, started = RUNS / f"curve_{Path(start).name}_{size}", time.monotonic()
            fine_tune(sentences[:size], folder, model=start, seed=args.seed, overwrite=True)
            minutes = round((time.monotonic() - started) / 60, 1)
            scores = test_scores(["--model", str(folder), "--dataset", UNSEEN, "--precision", "bfloat16"])
            extra = {
                "extra_data": ["the bundled model's"] * (start == "bundled"),
                "command": "python benchmarks/learning_curve.py",
            }
            record_results(args.root, [{**identity, **scores, "minutes": minutes, **extra}])
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
