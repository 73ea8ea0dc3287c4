import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from tokenizers import Tokenizer, models

from phototale.errors import ModelError
from phototale.runtime import resources
from phototale.runtime.downloads.pretrained import read_tokenizer
from phototale.runtime.graph import Graph
from phototale.runtime.sessions import Runtime

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


@pytest.mark.parametrize("raises", [True, False])
def test_a_provider_that_cannot_start_is_an_error(doubler, monkeypatch, capfd, raises):
    """As onnxruntime-gpu behaves with no device, and with no CUDA libraries."""

    def create(session, providers, *rest):
        if raises and CUDA in providers:
            raise RuntimeError("CUDA failure 100:\n no device")
        real(session, [CPU], None)

    real = onnxruntime.InferenceSession._create_inference_session
    monkeypatch.setattr(onnxruntime.InferenceSession, "_create_inference_session", create)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    graph = doubler.prepare()
    with pytest.raises(ModelError, match=r"'cuda' cannot start .*device"):
        Runtime(provider="cuda").open(graph)
    graph.write_bytes(b"cut")
    with pytest.raises(ModelError, match="damaged"):
        Runtime(provider="cuda").open(graph)
    assert not capfd.readouterr().out


SQUEEZED = """
import pathlib, resource, sys, numpy, psutil
from phototale.runtime.sessions import Runtime
limit = psutil.Process().memory_info().vms + 40_000_000
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
Runtime(1).open(pathlib.Path(sys.argv[1])).run(None, {"x": numpy.ones(1, "f")})
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to RLIMIT_AS")
@pytest.mark.parametrize("stage", ["loading", "running"])
def test_running_out_of_memory_is_not_called_damage(tmp_path, stage):
    graph = Graph(tmp_path, {}, 0)
    x = graph.input("x", np.float32, [1])
    if stage == "loading":
        graph.output("y", graph.op("Add", x, np.zeros(20_000_000, np.float32)))
    else:
        graph.output("y", graph.op("Expand", x, [200_000_000]))
    graph.save()
    line = [sys.executable, "-c", SQUEEZED, tmp_path / "graph.onnx"]
    errors = subprocess.run(line, capture_output=True, text=True).stderr
    assert f"ModelError: out of memory while {stage}" in errors.splitlines()[-1], errors


def test_too_little_room_is_refused_with_both_figures(own_cache, tmp_path, monkeypatch):
    resources.require_resources(1, 1, "Preparing")
    with pytest.raises(ModelError, match=r"Preparing needs 1000000000.0 GB of disk, and .*cache"):
        resources.require_resources(1e12, 1, "Preparing")
    (tmp_path / "limit").write_text("50000000\n")
    monkeypatch.setattr(resources, "_CONTAINER_LIMIT", tmp_path / "limit")
    with pytest.raises(ModelError, match=r"needs 4.0 GB of memory, and 50 MB is available"):
        resources.require_resources(0, 4000, "Preparing")


@pytest.mark.parametrize("kept", [0, 50, -1])
def test_a_truncated_tokenizer_is_named(own_cache, kept):
    path = own_cache / "downloads" / "tokenizer.json"
    path.parent.mkdir(parents=True)
    path.write_text(Tokenizer(models.WordLevel({"cat": 7}, "cat")).to_str())
    assert read_tokenizer(path).encode("cat").ids == [7]
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ModelError, match=r"tokenizer.json: damaged.*cache clear downloads"):
        read_tokenizer(path)
