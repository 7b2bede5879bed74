"""Made-up results whose counts are known, as `extract` would write them."""

import json
import random


def row(*tuples, **columns):
    """Each tuple is an aspect, an opinion and a sentiment, and may add a category."""
    text, annotations = "", []
    for aspect, opinion, sentiment, *category in tuples:
        spans = {}
        for role, before, string in (("aspect", "The ", aspect), ("opinion", " is ", opinion)):
            text += before
            spans[role] = string and {"text": string, "start": len(text), "end": len(text) + len(string)}
            text += string or "thing"
        text += ". "
        annotations.append(spans | {"category": (category or [None])[0], "sentiment": sentiment, "score": 0.9})
    return {**columns, "text": text, "annotations": annotations}


def stated_fact(text, evidence, category=None):
    """A complaint with neither an aspect nor an opinion."""
    span = {"text": evidence, "start": text.index(evidence), "end": text.index(evidence) + len(evidence)}
    quad = {"aspect": None, "category": category, "opinion": None, "sentiment": "negative", "score": 0.8}
    return {"text": text, "annotations": [quad | {"evidence": span}]}


def random_rows(count, seed=0):
    generator = random.Random(seed)
    aspects = {"battery": "POWER", "Batteries": "POWER", "screen": "DISPLAY", "strap": None, None: "OVERALL"}
    opinions = {"awful": "negative", "weak": "negative", "great": "positive", "okay": "neutral", None: "negative"}

    def one_tuple():
        aspect, opinion = generator.choice([*aspects]), generator.choice([*opinions])
        return aspect, opinion, opinions[opinion], aspects[aspect]

    return [
        row(
            *dict.fromkeys(one_tuple() for _ in range(generator.randint(0, 3))),
            product=generator.choice(["Alpha", "Beta", "007"]),
            created=f"2026-{generator.randint(1, 6):02}-15",
        )
        for _ in range(count)
    ]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path
