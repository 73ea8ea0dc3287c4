import errno
import hashlib
import json
import os
import random
import subprocess
import sys
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub import constants

from phototale.errors import DownloadError, ModelError
from phototale.observant.model import Graphs
from phototale.runtime import cache
from phototale.runtime.downloads.hub import watcher
from phototale.runtime.downloads.pretrained import Pretrained
from phototale.runtime.manifest import MANIFEST
from phototale.runtime.sessions import Runtime

COMMIT = "a" * 40
FILES = {"config.json": b"{}", "model.safetensors": random.Random(0).randbytes(5_000_000)}
MODEL = Pretrained("some/model", COMMIT, 5, tuple(FILES))
LISTED = [*FILES, "pytorch_model.bin", "onnx/config.json"]


class Hub(BaseHTTPRequestHandler):
    """Sends `allowance` bytes in all and `most` at a time, then cuts the connection. `refusals`
    has, for HEAD and GET, the statuses that it answers first."""

    def do_HEAD(self):
        hub = self.server
        hub.requests += 1
        listing = [{"type": "file", "path": name, "size": 1, "oid": ""} for name in LISTED]
        content = FILES.get(self.path.rpartition("/")[2], json.dumps(listing).encode())
        asked = self.headers["Range"]
        start = int(asked.removeprefix("bytes=").rstrip("-")) if asked else 0
        refusals = hub.refusals.get(self.command)
        status = refusals.pop(0) if refusals else 206 if asked else 200
        body = content[start:] if status < 400 else b""
        self.send_response(status)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        hub = self.server
        body = self.do_HEAD()[: min(hub.most, hub.allowance - hub.sent)]
        hub.sent += len(body)
        self.wfile.write(body[::-1] if hub.garbles and len(body) > 2 else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    vars(server).update(allowance=10**9, most=10**9, sent=0, requests=0)
    vars(server).update(refusals={}, garbles=False)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    server.url = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 100_000)
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", server.url)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setenv("PHOTOTALE_CACHE", str(tmp_path / "cache"))
    for name in ("PHOTOTALE_WEIGHTS", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    huggingface_hub.close_session()
    yield server
    huggingface_hub.close_session()
    server.shutdown()
    server.server_close()


def contents(folder):
    return {name: (folder / name).read_bytes() for name in FILES}


@pytest.mark.parametrize("revision", [COMMIT, "main"])
def test_a_model_is_fetched_once(hub, revision):
    model = Pretrained(MODEL.name, revision, 5, MODEL.files)
    assert (model.missing_megabytes(), hub.requests) == (5, 0)
    assert contents(model.folder()) == FILES
    hub.requests = 0
    assert contents(model.folder()) == FILES
    assert (model.missing_megabytes(), hub.requests) == (0, 0)


def test_a_new_process_downloads(hub, tmp_path):
    """The hub's client imports its parts lazily, and this process already has them all."""
    code = f"from phototale.runtime.downloads.pretrained import Pretrained; {MODEL!r}.folder()"
    settings = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
    env = os.environ | settings | {"HF_HUB_OFFLINE": "0"}
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
    assert MODEL.missing_megabytes() == 0


def test_a_connection_that_keeps_breaking_brings_each_byte_once(hub):
    hub.most, seen = 600_000, []
    watching = watcher.set(lambda *progress: seen.append(progress))
    assert contents(MODEL.folder()) == FILES
    watcher.reset(watching)
    assert seen[-1] == ("model.safetensors", 5_000_000, 5_000_000)
    assert hub.sent == 5_000_002


@pytest.mark.parametrize("method", ["HEAD", "GET"])
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_asked_again_and_then_named(hub, method, status):
    hub.refusals = {method: [status] * 100}
    with pytest.raises(DownloadError, match=f"answered {status}"):
        MODEL.folder()
    hub.refusals = {method: [status] * 4}
    assert contents(MODEL.folder()) == FILES


def stored(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("linked", [False, True])
def test_the_users_own_hub_cache_is_used_and_never_cleared(hub, tmp_path, linked):
    for name in FILES:
        huggingface_hub.hf_hub_download(MODEL.name, name, revision=COMMIT)
    if linked:
        cache.cache_folder().mkdir()
        cache.cache_folder("downloads").symlink_to(tmp_path / "hub", True)
    before, hub.requests = stored(tmp_path / "hub"), 0
    with MODEL.temporary() as model:
        assert contents(model().folder()) == FILES
    cache.clear("downloads")
    assert hub.requests == 0 and stored(tmp_path / "hub") == before


def test_a_temporary_download_outlives_a_failed_build_but_not_a_good_one(hub):
    with MODEL.temporary():
        assert hub.requests == 0
    with pytest.raises(KeyboardInterrupt), MODEL.temporary() as model:
        model()
        raise KeyboardInterrupt
    with MODEL.temporary() as model:
        assert contents(model().folder()) == FILES
    assert hub.sent == 5_000_002 and not any(stored(cache.cache_folder()).values())


def test_a_build_leaves_the_weights_that_training_fetched(hub):
    folder = MODEL.folder()
    with MODEL.temporary() as model:
        assert model().folder() == folder
    assert contents(folder) == FILES


def test_transformers_gets_no_pickle_and_needs_the_hub_once(hub, monkeypatch):
    folder = Pretrained(MODEL.name).whole()
    assert {path.name for path in folder.iterdir()} == {*FILES, MANIFEST}
    stopped(hub, monkeypatch)
    assert Pretrained(MODEL.name).whole() == folder


def test_a_first_run_keeps_only_graphs_and_a_rebuild_downloads_again(
    hub, tiny_weights, monkeypatch
):
    describer = tiny_weights.model.describer
    for name in describer.files:
        monkeypatch.setitem(FILES, name, (describer.folder() / name).read_bytes())
    model = replace(tiny_weights.model, describer=replace(describer, name="a/b", revision=COMMIT))
    graphs = Graphs(model, Runtime())
    graphs.prepare(Graphs.DESCRIBER, "tiny")
    once = hub.sent
    assert once == sum(len(FILES[name]) for name in describer.files)
    graphs.path("describer").unlink()
    assert graphs.path("describer").exists() and hub.sent == 2 * once
    assert cache.size("downloads") == 0
    Graphs(model, Runtime(keep_downloads=True)).prepare(Graphs.DESCRIBER, "tiny")
    assert model.describer.missing_megabytes() == 0


def test_a_file_that_arrives_damaged_is_not_kept(hub):
    hub.garbles = True
    with pytest.raises(DownloadError, match="arrived damaged"):
        MODEL.folder()
    hub.garbles = False
    assert contents(MODEL.folder()) == FILES


def test_clearing_removes_a_partial_download(hub):
    hub.allowance = 3_000_000
    with pytest.raises(DownloadError, match="kept breaking"):
        MODEL.folder()
    cache.clear("downloads")
    assert not cache.cache_folder("downloads").exists()


def refusing(hub, monkeypatch):
    hub.refusals = {"HEAD": [403]}


def stopped(hub, monkeypatch):
    hub.shutdown()
    hub.server_close()


def offline(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def socks(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("all_proxy", hub.url.replace("http", "socks5"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (refusing, "answered 403"),
        (stopped, "cannot be reached"),
        (offline, "HF_HUB_OFFLINE"),
        (socks, "pip install socksio"),
    ],
)
def test_each_failure_names_its_cause(hub, monkeypatch, fault, cause):
    fault(hub, monkeypatch)
    with pytest.raises(DownloadError, match=cause):
        MODEL.folder()


def test_a_disk_that_fills_is_named(hub, monkeypatch):
    def full(path, mode="r", *rest, **named):
        if path.suffix == ".incomplete":
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, mode, *rest, **named)

    real = Path.open
    monkeypatch.setattr(Path, "open", full)
    with pytest.raises(DownloadError, match=r"No space left on device in .*cache"):
        MODEL.folder()


def test_a_model_too_large_for_the_disk_is_refused_first(hub):
    with pytest.raises(ModelError, match="GB of disk"):
        Pretrained(MODEL.name, COMMIT, 10**12, MODEL.files).folder()
    assert hub.sent == 0


def test_a_folder_of_weights_is_all_that_is_asked(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("PHOTOTALE_WEIGHTS", str(tmp_path))
    assert (MODEL.missing_megabytes(), hub.requests) == (5, 0)
    (tmp_path / "model").mkdir()
    for name, content in FILES.items():
        (tmp_path / "model" / name).write_bytes(content)
    assert (MODEL.missing_megabytes(), hub.requests) == (0, 0)


def test_a_download_that_was_damaged_later_is_fetched_again(hub):
    (MODEL.folder() / "config.json").write_bytes(b"{")
    hub.sent = 0
    assert contents(MODEL.folder()) == FILES and hub.sent == 2
