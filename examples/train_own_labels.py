"""Train iACOS on a JSON Lines file and use it: python train_own_labels.py OUTPUT [ENCODER]."""

import json
import sys
from pathlib import Path

from transformers import AutoTokenizer, pipeline

from absa_extract import AbsaTrainer, IacosModel, training_arguments

output = sys.argv[1]
encoder = sys.argv[2] if len(sys.argv) > 2 else "sentence-transformers/all-MiniLM-L6-v2"

with Path(__file__).with_name("labels.jsonl").open(encoding="utf-8") as file:
    rows = [json.loads(line) for line in file]
categories = sorted({quad["category"] for row in rows for quad in row["annotations"]})

# Eleven sentences only show the steps. A useful model needs hundreds, and a dev set.
trainer = AbsaTrainer(
    IacosModel.from_encoder(encoder, categories=categories),
    training_arguments(output, with_dev=False, num_train_epochs=60, save_strategy="no", logging_strategy="no"),
    processing_class=AutoTokenizer.from_pretrained(encoder),
    train_dataset=rows,
)
trainer.train()
trainer.save_model()

print(pipeline("acos-extraction", model=output)("The strap is grippy."))
