"""Run a model's exported graphs in ONNX Runtime."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from absa_extract.backends.devices import int8_sums_overflow, usable_threads
from absa_extract.backends.private_apis import write_counts
from absa_extract.backends.zero_points import with_weight_zero_points
from absa_extract.core.inference import Arrays
from absa_extract.models.fast_path import FastPath

# ONNX Runtime reads this as it starts, and otherwise sends telemetry. `putenv` is needed as well, because
# `datasets.map` replaces `os.environ` with a copy that the process does not see.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.putenv("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

_PIECES_PER_RUN = 512  # With more, a layer's activations no longer fit in the core's cache.
_MOST_WORKERS = 8  # More threads would only wait for the interpreter's lock.


def quantized(weight: np.ndarray, input_shifts: str) -> dict[str, np.ndarray]:
    """A linear layer's weight `(n_out, n_in)` as int8 `(n_in, n_out)`, with one scale for each output.

    Args:
        input_shifts: One digit for each input. The input is divided by 2 to that power, and its weights are
            multiplied by the same. Missing digits are 0.
    """
    factors = 2 ** np.array(list(input_shifts.ljust(weight.shape[1], "0")), dtype=np.float32)
    weight = weight * factors
    scale = np.abs(weight).max(axis=1).clip(min=1e-12) / np.float32(127)
    codes = np.ascontiguousarray(np.rint(weight / scale[:, None]).astype(np.int8).T)
    return {"int8_weight": codes, "weight_scale": scale, "input_scale": 1 / factors}


class OnnxBackend:
    """Runs the graphs on one thread at a time, and on texts of one length at a time.

    No time then goes to padding, and a text's arithmetic is the same in any batch. That matters in int8, where
    the last bit of a padded softmax could round a value the other way.
    """

    batch_pieces = 4096

    def __init__(self, model: Any, fast_path: FastPath) -> None:
        self.model = model
        self.fast_path = fast_path
        self._parameters = list(model.parameters())
        self._write_counts = write_counts(self._parameters)
        state = {name: weights.numpy() for name, weights in model.state_dict().items()}
        for name, input_shifts in fast_path.manifest["int8"].items():
            parts = quantized(state[f"{name}.weight"], input_shifts)
            state |= {f"{name}.{part}": array for part, array in parts.items()}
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
        if self.model.fast_path is not self.fast_path:
            return False
        counts = write_counts(self._parameters)
        return self.fast_path.fits(self.model) if counts is None else counts == self._write_counts

    def tag(self, inputs: Arrays) -> tuple[Any, np.ndarray]:
        outputs = self._sessions["tag"].run_unpadded(inputs)
        return outputs.get("states"), outputs["tag_logits"]

    def classify(self, state: Any, candidates: Arrays) -> Arrays:
        session = self._sessions["classify"]
        return session.run_unpadded(candidates) if state is None else session.run({"states": state, **candidates})


class _Session:
    def __init__(self, graph: bytes, weights: Arrays) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # It would plan memory anew for every input shape.
        if int8_sums_overflow():
            graph = with_weight_zero_points(graph)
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
        """Run the rows of each length separately. The outputs are per word, so all lengths give the same shape."""
        lengths = inputs["attention_mask"].sum(axis=1)
        joined: Arrays = {}
        for length in np.unique(lengths).tolist():
            same_length, rows_per_run = np.flatnonzero(lengths == length), max(1, _PIECES_PER_RUN // length)
            for first in range(0, len(same_length), rows_per_run):
                rows = same_length[first : first + rows_per_run]
                batch = {name: inputs[name][rows] for name in self._inputs}
                for name, value in self.run(batch | {"input_ids": inputs["input_ids"][rows, :length]}).items():
                    if name not in joined:
                        joined[name] = np.empty((len(lengths), *value.shape[1:]), value.dtype)
                    joined[name][rows] = value
        return joined


def _names(values: Iterable[Any]) -> list[str]:
    return [value.name for value in values]
