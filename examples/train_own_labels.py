"""Fine-tune on a DataFrame of labels and use the result: python train_own_labels.py OUTPUT [MODEL]."""

import sys
from pathlib import Path

import pandas as pd
from transformers import pipeline

import absa_extract

output, *start = sys.argv[1:]
labels = pd.read_csv(Path(__file__).with_name("labels.csv"))

# A dozen sentences only show the steps. A useful model needs fifty or more.
absa_extract.fine_tune(labels, output, model=start[0] if start else None)

print(pipeline("acos-extraction", model=output)("The kettle is noisy."))
