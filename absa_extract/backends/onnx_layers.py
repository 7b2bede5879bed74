"""Stand-ins that make the tracer write a layer as one ONNX operator. They are used only for tracing."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel

from absa_extract.backends.onnx_runtime import quantized

OPSET = 23
_FLAT_ATTENTION = "absa_extract_flat"
_MASKLESS_ENCODERS = ("bert", "roberta", "xlm-roberta")  # These need no mask where there is no padding.
_SMOOTHQUANT_ALPHA = 0.65  # This share of an outlying input's magnitude, in bits, moves to its weights.
_OUTLIER_RATIO = 3  # A layer is smoothed only if its largest input is this many times its median one.


class Int8Linear(nn.Module):
    """A linear layer in int8, whose input has a fixed scale so that a text's result does not depend on its batch.

    Encoders have a few inputs far larger than the rest, which would leave the rest few of the 256 codes. Those
    are divided by a power of two, and their weights multiplied by it (SmoothQuant; Xiao et al., 2023).
    """

    def __init__(self, linear: nn.Linear, lows: Tensor, highs: Tensor) -> None:
        super().__init__()
        magnitudes = torch.maximum(-lows, highs).clamp(min=1e-6)
        magnitudes = magnitudes / magnitudes.median()
        shifts = (magnitudes.log2() * _SMOOTHQUANT_ALPHA).round().clamp(0, 9).long() * (
            magnitudes.max() > _OUTLIER_RATIO
        )
        self.input_shifts = "".join(map(str, shifts.tolist())).rstrip("0")
        for name, value in quantized(linear.weight.detach().numpy(), self.input_shifts).items():
            self.register_buffer(name, torch.from_numpy(value))
        self.weight, self.bias = linear.weight, linear.bias
        low, high = min(0, (lows / 2**shifts).min().item()), max(0, (highs / 2**shifts).max().item())
        self.scale = max(high - low, 1e-6) / 255
        self.zero = round(-low / self.scale)

    def forward(self, inputs: Tensor) -> Tensor:
        if self.input_shifts:
            inputs = inputs * self.get_buffer("input_scale")
        scale, zero = torch.tensor(self.scale), torch.tensor(self.zero, dtype=torch.uint8)
        symbolic = torch.onnx.ops.symbolic
        codes = symbolic("QuantizeLinear", (inputs, scale, zero), dtype=torch.uint8, shape=inputs.shape, version=OPSET)
        return symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (codes, self.get_buffer("int8_weight"), scale, self.get_buffer("weight_scale"), zero, None, self.bias),
            dtype=torch.float32,
            shape=(*inputs.shape[:-1], len(self.weight)),
            version=1,
        )


def use_flat_attention(model: nn.Module) -> None:
    """Trace attention with its heads side by side, as the layers around it hold them, which avoids transposing."""
    AttentionInterface.register(_FLAT_ATTENTION, _flat_attention)
    AttentionMaskInterface.register(_FLAT_ATTENTION, AttentionMaskInterface()["sdpa"])
    for module in model.modules():
        if (
            isinstance(module, PreTrainedModel)
            and module is not model
            and module.config.model_type in _MASKLESS_ENCODERS
        ):
            module.set_attn_implementation(_FLAT_ATTENTION)


def _flat_attention(
    _: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Any, scaling: float, **__: Any
) -> tuple[Tensor, None]:
    heads = query.shape[1]
    flat = [tensor.transpose(1, 2).flatten(2) for tensor in (query, key, value)]
    settings: dict[str, Any] = {"q_num_heads": heads, "kv_num_heads": heads, "scale": scaling}
    return torch.onnx.ops.symbolic(
        "Attention", flat, settings, dtype=torch.float32, shape=flat[0].shape, version=OPSET
    ), None


class WholeLSTM(nn.Module):
    """A one-layer, batch-first LSTM as one operator. The tracer would unroll it for a single length."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.size = lstm.hidden_size
        for name, weights in lstm.named_parameters():
            self.register_parameter(name, weights)

    def forward(self, inputs: Tensor) -> tuple[Tensor]:
        def gates(name: str) -> Tensor:
            input_gate, forget, cell, output = self.get_parameter(f"{name}_l0").split(self.size)
            return torch.cat([input_gate, output, forget, cell])[None]

        biases = torch.cat([gates("bias_ih"), gates("bias_hh")], dim=1)
        states = torch.onnx.ops.symbolic(
            "LSTM",
            (inputs.transpose(0, 1), gates("weight_ih"), gates("weight_hh"), biases),
            {"hidden_size": self.size},
            dtype=torch.float32,
            shape=(inputs.shape[1], 1, inputs.shape[0], self.size),
            version=OPSET,
        )
        return (states[:, 0].transpose(0, 1),)
