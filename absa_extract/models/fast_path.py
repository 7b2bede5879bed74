"""The exported graphs in a model's folder. They hold no weights, and are valid only for those they were made from."""

import hashlib
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

logger = logging.getLogger(__name__)

STEPS = ("tag", "classify")
MANIFEST = "fast_path.json"
FILES = (*(f"{step}.onnx" for step in STEPS), MANIFEST)
# Settings that change what a graph computes without changing a weight.
_SHAPING = ("categories", "label_categories", "implicit_tokens", "attention_heads", "variant", "attention_input")
_NOT_SHAPING = ("_name_or_path", "transformers_version", "dtype", "architectures")


@dataclass(frozen=True, eq=False)
class FastPath:
    """The ONNX graph of each step, and a manifest with:

    `fingerprint` and `settings`, of the model that was exported; `checksums` and `weights`, of each graph and the
    names of what it needs; and `int8`, the layers that compute in it, each with how its inputs are evened out.
    """

    graphs: dict[str, bytes]
    manifest: dict[str, Any]

    @classmethod
    def of(cls, model: Any, graphs: dict[str, bytes], **manifest: Any) -> "FastPath":
        identity = {"fingerprint": model.fingerprint(), "settings": _settings(model.config)}
        return cls(graphs, identity | {"checksums": _checksums(graphs)} | manifest)

    @classmethod
    def load(cls, name_or_path: str, hub_options: dict[str, Any]) -> "FastPath | None":
        options = hub_options | {
            f"_raise_exceptions_for_{own}": False for own in ("missing_entries", "connection_errors")
        }

        def read(name: str) -> bytes:
            found = cached_file(name_or_path, name, **options)
            return Path(found).read_bytes() if found else b""

        try:
            if not (manifest := read(MANIFEST)):
                return None
            loaded = cls({step: read(f"{step}.onnx") for step in STEPS}, json.loads(manifest))
            if loaded.manifest["checksums"] == _checksums(loaded.graphs) and "settings" in loaded.manifest:
                return loaded
        except (OSError, ValueError, KeyError, TypeError):
            pass
        logger.warning("The exported graphs in %s are damaged, and are not used. Export it again.", name_or_path)
        return None

    def fits(self, model: Any) -> bool:
        """A setting that only one version of transformers has is not compared."""
        then, now = self.manifest["settings"], _settings(model.config)
        same_settings = all(then[name] == now[name] for name in then.keys() & now.keys())
        return same_settings and self.manifest.get("fingerprint") == model.fingerprint()

    def save(self, folder: Path) -> None:
        for step, graph in self.graphs.items():
            (folder / f"{step}.onnx").write_bytes(graph)
        (folder / MANIFEST).write_text(json.dumps(self.manifest, indent=1) + "\n", encoding="utf-8")


def _checksums(graphs: dict[str, bytes]) -> dict[str, str]:
    return {step: hashlib.sha256(graph).hexdigest() for step, graph in graphs.items()}


def _settings(config: Any) -> dict[str, Any]:
    encoder = config.text_config.to_dict() if config.text_config else {}
    own = {name: getattr(config, name) for name in _SHAPING if hasattr(config, name)}
    own |= {f"encoder.{name}": value for name, value in encoder.items() if name not in _NOT_SHAPING}
    return json.loads(json.dumps(own, default=str))
