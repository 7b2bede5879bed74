"""The general model, from which the `best` runs with extra data start: `python -m model_building.general`."""

import logging
from dataclasses import replace

from absa_extract.core.records import Record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.corpora.opinion_free import opinion_free
from absa_extract.data.splits import sentences_without
from absa_extract.training.recipe import load_recipe
from absa_extract.training.run import run_recipe
from absa_extract.training.training_data import TrainingData, credits_of
from model_building import RUNS
from model_building.corpora import ACOS_SETS, OTHER, SCHEME_SETS, TRIPLET_SETS, sample, sentences_of, silence
from model_building.stages import is_finished

# The most sentences that the general model takes from each corpus.
_SIZES = {
    "acos-restaurant": 3000,
    "acos-laptop": 3000,
    "aste-14res": 3000,
    "aste-14lap": 3000,
    "memd-restaurant": 2000,
    "memd-hotel": 3000,
    "memd-clothing": 3000,
    "memd-books": 3000,
    "asqp-phone": 3000,
    "dmaste-home": 2500,
    "dmaste-electronics": 2000,
    "dmaste-fashion": 800,
}
_DOMAINS = {"home": OTHER, "electronics": OTHER, "fashion": "clothing"}


def general_data() -> TrainingData:
    """`best` starts from this model on every benchmark, so it sees no dev or test set, and no beauty text."""
    hidden: list[Record] = CORPORA["dmaste-beauty"].records("train")
    for split in ("validation", "test"):
        hidden += opinion_free(split)
        hidden += [
            record for name in (*SCHEME_SETS, *TRIPLET_SETS, "dmaste-beauty") for record in CORPORA[name].records(split)
        ]
    train = [source.record for source in silence(hidden)]
    for name, most in _SIZES.items():
        sentences = sample(sentences_without(sentences_of(name), hidden), most)
        train += [replace(record, domain=_DOMAINS.get(record.domain or "", record.domain)) for record in sentences]
    dev = [record for name in ACOS_SETS for record in CORPORA[name].records("validation")]
    return TrainingData(train, dev, credits_of(list(_SIZES)))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("absa_extract").setLevel(logging.INFO)
    if not is_finished("general"):
        run_recipe(load_recipe("general"), general_data(), RUNS / "general", overwrite=True)
