import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import onnx
import pytest
import tiny
import torch
from datasets import Dataset
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer, pipeline

from absa_extract import AgfModel
from absa_extract.backends.fitting import fit_fast_path
from absa_extract.backends.onnx_runtime import OnnxBackend
from absa_extract.backends.zero_points import with_weight_zero_points

TEXTS = [*tiny.TEXTS, "mat", " ".join(tiny.WORDS * 3), "", "👍", " ".join(tiny.TEXTS)]


def is_fast(extract):
    return isinstance(extract.extractor.backend, OnnxBackend)


@pytest.fixture
def folder(exported_iacos, tmp_path):
    return shutil.copytree(exported_iacos, tmp_path / "model")


@pytest.mark.parametrize("kind", ["paper", "roberta", "agf", "agf-vectors"])
def test_float32_graphs_give_pytorchs_tuples_at_any_size(kind, encoder, vectors, agf_folder, tmp_path):
    if kind == "agf-vectors":
        model, tokenizer = AgfModel.from_vectors(vectors, variant="agf-p")
    elif kind == "agf":
        model, tokenizer = AutoModel.from_pretrained(agf_folder), AutoTokenizer.from_pretrained(agf_folder)
    else:
        source = encoder if kind == "paper" else tiny.save_encoder(tmp_path, kind, tiny.learned_tokenizer("bpe"))
        model, tokenizer = (
            tiny.iacos(source, pair_head="paper" if kind == "paper" else "interaction"),
            AutoTokenizer.from_pretrained(source),
        )
    fit_fast_path(model, tokenizer, tiny.RECORDS, "float32")
    fast, reference = (
        pipeline("asmote-extraction", model=model, tokenizer=tokenizer, backend=backend, threshold=0.01)
        for backend in ("onnx", "torch")
    )
    for options in ({}, {"batch_size": 1}, {"aspects": ["mat", "zip"]}):
        found, expected = fast(TEXTS, **options), reference(TEXTS, **options)
        assert [[(result["aspect"], result["opinions"]) for result in row] for row in found] == [
            [(result["aspect"], result["opinions"]) for result in row] for row in expected
        ]
        assert [result["score"] for row in found for result in row] == pytest.approx(
            [result["score"] for row in expected for result in row], abs=1e-3
        )
    assert any(fast(TEXTS))


def test_an_exported_model_is_fast_by_default_and_as_right(folder, quads):
    extract = pipeline("acos-extraction", model=folder)
    assert is_fast(extract)
    assert not is_fast(pipeline("acos-extraction", model=folder, backend="torch"))
    assert list(map(tiny.without_scores, extract(tiny.TEXTS))) == list(map(tiny.without_scores, quads(tiny.TEXTS)))
    measured = json.loads((folder / "fast_path.json").read_text())["measured"]
    assert (measured["precision"], measured["f1"], measured["torch_f1"]) == ("int8", 1, 1)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(TEXTS), min_size=1, max_size=12), st.sampled_from([None, 1, 3]))
def test_in_int8_a_text_does_not_depend_on_its_neighbours(bundled, texts, batch_size):
    assert is_fast(bundled)
    for text, found in zip(texts, bundled(texts, batch_size=batch_size), strict=True):
        alone = bundled(text)
        assert tiny.without_scores(found) == tiny.without_scores(alone)
        assert [result["score"] for result in found] == pytest.approx([result["score"] for result in alone], abs=1.5e-4)


def change_weights(folder):
    weights = load_file(folder / "model.safetensors")
    weights["tagger.bias"][0] += 1e-3
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})


def change_activation(folder):
    (folder / "config.json").write_text((folder / "config.json").read_text().replace('"gelu"', '"relu"'))


def cut_graph(folder):
    (folder / "tag.onnx").write_bytes((folder / "tag.onnx").read_bytes()[:-9])


@pytest.mark.parametrize("change", [change_weights, change_activation, cut_graph])
def test_graphs_that_no_longer_match_are_never_used(folder, change, caplog):
    change(folder)
    assert not is_fast(pipeline("acos-extraction", model=folder))
    assert "not used" in caplog.text
    with pytest.raises(ValueError, match="absa-extract export"):
        pipeline("acos-extraction", model=folder, backend="onnx")


def test_saving_over_an_exported_model_removes_its_graphs(folder, iacos_folder):
    AutoModel.from_pretrained(iacos_folder).save_pretrained(folder)
    assert not [*folder.glob("*.onnx"), *folder.glob("fast_path.json")]


