import logging

import pytest

from phototale import DownloadError, Storyteller
from phototale.narrators.folders import model_folder
from phototale.observant.model import Model, load_adapters
from phototale.observant.teaching.albums import read_albums
from phototale.observant.teaching.loop import STORIES
from phototale.runtime import resources
from phototale.runtime.downloads import hub
from phototale.runtime.downloads.pretrained import Pretrained
from phototale.runtime.llama_graph import MATRICES


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTOTALE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.delenv("PHOTOTALE_WEIGHTS", raising=False)


def refuse(*_):
    raise DownloadError("no network")


def test_no_other_model_stands_in(monkeypatch):
    monkeypatch.setattr(hub, "commit_of", refuse)
    monkeypatch.setattr(Pretrained, "folder", refuse)
    for free in ("_free_disk", "_free_memory"):
        monkeypatch.setattr(resources, free, lambda: 1e6)
    with pytest.raises(DownloadError):
        Storyteller().load()


def test_the_default_says_its_whole_download_before_it_begins(monkeypatch):
    said = []
    monkeypatch.setattr(hub, "commit_of", refuse)
    monkeypatch.setattr(logging.getLogger("phototale"), "info", said.append)
    for free in ("_free_disk", "_free_memory"):
        monkeypatch.setattr(resources, free, lambda: 1e6)
    with pytest.raises(DownloadError):
        Storyteller().load()
    [line] = said
    assert "observant downloads 10.9 GB" in line and "--model fluent" in line


def test_the_shipped_adapters_and_stories_are_whole():
    folder = model_folder("observant")
    layers = Model.load(folder).adapted
    names = {f"{n}.{name}.{part}" for n in layers for name in MATRICES for part in ("down", "up")}
    adapters = load_adapters(folder)
    assert set(adapters) == names and all(array.any() for array in adapters.values())
    assert sum(len(read_albums(path)) for path in STORIES.glob("*.jsonl")) > 250
