"""The choice of device and of the thread count, on hardware that is stood in for."""

import builtins
import io
import os

import pytest
import tiny
import torch
from datasets import Dataset
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

from absa_extract.backends import devices
from absa_extract.backends.onnx_runtime import OnnxBackend
from absa_extract.jobs.loading import load_model, load_pipeline
from absa_extract.training.arguments import device_count
from absa_extract.training.schedule import fitted_schedule


@pytest.fixture
def process_group(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", tiny.LOOPBACK_INTERFACE)
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    yield
    torch.distributed.destroy_process_group()


def test_the_device_is_heeded_inside_a_process_group(process_group, iacos_folder):
    for extract in (
        pipeline("acos-extraction", model=iacos_folder, device="meta"),
        load_pipeline(iacos_folder, device=torch.device("meta")),
    ):
        assert extract.device.type == extract.model.device.type == "meta"


def test_apple_silicon_keeps_the_fast_path_unless_told_otherwise(exported_iacos, iacos_folder, monkeypatch):
    exported, plain = load_model(exported_iacos)[0], load_model(iacos_folder)[0]
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr("transformers.pipelines.base.is_torch_mps_available", lambda: True)
    assert isinstance(pipeline("acos-extraction", model=exported_iacos).extractor.backend, OnnxBackend)
    assert devices.place_model(exported, None, backend="torch", precision=None) is None
    assert devices.place_model(exported, None, backend=None, precision="bfloat16") is None
    assert devices.place_model(plain, None, backend=None, precision=None) is None


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux has CPU quotas")
@pytest.mark.parametrize(("quota", "processes", "expected"), [("max", 1, 32), (300_000, 1, 3), (400_000, 2, 2)])
def test_threads_stay_within_a_containers_quota(quota, processes, expected, monkeypatch):
    quota_file, threads, real_open, exists = "/sys/fs/cgroup/cpu.max", [32], open, os.path.exists
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota_file or exists(path))
    monkeypatch.setattr(
        builtins,
        "open",
        lambda path, *args, **options: (
            io.StringIO(f"{quota} 100000") if path == quota_file else real_open(path, *args, **options)
        ),
    )
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads[-1])
    monkeypatch.setattr(torch, "set_num_threads", threads.append)
    monkeypatch.setattr(devices, "_core_share", devices._core_share.__wrapped__)  # without its cache
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(processes))
    assert devices.usable_threads() == expected


@pytest.mark.parametrize("n_train", [59, 600, 20_000])
@pytest.mark.parametrize("n_devices", [2, 4, 8])
def test_several_devices_share_the_batches_of_one(n_train, n_devices):
    alone, shared = fitted_schedule(n_train, 10, 384), fitted_schedule(n_train, 10, 384, n_devices=n_devices)
    assert shared.pop("per_device_train_batch_size") * n_devices == alone.pop("per_device_train_batch_size")
    assert shared == alone


def test_devices_are_processes_or_the_gpus_of_one_process(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    assert (device_count({}), device_count({"use_cpu": True})) == (4, 1)
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert device_count({}) == 2


def test_a_key_dataset_is_read_like_a_list(quads):
    texts = [*tiny.TEXTS, None]
    assert quads(KeyDataset(Dataset.from_dict({"review": texts}), "review")) == quads(texts)
