import pytest
import torch

from phototale.training.hardware import fastest_precision, start_accelerator
from phototale.training.recipe import TrainingSettings


@pytest.mark.parametrize(
    ("cpu", "precision"),
    [
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": False}, "float32"),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": True}, "bfloat16"),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": True, "amx_bf16": False}, "bfloat16"),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": False, "amx_bf16": False}, "float32"),
        ({"architecture": "arm64", "bf16": True}, "float32"),
    ],
)
def test_bfloat16_is_taken_only_where_it_is_quicker(cpu, precision, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu)
    assert fastest_precision("cpu") == precision


def test_each_run_in_a_process_has_its_own_precision():
    for precision in ("bfloat16", "float32", "bfloat16"):
        accelerator = start_accelerator(TrainingSettings(device="cpu", precision=precision))
        with accelerator.autocast():
            assert (torch.eye(2) @ torch.eye(2)).dtype == getattr(torch, precision)
