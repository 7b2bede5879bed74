"""Stand-ins that make the tracer write a layer as one ONNX operator. They serve tracing alone."""

import torch
from torch import Tensor, nn

from absa_extract.backends.onnx_runtime import quantized

OPSET = 23
_EVENING = 0.65  # the share of an input's excess that moves to its weights
_UNEVEN = 3  # how many times the median input the largest must be, for evening out to pay


class Int8Linear(nn.Module):
    """The input's scale is fixed. One taken from each batch would make a text's result depend on its neighbours.

    Encoders have a few inputs far larger than the rest, which would leave the rest few of the 256 codes. Those
    are divided by a power of two, and their weights multiplied by it (SmoothQuant; Xiao et al., 2023).
    """

    def __init__(self, linear: nn.Linear, lows: Tensor, highs: Tensor) -> None:
        super().__init__()
        sizes = torch.maximum(-lows, highs).clamp(min=1e-6)
        sizes = sizes / sizes.median()
        halvings = (sizes.log2() * _EVENING).round().clamp(0, 9).long() * (sizes.max() > _UNEVEN)
        self.halvings = "".join(map(str, halvings.tolist())).rstrip("0")
        for name, value in quantized(linear.weight.detach().numpy(), self.halvings).items():
            self.register_buffer(name, torch.from_numpy(value))
        self.weight, self.bias = linear.weight, linear.bias
        low, high = min(0, (lows / 2**halvings).min().item()), max(0, (highs / 2**halvings).max().item())
        self.scale = max(high - low, 1e-6) / 255
        self.zero = round(-low / self.scale)

    def forward(self, inputs: Tensor) -> Tensor:
        if self.halvings:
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


class WholeLSTM(nn.Module):
    """For a one-layer LSTM with the batch first, which the tracer would unroll at one length."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.size = lstm.hidden_size
        for name, weights in lstm.named_parameters():
            self.register_parameter(name, weights)

    def forward(self, inputs: Tensor) -> tuple[Tensor]:
        def gates(name: str) -> Tensor:
            entry, forget, cell, output = self.get_parameter(f"{name}_l0").split(self.size)
            return torch.cat([entry, output, forget, cell])[None]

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
