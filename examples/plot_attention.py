"""Draw AGF's Sequence Labeling Attention, as in the paper's Figure 3. Needs matplotlib."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure
from transformers import AutoTokenizer

from absa_extract import AgfModel

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("models", nargs="+", help="AGF model folders; each is a row")
parser.add_argument("--text", default="The crust is really crisp and the waiter was rude.")
parser.add_argument("--aspect", default="crust")
parser.add_argument("--output", default="attention.png")
args = parser.parse_args()

rows = [
    AgfModel.from_pretrained(folder).attention(AutoTokenizer.from_pretrained(folder), args.text, args.aspect)
    for folder in args.models
]
words = [word for word, _ in rows[0]]

figure = Figure(figsize=(1.5 + 0.65 * len(words), 0.6 + 0.5 * len(rows)), layout="constrained")
axes = figure.subplots()
axes.imshow([[weight for _, weight in row] for row in rows], cmap="Blues", vmin=0, vmax=1, aspect="auto")
axes.set_xticks(range(len(words)), words, parse_math=False)
axes.set_yticks(range(len(rows)), [Path(folder).name for folder in args.models], parse_math=False)
axes.tick_params(length=0)
for y, row in enumerate(rows):
    for x, (_, weight) in enumerate(row):
        axes.text(x, y, f"{weight:.2f}", ha="center", va="center", color="white" if weight > 0.6 else "black")
figure.savefig(args.output, dpi=110)
