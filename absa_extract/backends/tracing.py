"""Trace a model's `tag` and `classify` into ONNX graphs, in float32 or with the large linear layers in int8."""

import copy
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from absa_extract.backends.onnx_layers import OPSET, Int8Linear, WholeLSTM, use_flat_attention
from absa_extract.backends.pytorch import TorchBackend
from absa_extract.backends.zero_points import with_weight_zero_points
from absa_extract.core.inference import Extractor, Options
from absa_extract.core.mentions import find_mentions
from absa_extract.models.base import AbsaModel
from absa_extract.models.fast_path import STEPS, FastPath

Extremes = dict[str, tuple[Tensor, Tensor]]  # For each layer, the lowest and highest value of each of its inputs.

_NARROWEST_INT8_LAYER = 32
_BY_ROW = ("pairs", "aspects", "domain_ids", "category_vectors")  # The rows of these inputs have a fixed width.
# No two sizes of the traced inputs may be equal or 1, or the tracer would take that for a rule.
_TRACED_TEXTS = [f"a {word} c d e f g h i j k l m n o p q" for word in "bcd"]
_TRACED_CATEGORIES = 101


class _Step(nn.Module):
    """One step with named inputs and outputs. The backend sends no padding, so there is no attention mask."""

    def __init__(self, model: Any, step: str, names: Sequence[str]) -> None:
        super().__init__()
        self.model, self.step, self.names = model, step, names

    def forward(self, values: list[Tensor]) -> dict[str, Tensor]:
        inputs: dict[str, Any] = dict(zip(self.names, values, strict=True))
        inputs |= {"attention_mask": None} if "input_ids" in inputs else {}
        if self.step == "classify":
            outputs = self.model.classify(inputs.pop("states", None), **inputs)
            return {name: value for name, value in outputs.items() if name != "attention"}
        states, tag_logits = self.model.tag(**inputs)
        return {"tag_logits": tag_logits} | ({} if states is None else {"states": states})


def input_extremes(model: AbsaModel, tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> Extremes:
    """What each layer that can compute in int8 receives while the model reads `texts`."""
    extremes: Extremes = {}

    def watch(name: str) -> Any:
        def record(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            extremes[name] = torch.vstack([inputs[0].flatten(0, -2), *extremes.get(name, ())]).aminmax(dim=0)

        return record

    hooks = [
        module.register_forward_pre_hook(watch(name))
        for name, module in model.named_modules()
        if type(module) is nn.Linear and min(module.weight.shape) >= _NARROWEST_INT8_LAYER and model.suits_int8(name)
    ]
    try:
        Extractor(model.make_processor(tokenizer), TorchBackend(model))(texts, Options())
    finally:
        for hook in hooks:
            hook.remove()
    return extremes


def trace_model(model: AbsaModel, tokenizer: PreTrainedTokenizerBase, extremes: Extremes) -> FastPath:
    """The layers that `extremes` names compute in int8, and all else in float32."""
    examples = _example_inputs(model.eval(), tokenizer)
    traced = copy.deepcopy(model, {id(shared): shared for shared in (*model.parameters(), model.tokenizer_source)})
    layers = {name: Int8Linear(traced.get_submodule(name), *bounds) for name, bounds in extremes.items()}  # type: ignore[arg-type]
    lstms = {name: WholeLSTM(layer) for name, layer in traced.named_modules() if isinstance(layer, nn.LSTM)}
    for name, layer in (layers | lstms).items():
        traced.set_submodule(name, layer)
    use_flat_attention(traced)
    supplied_as = {name: name for name in traced.state_dict()}
    # Query, key and value scale their shared input alike. If equal scales have one name, the runtime scales it once.
    scale_names: dict[tuple[str, int], str] = {}
    for name, int8_layer in layers.items():
        scale = (int8_layer.input_shifts, int8_layer.weight.shape[1])
        supplied_as[f"{name}.input_scale"] = scale_names.setdefault(scale, f"{name}.input_scale")
    graphs, weights = {}, {}
    for step in STEPS:
        module = _Step(traced, step, list(examples[step])).eval()
        outputs = list(_Step(model, step, module.names)(list(examples[step].values())))
        try:
            graph = _trace(module, examples[step], outputs)
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__).partition("\n")[0]
            raise ValueError(
                f"PyTorch cannot export this encoder ({cause}). The model still runs in PyTorch."
            ) from error
        weights[step] = _strip_weights(graph, supplied_as)
        graphs[step] = with_weight_zero_points(graph.SerializeToString())
    input_shifts = {name: layer.input_shifts for name, layer in layers.items()}
    return FastPath.of(model, graphs, weights=weights, int8=input_shifts)


@torch.no_grad()
def _example_inputs(model: Any, tokenizer: PreTrainedTokenizerBase) -> dict[str, dict[str, Tensor]]:
    processor = model.make_processor(tokenizer).for_call(Options())
    named = [[spans[0] for spans in find_mentions(text, ["a", "e f"])] for text in _TRACED_TEXTS]
    plain, marked = (
        [window for windows in cut for window in windows]
        for cut in (processor.cutter.cut(_TRACED_TEXTS), processor.cutter.cut_around(_TRACED_TEXTS, named))
    )
    inputs = {name: torch.from_numpy(array) for name, array in processor.encode(plain).items()}
    states, tag_logits = model.tag(**inputs)
    proposed = next(processor.propose(marked, None if states is None else tag_logits.numpy(), Options()))
    candidates = {name: torch.from_numpy(array) for name, array in proposed.items()}
    if "category_vectors" in candidates:
        candidates["category_vectors"] = candidates["category_vectors"][[0] * _TRACED_CATEGORIES]
    steps = {"tag": inputs, "classify": candidates if states is None else {"states": states, **candidates}}
    return {
        step: {name: tensors[name] for name in tensors if name != "attention_mask"} for step, tensors in steps.items()
    }


def _trace(module: _Step, inputs: dict[str, Tensor], outputs: list[str]) -> onnx.ModelProto:
    free = torch.export.Dim.DYNAMIC
    shapes = [{0: free} if name in _BY_ROW else {0: free, 1: free} for name in inputs]
    with _quietly(), torch.no_grad():
        program: Any = torch.onnx.export(
            module,
            (list(inputs.values()),),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=(shapes,),
            opset_version=OPSET,
            optimize=False,  # It would fold the weights into constants. ONNX Runtime optimises as it loads.
            verbose=False,
        )
    return program.model_proto


def _strip_weights(model: onnx.ModelProto, supplied_as: dict[str, str]) -> list[str]:
    """Leave the weights for the backend to supply, and drop the tracer's notes, which name local files."""
    graph = model.graph
    stripped: dict[str, str] = {}
    for tensor in list(graph.initializer):
        if name := supplied_as.get(tensor.name.removeprefix("model.")):
            if name in stripped.values():
                graph.initializer.remove(tensor)
            stripped[tensor.name] = name
            tensor.name = name
            tensor.ClearField("raw_data")
            tensor.data_location = onnx.TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value="supplied-at-load")
    for node in graph.node:
        node.input[:] = [stripped.get(name, name) for name in node.input]
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return sorted(set(stripped.values()))


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter reports on every optional package and every deprecation inside PyTorch."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
