"""Time SetFit-ABSA on MiniLM-L6. speed.py runs this in SetFit's own environment, with JSON on standard input.

It is trained briefly, so that its first model passes on about as many aspects as a real one would.
"""

import json
import sys
import tempfile
import time

from datasets import Dataset
from setfit import AbsaModel, AbsaTrainer, TrainingArguments

job = json.load(sys.stdin)
model = AbsaModel.from_pretrained(job["encoder"], spacy_model="en_core_web_sm")
with tempfile.TemporaryDirectory() as folder:
    arguments = TrainingArguments(folder, max_steps=10, num_iterations=1, save_strategy="no", report_to="none")
    AbsaTrainer(model, arguments, train_dataset=Dataset.from_list(job["labels"])).train()

model.predict(job["texts"][:20])
started = time.perf_counter()
found = model.predict(job["texts"])
print(json.dumps({"seconds": time.perf_counter() - started, "aspects": found}))
