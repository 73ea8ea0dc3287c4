"""Each recipe that uses a shared part, from training to `tell`."""

import sys

import numpy as np
import pytest
import torch
import toys
from baselines.systems import tiny
from PIL import Image
from safetensors.numpy import load_file

import phototale
from phototale.papers.training import export
from phototale.papers.training.loop import train
from phototale.papers.training.predict import Request, predict
from phototale.papers.training.recipe import load_recipe, recipe_names

WIDTH = 768  # a model of captions is checked against SigLIP's word vectors


def shares_a_part(recipe):
    named = recipe.selector.kind or recipe.side.source.kind
    terms = recipe.objective.losses or recipe.objective.rewards
    return named or terms or recipe.decoder.kind not in ("gru", "language")


class Colours:
    """An encoder that needs no download."""

    name = identity = "colours"
    side = 16

    def photo(self, image):
        return np.resize(np.asarray(image, np.float32).mean((0, 1)) / 128 - 1, WIDTH)


class Stopped(Exception):
    pass


def systems():
    return [name for name in recipe_names() if shares_a_part(load_recipe(name))]


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(toys, "WIDTH", WIDTH)
        return toys.make_toy(tmp_path_factory.mktemp("few"), "captions", "some/encoder", count=54)


@pytest.fixture(scope="module")
def graphs():
    return {}


@pytest.mark.parametrize("name", systems())
def test_it_trains_resumes_predicts_exports_and_tells(name, few, graphs, tmp_path, monkeypatch):
    recipe = tiny(name, tmp_path, "decoder.dropout=0.1", "training.save_seconds=0")
    unbroken = train(recipe, few.inputs, tmp_path / "unbroken")

    def stop(_, step, steps):
        if step == steps - 1:  # in the second stage, after a turn of each kind
            raise Stopped

    with pytest.raises(Stopped):
        train(recipe, few.inputs, tmp_path / "run", stop)
    run = train(recipe, few.inputs, tmp_path / "run")
    torch.testing.assert_close(run.weights("last"), unbroken.weights("last"), rtol=0, atol=0)

    def trace(module, real=export._graph):
        """A graph holds no weights, so recipes that differ only in their objective share it."""
        planner, inputs = (recipe.planner, recipe.selector, recipe.side), [*module.example(1)]
        key = repr((inputs, planner if "vectors" in inputs else recipe.decoder, module))
        return graphs.get(key) or graphs.setdefault(key, real(module))

    monkeypatch.setattr(export, "_graph", trace)
    model = tmp_path / "model"
    export.export_run(run.folder, model)
    assert load_file(model / "weights.safetensors").keys() == run.network().state_dict().keys()

    # With the export's own rounded weights, PyTorch must write the very same stories.
    request = Request(few.stories, few.features, "val", hidden=1)
    exported = predict(str(model), request)[0]
    (run.folder / "best.safetensors").write_bytes((model / "weights.safetensors").read_bytes())
    assert predict(str(run.folder), request)[0] == exported and len(exported) == 5

    photos = [tmp_path / f"{colour}.png" for colour in ("red", "green", "blue")]
    for photo in photos:
        Image.new("RGB", (32, 32), photo.stem).save(photo)
    monkeypatch.setattr("phototale.telling.pipeline.encoder_named", lambda *_: Colours())
    monkeypatch.setitem(sys.modules, "torch", None)  # importing it now fails
    story = phototale.tell(photos, model=model, hide=[2], say=[[1, "We saw a boat."]])
    assert story.moments[0].text == "We saw a boat."
    assert len(story.moments) == 3 and all(moment.text for moment in story.moments)
