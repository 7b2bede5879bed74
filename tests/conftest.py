import os

# Before the libraries read it: no test may reach a model hub.
os.environ["HF_HUB_OFFLINE"] = "1"

import datasets
import pytest
import tiny
from hypothesis import settings
from transformers import pipeline, set_seed

from absa_extract import AgfModel
from absa_extract.apps.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_dataset_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets-cache")
    monkeypatch.setattr(datasets.config, "DOWNLOADED_DATASETS_PATH", tmp_path / "downloads")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)


@pytest.fixture
def corpora():
    if not os.environ.get("ABSA_DATA_DIR"):
        pytest.skip("needs the corpora: set ABSA_DATA_DIR")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny.save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def vectors(tmp_path_factory):
    return tiny.save_vectors(tmp_path_factory.mktemp("vectors") / "vectors.txt")


@pytest.fixture(scope="session")
def iacos_folder(encoder, tmp_path_factory):
    """A model that has learnt examples/labels.jsonl by heart."""
    folder = tmp_path_factory.mktemp("iacos")
    domains = {"goods": ["PRODUCT#PRICE", "PRODUCT#QUALITY"], "post": ["SHIPPING#SPEED"]}
    trainer = tiny.trainer_for(tiny.iacos(encoder, domains=domains), encoder, folder)
    trainer.train()
    trainer.save_model()
    return str(folder)


@pytest.fixture(scope="session")
def agf_folder(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("agf")
    set_seed(0)
    trainer = tiny.trainer_for(
        AgfModel.from_encoder(encoder, dropout=0.1), encoder, folder / "run", num_train_epochs=80
    )
    trainer.train()
    trainer.save_model(str(folder / "model"))
    return str(folder / "model")


@pytest.fixture(scope="session")
def quads(iacos_folder):
    return pipeline("acos-extraction", model=iacos_folder)


@pytest.fixture(scope="session")
def triplets(agf_folder):
    return pipeline("asmote-extraction", model=agf_folder)


@pytest.fixture(scope="session")
def bundled():
    return pipeline("acos-extraction")


@pytest.fixture(scope="session")
def bundled_triplets():
    return pipeline("asmote-extraction")


@pytest.fixture(params=["quads", "triplets", "bundled", "bundled_triplets"])
def any_pipeline(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def command(capsys):
    """Run the command line. Gives its standard output or, with `fails=True`, its one error message."""

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, error = capsys.readouterr()
        assert status == int(fails), error
        if fails:
            assert error.count("absa-extract: error:") == 1
            assert "Traceback" not in error
        return error if fails else out

    return run
