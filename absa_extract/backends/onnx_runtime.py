"""Run a model's exported graphs in ONNX Runtime."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from absa_extract.backends.devices import usable_threads
from absa_extract.core.inference import Arrays
from absa_extract.models.fast_path import FastPath

# Read when ONNX Runtime starts. Its builds report to their maker unless told not to.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.putenv("ORT_DISABLE_TELEMETRY", "1")  # `datasets.map` leaves os.environ a copy that the process does not see

import onnxruntime

_PIECES_PER_RUN = 512  # with more, a layer's values fall out of the core's cache
_MOST_WORKERS = 8  # with more, they wait for Python; processes go further


def quantized(weight: np.ndarray, halvings: str) -> dict[str, np.ndarray]:
    """A linear layer's weight `(n_out, n_in)` as int8 `(n_in, n_out)`, with one scale for each output.

    Args:
        halvings: For each input in turn, a digit: how often it is halved first. Missing digits are 0.
    """
    factors = 2 ** np.array(list(halvings.ljust(weight.shape[1], "0")), dtype=np.float32)
    weight = weight * factors
    scale = np.abs(weight).max(axis=1).clip(min=1e-12) / np.float32(127)
    codes = np.ascontiguousarray(np.rint(weight / scale[:, None]).astype(np.int8).T)
    return {"int8_weight": codes, "weight_scale": scale, "input_scale": 1 / factors}


class OnnxBackend:
    """Each run has one thread and texts of one length.

    So no time goes to padding, and a text's arithmetic is the same in any batch: in int8, even the last bit of
    a padded softmax could round a value the other way.
    """

    batch_pieces = 4096

    def __init__(self, model: Any, fast_path: FastPath) -> None:
        self.model = model
        self.fast_path = fast_path
        self._parameters = list(model.parameters())
        self._versions = self._current_versions()
        state = {name: weights.numpy() for name, weights in model.state_dict().items()}
        for name, halvings in fast_path.manifest["int8"].items():
            state |= {f"{name}.{part}": own for part, own in quantized(state[f"{name}.weight"], halvings).items()}
        self._sessions = {
            step: _Session(graph, {name: state[name] for name in fast_path.manifest["weights"][step]})
            for step, graph in fast_path.graphs.items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.fast_path)

    @property
    def workers(self) -> int:
        return min(usable_threads(), _MOST_WORKERS)

    def is_current(self) -> bool:
        """Whether the model still has the weights that the sessions were given."""
        return self.model.fast_path is self.fast_path and self._current_versions() == self._versions

    def tag(self, inputs: Arrays) -> tuple[Any, np.ndarray]:
        outputs = self._sessions["tag"].run_unpadded(inputs)
        return outputs.get("states"), outputs["tag_logits"]

    def classify(self, state: Any, candidates: Arrays) -> Arrays:
        session = self._sessions["classify"]
        return session.run_unpadded(candidates) if state is None else session.run({"states": state, **candidates})

    def _current_versions(self) -> list[int]:
        return [0 if torch.is_inference(own) else own._version for own in self._parameters]


class _Session:
    def __init__(self, graph: bytes, weights: Arrays) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it plans memory anew for every shape
        if not torch.cpu._is_vnni_supported():  # without these instructions, the quick int8 sums overflow
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._weights = [onnxruntime.OrtValue.ortvalue_from_numpy(value) for value in weights.values()]
        options.add_external_initializers(list(weights), self._weights)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = _names(self._session.get_inputs())
        self._outputs = _names(self._session.get_outputs())

    def run(self, inputs: Arrays) -> Arrays:
        outputs = self._session.run(self._outputs, {name: inputs[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))

    def run_unpadded(self, inputs: Arrays) -> Arrays:
        """Run the rows of each length apart. The outputs are by word, and so have one shape for all."""
        lengths = inputs["attention_mask"].sum(axis=1)
        joined: Arrays = {}
        for length in np.unique(lengths).tolist():
            same, most = np.flatnonzero(lengths == length), max(1, _PIECES_PER_RUN // length)
            for first in range(0, len(same), most):
                rows = same[first : first + most]
                own = {name: inputs[name][rows] for name in self._inputs}
                for name, value in self.run(own | {"input_ids": inputs["input_ids"][rows, :length]}).items():
                    if name not in joined:
                        joined[name] = np.empty((len(lengths), *value.shape[1:]), value.dtype)
                    joined[name][rows] = value
        return joined


def _names(values: Iterable[Any]) -> list[str]:
    return [value.name for value in values]
