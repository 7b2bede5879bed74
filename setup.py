import re
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent

setup(
    name="absa-extract",
    version=re.findall(r'__version__ = "(.+)"', (ROOT / "absa_extract/__init__.py").read_text(encoding="utf-8"))[0],
    description="Aspect, category, opinion and sentiment tuples from reviews, as Hugging Face pipelines",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["absa_extract*"]),
    package_data={
        "absa_extract": ["py.typed", "pretrained/*"],
        "absa_extract.data": ["*.tsv"],
        "absa_extract.training": ["*.jinja", "recipes/*.yaml"],
    },
    include_package_data=False,
    entry_points={"console_scripts": ["absa-extract = absa_extract.apps.cli:main"]},
    install_requires=[
        "accelerate>=1.16,<2",
        "datasets>=5.2,<6",
        "evaluate>=0.4.6,<1",
        "huggingface-hub>=2.9,<3",
        "jinja2>=3.1",
        "numpy>=2",
        "pooch>=1.8",
        "regex>=2024.4",
        "ruamel.yaml>=0.18",
        "safetensors>=0.5",
        "tokenizers>=0.23",
        "torch>=2.13,<3",
        "tqdm>=4.66",
        "transformers>=5.27,<6",
    ],
    extras_require={
        "plot": ["matplotlib>=3.8"],
        "dev": [
            "build",
            "hypothesis",
            "import-linter",
            "matplotlib",
            "mypy",
            "pytest",
            "ruff",
            "setuptools>=77",
            "types-regex",
            "types-tqdm",
        ],
    },
)
