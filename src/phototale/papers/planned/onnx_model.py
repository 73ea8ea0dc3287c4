"""An exported model's folder as a `Model`, on ONNX Runtime."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from phototale.errors import ModelError
from phototale.narrators.folders import model_folder
from phototale.papers.beam_search.consensus import Phrases
from phototale.papers.planned.description import Description
from phototale.papers.planned.language_writer import OnnxLanguageDecoder
from phototale.papers.planned.model import Model, planner_inputs
from phototale.papers.planned.onnx_decoder import OnnxDecoder, by_position, read_weights
from phototale.papers.planned.side import Side
from phototale.runtime.sessions import Runtime
from phototale.vision.bridge import Bridge


def load_model(model: str | os.PathLike[str], runtime: Runtime) -> Model:
    folder = model_folder(model)
    description = Description.load(folder)
    if (folder / "run.json").exists():
        raise ModelError(f"{folder}: a run; make a model of it with `phototale export`")
    bridge = Bridge.load(folder) if description.features.source == "captions" else None
    plan = load_planner(folder, description, runtime)
    decoder, side = (
        onnx_decoder(folder, description, runtime),
        Side.load(folder, description, bridge),
    )
    rest = decoder.word_vectors, Phrases.load(folder), decoder.batch, side
    return Model(description, bridge, plan, decoder.writer(), *rest)


def load_planner(
    folder: Path, description: Description, runtime: Runtime
) -> Callable[..., dict[str, np.ndarray]]:
    weights = read_weights(folder, "centre.", "planner.", "manner.", "selector.", "reader.")
    session = runtime.open(folder / "planner.onnx", weights=weights)
    names = [output.name for output in session.get_outputs()]
    run = by_position(session, planner_inputs(description))
    return lambda *inputs: dict(zip(names, run(*inputs), strict=True))


def onnx_decoder(folder: Path, description: Description, runtime: Runtime) -> OnnxDecoder:
    """A name in a model's folder is never imported: any other decoder brings its own graph."""
    kind = OnnxLanguageDecoder if description.decoder == "language" else OnnxDecoder
    return kind(folder, description, runtime)
