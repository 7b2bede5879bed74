import logging
import os
import shutil
import threading

# Before the libraries read it: no test may reach a model hub.
os.environ["HF_HUB_OFFLINE"] = "1"

import datasets
import loopback_hub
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


@pytest.fixture(autouse=True)
def whole_log(caplog):
    caplog.set_level(logging.INFO, "absa_extract")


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
def vector_folder(encoder, tmp_path_factory):
    """The same with the vector head. It takes `categories=`, though it has not learnt what names mean."""
    folder = tmp_path_factory.mktemp("vector")
    model = tiny.iacos(encoder, pair_head="vector", multi_task=False)
    trainer = tiny.trainer_for(model, encoder, folder, rows=tiny.ROWS + tiny.FACT_ROWS)
    trainer.train()
    model.config.reads_names = True
    model.pair_head.parts.weight.data[model.pair_head.part_index[-1]] = 0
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
def exported_iacos(iacos_folder, tmp_path_factory):
    folder = shutil.copytree(iacos_folder, tmp_path_factory.mktemp("exported") / "model")
    assert main(["export", str(folder), "--gold", str(tiny.LABELS)]) == 0
    return str(folder)


@pytest.fixture(scope="session")
def hub():
    with loopback_hub.Hub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def with_hub(hub, tmp_path_factory):
    """Run Python with an empty cache and the loopback hub, which the client reads only as it is imported."""

    def run(*arguments, cwd):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": hub.url, "HF_TOKEN": loopback_hub.TOKEN, "NO_PROXY": "127.0.0.1"}
        environment |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        return tiny.python(*arguments, cwd=cwd, env=environment | {"HF_HOME": str(tmp_path_factory.mktemp("cache"))})

    return run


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
    """Run the command line. Gives its standard output or, with `fails=True`, its one error message.

    `fails` can also be another exit status to expect.
    """

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, error = capsys.readouterr()
        assert status == int(fails), error
        if fails is True:
            assert error.count("absa-extract: error:") == 1
            assert "Traceback" not in error
        return error if fails is True else out

    return run
