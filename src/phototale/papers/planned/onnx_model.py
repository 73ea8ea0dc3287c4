"""An exported model's folder as a `Model`, on ONNX Runtime."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np

from phototale.errors import ModelError
from phototale.narrators.folders import model_folder
from phototale.papers.beam_search.beam import Writer
from phototale.papers.beam_search.consensus import Phrases
from phototale.papers.planned.description import Description
from phototale.papers.planned.language_graph import prepare_decoder
from phototale.papers.planned.language_writer import LanguageWriter
from phototale.papers.planned.model import Model
from phototale.papers.planned.side import Side
from phototale.papers.planned.writers import Brief, CarryingWriter, RecurrentWriter
from phototale.runtime.sessions import Runtime
from phototale.runtime.weights import read_arrays
from phototale.vision.bridge import Bridge


def load_model(model: str | os.PathLike[str], runtime: Runtime) -> Model:
    """A name in a model's folder is never imported: any decoder but the language model brings its
    own graph."""
    folder = model_folder(model)
    description = Description.load(folder)
    if (folder / "run.json").exists():
        raise ModelError(f"{folder}: a run; make a model of it with `phototale export`")
    bridge = Bridge.load(folder) if description.features.source == "captions" else None
    weights = read_arrays(folder / "weights.safetensors")
    planner = runtime.open(folder / "planner.onnx", weights=weights)
    names = [output.name for output in planner.get_outputs()]

    def plan(*inputs: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(names, planner(*inputs), strict=True))

    writer: Callable[[Brief], Writer]
    if description.base:
        path = prepare_decoder(folder, description, runtime)
        step, words = runtime.open(path), np.load(path.with_name("words.npy"))
        pasts = [each.shape for each in step.get_inputs() if each.name.startswith("past")]
        writer = partial(LanguageWriter, step, (len(pasts), pasts[0][0], pasts[0][2]))
    else:
        step = runtime.open(folder / "decoder.onnx", weights=weights)
        writer, words = partial(RecurrentWriter, step), weights["decoder.embedding.weight"]
        if description.carries:
            opening = runtime.open(folder / "opening.onnx", weights=weights)
            writer = partial(CarryingWriter, opening, opening.get_inputs()[0].shape[1], step)
    tables = Phrases.load(folder), Side.load(folder, description, bridge)
    return Model(description, bridge, plan, writer, words, *tables)
