"""Against a real Ollama and a real llama.cpp, each where it is on the PATH."""

import os
import runpy
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import numpy as np
import pytest
from replies import album, teller

from phototale import ModelError
from phototale.runtime.downloads.pretrained import Pretrained

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
KITE = {"captions": {1: "a red kite"}, "about": "a walk", "title": "Out", "tone": "light"}
slow = pytest.mark.skipif(
    not os.environ.get("PHOTOTALE_TEST_VISION"), reason="takes minutes: set PHOTOTALE_TEST_VISION"
)


def convert(*given):
    runpy.run_path(str(Path(__file__).parents[2] / "tools/to_gguf.py"))["convert"](*given)


@pytest.fixture(scope="module")
def text_model(tmp_path_factory):
    return converted("SmolLM2-135M-Instruct", tmp_path_factory.mktemp("gguf"))


@pytest.fixture(scope="module")
def vision_model(tmp_path_factory):
    return converted("SmolVLM-256M-Instruct", tmp_path_factory.mktemp("gguf"))


def converted(name, folder):
    convert(Pretrained(f"HuggingFaceTB/{name}", files=FILES).folder(), folder / "small.gguf")
    return folder / "small.gguf"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"no {program} on the PATH")


@pytest.fixture
def port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@pytest.fixture
def start(port):
    def started(command, health, env=None):
        process = stack.enter_context(subprocess.Popen(list(map(str, command)), env=env))
        stack.callback(process.terminate)
        client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120)
        stack.enter_context(client)
        for _ in range(1200):
            assert process.poll() is None
            with suppress(httpx2.TransportError):
                if client.get(health).is_success:
                    return client
            time.sleep(0.1)
        pytest.fail(f"{command[0]} did not start")

    with ExitStack() as stack:
        yield started


@pytest.fixture
def llama_server(start, port):
    usual = ["--host", "127.0.0.1", "--port", port, "-t", 1, "-np", 1, "-c", 4096, "--no-warmup"]
    return lambda gguf, *flags: start(["llama-server", "-m", gguf, *usual, *flags], "/health")


@pytest.fixture
def ollama(start, port, tmp_path):
    """Makes a model of that name from the lines of a Modelfile."""
    env = os.environ | {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    env |= {"HOME": str(tmp_path), "OLLAMA_MODELS": str(tmp_path / "models")}
    start(["ollama", "serve"], "/", env)

    def create(name, *lines):
        (tmp_path / "Modelfile").write_text("\n".join([*lines, "PARAMETER num_thread 1"]))
        subprocess.run(["ollama", "create", name], cwd=tmp_path, env=env, check=True)

    return create


@needs("ollama")
def test_ollama_tells_a_story_and_what_it_cuts_is_noticed(text_model, ollama, port):
    ollama("small", f"FROM {text_model}")
    ollama("short", "FROM small", "PARAMETER num_ctx 64")
    url = f"http://127.0.0.1:{port}/v1"
    with pytest.raises(ModelError, match=r"has no model big \(it has .*small"):
        teller(url).load()
    with pytest.raises(ModelError, match="cannot see"):
        teller(url, "small", send_photos=True).load()
    with pytest.raises(ModelError, match="room for only 64 tokens"):
        teller(url, "short").tell(album(1), **KITE, seed=1)
    story = teller(url, "small", timeout=600).tell(album(1), **KITE, seed=1)
    assert story.model == "remote:small" and "kite" in story.text


@needs("llama-server")
def test_llama_server_tells_a_story_behind_a_key(text_model, llama_server, port, monkeypatch):
    llama_server(text_model, "--api-key", "open-sesame")
    url = f"http://127.0.0.1:{port}/v1"
    with pytest.raises(ModelError, match=r"401 .*check PHOTOTALE_WRITER_KEY"):
        teller(url, "small").tell(album(1), **KITE)
    monkeypatch.setenv("PHOTOTALE_WRITER_KEY", "open-sesame")
    assert "kite" in teller(url, "small", timeout=600).tell(album(1), **KITE, seed=1).text


@slow
@needs("llama-server")
def test_llama_server_describes_a_photo(vision_model, llama_server, port, samples):
    llama_server(vision_model, "--mmproj", vision_model.with_suffix(".mmproj.gguf"))
    told = teller(f"http://127.0.0.1:{port}/v1", "small", send_photos=True, timeout=600)
    story = told.tell(next(samples.glob("*chelsea*")), about="a day at home", title="Home", seed=1)
    assert "cat" in story.moments[0].description


@needs("llama-server")
@pytest.mark.parametrize(("kind", "error"), [("F16", 0.05), ("Q8_0", 0.5)])
def test_a_converted_smollm3_agrees_with_transformers(tiny, tmp_path, llama_server, kind, error):
    import torch
    from transformers import SmolLM3Config, SmolLM3ForCausalLM

    torch.manual_seed(0)
    base = tiny.model.writer.folder()
    settings = SmolLM3Config.from_pretrained(base).to_dict()
    settings |= {"num_hidden_layers": 5, "no_rope_layers": None, "layer_types": None}
    network = SmolLM3ForCausalLM(SmolLM3Config(**settings)).float()
    network.save_pretrained(tmp_path, max_shard_size="200KB")
    shutil.copy(base / "tokenizer.json", tmp_path)
    convert(tmp_path, tmp_path / "tiny.gguf", kind)
    client = llama_server(tmp_path / "tiny.gguf")

    tokens = list(range(300, 340))
    expected = network(torch.tensor([tokens])).logits[0, -1].log_softmax(0).detach().numpy()
    ask = {"prompt": tokens, "n_predict": 1, "n_probs": 20, "grammar": 'root ::= "a"'}
    best = client.post("/completion", json=ask).json()["completion_probabilities"][0][
        "top_logprobs"
    ]
    found = {each["id"]: each["logprob"] for each in best}
    np.testing.assert_allclose(list(found.values()), expected[list(found)], atol=error)
