"""Time the bundled model's encoder in each CPU runtime. Needs openvino and nncf, installed without their telemetry."""

import argparse
import copy
import importlib.util
from functools import partial
from pathlib import Path
from typing import Any

import timing
import torch
from timing import seconds
from transformers import pipeline

from absa_extract.backends.fitting import fit_fast_path
from absa_extract.core.records import Record


class _Encoder(torch.nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.encoder(input_ids, attention_mask)[0]


def _run_all(queue: Any, batches: list[Any]) -> None:
    for batch in batches:
        queue.start_async(batch)
    queue.wait_all()


def openvino_seconds(encoder: Any, batches: list[dict[str, torch.Tensor]]) -> dict[str, float]:
    if importlib.util.find_spec("openvino_telemetry"):
        raise SystemExit("Uninstall openvino-telemetry first: OpenVINO and NNCF run without it.")
    import nncf
    import openvino

    inputs = [[batch["input_ids"].numpy(), batch["attention_mask"].numpy()] for batch in batches]
    plain = openvino.convert_model(_Encoder(encoder).eval(), example_input=tuple(map(torch.from_numpy, inputs[-1])))
    int8 = nncf.quantize(plain, nncf.Dataset(inputs[::8]), model_type=nncf.ModelType.TRANSFORMER, subset_size=8)
    times = {}
    for name, model in (("OpenVINO, its default precision", plain), ("OpenVINO, static int8", int8)):
        queue = openvino.AsyncInferQueue(openvino.compile_model(model, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"}))
        times[name] = seconds(partial(_run_all, queue, inputs), 2)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reviews", type=Path, nargs="+", help="tables of raw reviews")
    sentences = timing.short_sentences(timing.distinct_reviews(parser.parse_args().reviews)[:400])[:2000]
    build: Any = pipeline
    extract = build("acos-extraction", device="cpu")
    encoder, batches = extract.model.encoder, timing.sorted_batches(extract.tokenizer, sentences)

    dynamic = torch.ao.quantization.quantize_dynamic(encoder, {torch.nn.Linear})
    routes = {"float32": encoder, "bfloat16": copy.deepcopy(encoder).bfloat16(), "dynamic int8": dynamic}
    times = {f"PyTorch, {name}": timing.bare_encoder_seconds(encoder, batches) for name, encoder in routes.items()}
    times |= openvino_seconds(encoder, batches)
    times["ONNX Runtime, static int8, the whole pipeline"] = seconds(lambda: extract(sentences), 2)
    fit_fast_path(extract.model, extract.tokenizer, list(map(Record, sentences[:20])), "float32")
    plain = build("acos-extraction", model=extract.model, tokenizer=extract.tokenizer, backend="onnx")
    times["ONNX Runtime, float32, the whole pipeline"] = seconds(lambda: plain(sentences))
    for name, spent in times.items():
        print(f"{name:48}{times['PyTorch, float32'] / spent:.1f}×")


if __name__ == "__main__":
    main()
