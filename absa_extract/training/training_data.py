"""The splits of one run, from public corpora or from users' own labels."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from absa_extract.core.records import Record
from absa_extract.data.corpora.catalogue import find_corpus
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import describe_all, read_labels, require_sound
from absa_extract.data.splits import split_off_dev, without

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    """`corpora` credits the public sources for the model card. `test` is scored once, after training."""

    train: list[Record]
    dev: list[Record]
    corpora: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    test: list[Record] = field(default_factory=list)
    own_labels: bool = False
    dev_name: str = "dev"

    @classmethod
    def from_corpora(cls, names: Sequence[str]) -> "TrainingData":
        """Join the corpora, leaving every test sentence out of both splits."""
        train, dev, test = (
            [record for name in names for record in find_corpus(name).records(split)]
            for split in ("train", "validation", "test")
        )
        kept = without(train, test)
        logger.info("Left out %d training texts that are also in a test set.", len(train) - len(kept))
        return cls(kept, without(dev, test), credits_of(names))

    @classmethod
    def from_labels(
        cls, train: Any, dev: Any = None, test: Any = None, options: LabelOptions | None = None
    ) -> "TrainingData":
        """Check all sources, in one report. Without `dev`, a tenth of the training texts is split off."""
        given = {"train": train, "dev": dev, "test": test}
        sources = {
            name: read_labels(rows, options, f"the {name} data") for name, rows in given.items() if rows is not None
        }
        logger.info("%s", describe_all(list(sources.values())))
        require_sound(*sources.values())
        held_out = sources["test"].records if "test" in sources else []
        kept = without(sources["train"].records if "train" in sources else [], held_out)
        selecting = without(sources["dev"].records, held_out) if "dev" in sources else split_off_dev(kept)
        return cls(kept, selecting, test=held_out, own_labels=True)


def credits_of(names: Sequence[str]) -> dict[str, dict[str, str]]:
    families = {name: find_corpus(name).family for name in names}
    return {name: {"credit": family.credit, "repository": family.repository} for name, family in families.items()}