def without_zero_points(graph):
    """The graph as release 0.2 wrote it."""
    model = onnx.load_from_string(graph)
    initializers = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "MatMulIntegerToFloat":
            model.graph.initializer.remove(initializers[node.input[5]])
            node.input[5:] = ["", node.input[6]] if any(node.input[6:]) else []
    return model.SerializeToString()


def test_int8_graphs_with_and_without_zero_points_run_alike_without_vnni(exported_iacos, monkeypatch):
    extract = pipeline("acos-extraction", model=exported_iacos)
    model, expected = extract.model, list(map(tiny.without_scores, extract(tiny.TEXTS)))
    stored = {step: without_zero_points(graph) for step, graph in model.fast_path.graphs.items()}
    assert stored != model.fast_path.graphs
    assert {step: with_weight_zero_points(graph) for step, graph in stored.items()} == model.fast_path.graphs

    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"architecture": "x86_64"})
    for graphs in (model.fast_path.graphs, stored):
        model.fast_path = replace(model.fast_path, graphs=graphs)
        extract = pipeline("acos-extraction", model=model, tokenizer=extract.tokenizer, backend="onnx")
        assert list(map(tiny.without_scores, extract(tiny.TEXTS))) == expected


def test_changed_weights_are_noticed_without_pytorchs_private_counter(folder, monkeypatch):
    extract = pipeline("acos-extraction", model=folder)
    with monkeypatch.context() as patch:
        patch.setattr(torch.nn.Parameter, "_version", property(lambda tensor: tensor.renamed), raising=False)
        assert is_fast(extract)
        extract.model.tagger.bias.data += 1
        assert not is_fast(extract)


def test_a_live_pipeline_follows_its_models_weights(folder, tmp_path):
    edited, retrained = pipeline("acos-extraction", model=folder), pipeline("acos-extraction", model=folder)
    with torch.no_grad():
        edited.model.pair_head.is_pair.bias -= 100
    assert edited(tiny.TEXTS[0]) == []
    trainer = tiny.trainer_for(retrained.model, retrained.tokenizer, tmp_path / "out", max_steps=1)
    trainer.train()
    trainer.save_model()
    assert not is_fast(retrained)
    assert not list((tmp_path / "out").glob("*.onnx"))


@pytest.mark.parametrize("backend", ["onnx", "torch"])
def test_one_pipeline_serves_threads_pickles_and_worker_processes(exported_iacos, backend):
    extract = pipeline("acos-extraction", model=exported_iacos, backend=backend, domain="goods")
    texts = [f"{text} {number}" for number in range(12) for text in tiny.TEXTS]
    expected = list(map(tiny.without_scores, extract(texts)))
    with ThreadPoolExecutor(4) as pool:
        assert all(list(map(tiny.without_scores, found)) == expected for found in pool.map(extract, [texts] * 4))
    copy = pickle.loads(pickle.dumps(extract))
    assert is_fast(copy) == (backend == "onnx")
    mapped = Dataset.from_dict({"text": texts}).map(
        lambda batch: {"found": list(map(json.dumps, copy(batch["text"])))}, batched=True, num_proc=2
    )
    assert [tiny.without_scores(json.loads(found)) for found in mapped["found"]] == expected


def test_a_failure_delivers_what_came_before_it_and_nothing_after(exported_iacos, monkeypatch):
    extract, delivered = pipeline("acos-extraction", model=exported_iacos), []
    with pytest.raises(TypeError, match="index 1500"):
        delivered.extend(extract(iter([tiny.TEXTS[0]] * 1500 + [7])))
    assert len(delivered) == 1024

    tag, failures = OnnxBackend.tag, [MemoryError()]

    def fail_once(*arguments):
        if failures:
            raise failures.pop()
        return tag(*arguments)

    monkeypatch.setattr(OnnxBackend, "tag", fail_once)
    with pytest.raises(MemoryError):
        next(extract(iter([tiny.TEXTS[0]] * 1024 + [tiny.TEXTS[1]])))


def test_telemetry_is_off_before_the_runtime_starts():
    watch = """
import os, sys
os.environ = dict(os.environ)  # as datasets.map leaves it
def watch(event, args):
    if event == "import" and args[0] == "onnxruntime":
        os.system("echo $ORT_DISABLE_TELEMETRY")
sys.addaudithook(watch)
import absa_extract.backends.fitting
"""
    assert (
        subprocess.run([sys.executable, "-c", watch], capture_output=True, text=True, env={}, check=True).stdout
        == "1\n"
    )
