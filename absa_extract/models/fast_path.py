"""The exported graphs in a model's folder. They hold no weights, and are valid only for those they were made from."""

import hashlib
import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

logger = logging.getLogger(__name__)

STEPS = ("tag", "classify")
MANIFEST = "fast_path.json"
FAST_PATH_FILES = (*(f"{step}.onnx" for step in STEPS), MANIFEST)
# Settings that change what a graph computes without changing a weight.
_GRAPH_SETTINGS = ("categories", "label_categories", "implicit_tokens", "attention_heads", "variant", "attention_input")
_IGNORED_ENCODER_SETTINGS = ("_name_or_path", "transformers_version", "dtype", "architectures")


@dataclass(frozen=True, eq=False)
class FastPath:
    """The ONNX graph of each step, and a manifest with these keys:

    - `fingerprint`, `settings`: the weights and the configuration of the model that was exported.
    - `checksums`, `weights`: each graph's SHA-256, and the names of the weights that it has to be given.
    - `int8`: the layers that compute in int8, each with the input shifts that `quantized` takes.
    """

    graphs: dict[str, bytes]
    manifest: dict[str, Any]

    @classmethod
    def of(cls, model: Any, graphs: dict[str, bytes], **manifest: Any) -> "FastPath":
        identity = {"fingerprint": model.fingerprint(), "settings": _settings(model.config)}
        return cls(graphs, identity | {"checksums": _checksums(graphs)} | manifest)

    @classmethod
    def load(cls, name_or_path: str, hub_options: dict[str, Any]) -> "FastPath | None":
        def read(name: str) -> bytes:
            return Path(str(cached_file(name_or_path, name, **hub_options))).read_bytes()

        try:
            manifest = read(MANIFEST)
        except OSError:  # The model has not been exported.
            return None
        with suppress(OSError, ValueError, KeyError, TypeError):
            loaded = cls({step: read(f"{step}.onnx") for step in STEPS}, json.loads(manifest))
            if loaded.manifest["checksums"] == _checksums(loaded.graphs) and "settings" in loaded.manifest:
                return loaded
        logger.warning("The exported graphs in %s are damaged, and are not used. Export it again.", name_or_path)
        return None

    def fits(self, model: Any) -> bool:
        """Whether the graphs were made from this model. Settings that only one side has are not compared."""
        exported, current = self.manifest["settings"], _settings(model.config)
        same_settings = all(exported[name] == current[name] for name in exported.keys() & current.keys())
        return same_settings and self.manifest.get("fingerprint") == model.fingerprint()

    def save(self, folder: Path) -> None:
        for step, graph in self.graphs.items():
            (folder / f"{step}.onnx").write_bytes(graph)
        (folder / MANIFEST).write_text(json.dumps(self.manifest, indent=1) + "\n", encoding="utf-8")


def _checksums(graphs: dict[str, bytes]) -> dict[str, str]:
    return {step: hashlib.sha256(graph).hexdigest() for step, graph in graphs.items()}


def _settings(config: Any) -> dict[str, Any]:
    encoder = config.text_config.to_dict() if config.text_config else {}
    settings = {name: getattr(config, name) for name in _GRAPH_SETTINGS if hasattr(config, name)}
    settings |= {f"encoder.{name}": value for name, value in encoder.items() if name not in _IGNORED_ENCODER_SETTINGS}
    return json.loads(json.dumps(settings, default=str))
