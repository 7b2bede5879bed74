"""Write corpora as a Parquet data set that stock `datasets.load_dataset` reads."""

import argparse
import hashlib
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import DatasetCard, DatasetCardData

from absa_extract.data.corpora.builders import load_dataset
from absa_extract.data.corpora.catalogue import CORPORA


def export_family(family: str, folder: Path) -> None:
    """Write each corpus `<family>-<name>` as the configuration `<name>` of the data set in `folder`."""
    names = [name for name in CORPORA if name.startswith(f"{family}-")]
    source = CORPORA[names[0]].family
    title = f"# {family.upper()}"
    readme = folder / "README.md"
    if readme.exists() and title not in readme.read_text(encoding="utf-8").splitlines():
        raise ValueError(f"{readme} belongs to something else and would be replaced. Choose another folder.")

    configs = []
    for name in names:
        config, digest, files = name.removeprefix(f"{family}-"), hashlib.sha256(), []
        for split, rows in load_dataset(name).items():
            path = f"{config}/{split}.parquet"
            rows.to_parquet(folder / path)
            digest.update((folder / path).read_bytes())
            files.append({"split": str(split), "path": path})
        # The cache of `datasets` notices changed files only if the description changes, so it holds their digest.
        configs.append({"config_name": config, "description": digest.hexdigest(), "data_files": files})
    header = DatasetCardData(language="en", configs=configs).to_yaml()
    credit = f"Labelled by {source.credit}. Source and terms: <https://github.com/{source.repository}>."
    DatasetCard(f"---\n{header}\n---\n\n{title}\n\n{credit}\n").save(readme)


def export_script(family: str, argv: Sequence[str] | None = None) -> None:
    """The command line of the scripts in `dataset_scripts/`."""
    parser = argparse.ArgumentParser(description=f"Write the {family.upper()} corpora as a Parquet data set.")
    parser.add_argument("folder", type=Path)
    try:
        export_family(family, parser.parse_args(argv).folder)
    except (ValueError, OSError) as error:
        parser.exit(1, f"error: {error}\n")
