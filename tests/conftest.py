import gc
import os
import sys
from copy import copy
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image

from phototale import cli
from phototale.runtime import content_cache

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the networks here are too small to share out
gc.set_threshold(50_000)  # importing and tracing make millions of objects, and little garbage

SAMPLES = ["astronaut.png", "rocket.jpg", "coffee.png", "chelsea.png", "motorcycle_left.png"]
# Longest first, so that no worker is left with one of these while the others stand idle.
LONG = [
    "baselines/test_every_system.py",
    "scoring/test_score_files.py",
    "telling/test_storyteller.py",
    "remote_writer/test_real_servers.py",
    "training/test_export.py",
    "web/test_editor_page.py",
    "training/test_loop.py",
    "experiments/test_experiment.py",
    "training/test_embed.py",
    "networks/test_outside_parts.py",
    "vision/test_siglip.py",
    "web/test_editor_firefox.py",
    "web/test_serving.py",
]


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would start with the files of most tests


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    places = {Path(__file__).parent / name: place for place, name in enumerate(LONG)}
    items.sort(key=lambda item: places.get(item.path, len(LONG)))
    gc.freeze()  # the libraries are loaded by now, and need never be searched for garbage


@pytest.fixture(autouse=True, scope="session")
def own_vector_cache(tmp_path_factory):
    """Downloads stay in the usual cache. Vectors do not, so that no run leans on the last."""
    folder = tmp_path_factory.mktemp("vectors")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(content_cache, "cache_folder", lambda part: folder / part)
        yield folder


@pytest.fixture(autouse=True, scope="session")
def one_thread_unless_asked():
    """Every core has a worker, and ONNX Runtime's threads spin while they wait for each other."""
    from phototale.runtime.sessions import Runtime

    def open_(runtime, path, threads=None, weights=None, real=Runtime.open):
        return real(runtime, path, threads or runtime.threads or 1, weights)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Runtime, "open", open_)
        yield


@pytest.fixture(autouse=True, scope="session")
def one_meteor():
    """The jar reads its paraphrases for seconds, and keeps nothing from one story to the next."""
    # The scorer names the class in an annotation, so it is imported before the patch.
    from phototale.papers.scoring import meteor, scorer  # noqa: F401

    real = meteor.Meteor

    @cache
    def shared():
        with pytest.MonkeyPatch.context() as bare:
            bare.setenv("PATH", "")  # it must bring its own Java
            jar = real()
        jar.ask, jar.close = cache(jar.ask), lambda: None
        return jar

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(meteor, "Meteor", lambda folder=None: real(folder) if folder else shared())
        yield
    if shared.cache_info().currsize:
        real.close(shared())


@pytest.fixture(autouse=True, scope="session")
def operators_listed_once():
    """For each graph, PyTorch's exporter spends a second on the same table of its operators."""
    with pytest.MonkeyPatch.context() as patch:
        if "phototale.papers.training.export" in sys.modules:
            from torch.onnx._internal.exporter._registration import ONNXRegistry

            listed = cache(ONNXRegistry.from_torchlib)

            def copied(**version):
                registry = copy(listed(**version))
                registry.functions = {name: [*each] for name, each in registry.functions.items()}
                return registry

            patch.setattr(ONNXRegistry, "from_torchlib", staticmethod(copied))
        yield


@pytest.fixture(scope="session")
def outside():
    if not os.environ.get("PHOTOTALE_TEST_DATA"):
        pytest.skip("PHOTOTALE_TEST_DATA is not set")
    return Path(os.environ["PHOTOTALE_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """Real photographs from scikit-image: an astronaut, a rocket, coffee, a cat, a motorcycle."""
    import skimage.data

    folder = tmp_path_factory.mktemp("album é 写真")
    for number, name in enumerate(SAMPLES, 1):
        image = Image.open(Path(skimage.data.data_dir, name)).convert("RGB")
        image.save(folder / f"{number}-{Path(name).stem}.jpg", quality=90)
    return folder


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    from toys import make_toy

    return make_toy(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def captioned_toy(tmp_path_factory):
    from toys import make_toy

    return make_toy(tmp_path_factory.mktemp("captioned"), "captions", "some/encoder")


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory):
    from tiny_models import make_tiny

    return make_tiny(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def tiny(tiny_weights, monkeypatch):
    """A random observant model in `tiny.folder`. It needs no download, and has its own cache."""
    from tiny_models import Thumbnails

    monkeypatch.setenv("PHOTOTALE_CACHE", str(tiny_weights.cache))
    monkeypatch.setattr("phototale.telling.pipeline.encoder_named", lambda *_: Thumbnails())
    return tiny_weights


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `phototale ...` in this process, and gives its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["phototale", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code or 0, *capsys.readouterr()

    return run
