"""The package as users get it: installed outside the checkout, offline, with an empty cache."""

import os
import shutil
import subprocess
import sys

import pytest
import tiny
from test_docs import BLOCK

# Fails the example on any use of the network and on any file opened for writing.
GUARD = """
import os, sys, tempfile
tempfile.gettempdir()  # probes with a file of its own
def guard(event, args):
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and str(args[0]).startswith(os.environ["HOME"])
    if writes or event in ("socket.connect", "socket.getaddrinfo"):
        print("forbidden:", event, args, file=sys.stderr)
        os._exit(1)
sys.addaudithook(guard)
"""


def call(*words, **options):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(tiny.ROOT / "absa_extract", folder / "absa_extract", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "pyproject.toml", "MANIFEST.in", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(tiny.ROOT / name, folder)
    return folder


def from_wheel(source, tmp_path):
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source)  # by way of an sdist
    return next((tmp_path / "dist").glob("*.whl"))


def from_git(source, tmp_path):
    git = [
        "git",
        "-C",
        source,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "core.compression=0",
    ]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        call(*git, *words)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("requirement", [from_wheel, from_git])
def test_the_readmes_first_example_runs_and_touches_nothing(requirement, source, tmp_path):
    site, home = tmp_path / "site", tmp_path / "home"
    home.mkdir()
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--target", site]
    call(sys.executable, "-m", "pip", *install, requirement(source, tmp_path))

    readme = (tiny.ROOT / "README.md").read_text(encoding="utf-8")
    _, example, shown = next(block for block in BLOCK.findall(readme) if block[0] == "python")
    environment = {"HOME": str(home), "PYTHONPATH": str(site), "PATH": os.defpath}
    where = f"assert absa_extract.__file__.startswith({str(site)!r})"
    result = call(sys.executable, "-c", f"{GUARD}\n{example}\n{where}", cwd=home, env=environment)
    assert (result.stdout, result.stderr) == (shown, "")
    assert not list(home.iterdir())

    def data_files(package):
        return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix != ".pyc"}

    assert data_files(site / "absa_extract") == data_files(source / "absa_extract")
    assert (site / "bin" / "absa-extract").exists()
