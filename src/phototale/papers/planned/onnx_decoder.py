"""An exported sentence decoder on ONNX Runtime, and the weights that fill its graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from phototale.papers.beam_search.beam import Writer
from phototale.papers.planned.description import Description
from phototale.papers.planned.writers import Brief, CarryingWriter, RecurrentWriter
from phototale.runtime.sessions import Runtime, Session
from phototale.runtime.weights import read_arrays

STEP_INPUTS = ("words", "state", "context", "cues")
OPENING_INPUTS = ("state", "start", "context", "first")
OPENING = "opening.onnx"


@dataclass(frozen=True)
class OnnxDecoder:
    """Any decoder whose `step` was exported as `decoder.onnx`."""

    folder: Path
    description: Description
    runtime: Runtime
    batch: ClassVar[int] = 128
    """Stories that are best told at once."""

    def prepare(self) -> Path:
        """Its graph, after fetching and building whatever that needs."""
        return self.folder / "decoder.onnx"

    def writer(self) -> Callable[[Brief], Writer]:
        if self.description.carries:
            return partial(CarryingWriter, *self.opening(), self.step())
        return partial(RecurrentWriter, self.step())

    def opening(self) -> tuple[Callable[..., list[np.ndarray]], int]:
        """A carrying decoder's `open_sentence`, and the size of its state."""
        weights = read_weights(self.folder, "decoder.")
        session = self.runtime.open(self.folder / OPENING, weights=weights)
        return by_position(session, OPENING_INPUTS), session.get_inputs()[0].shape[1]

    def step(self) -> Callable[..., list[np.ndarray]]:
        weights = read_weights(self.folder, "decoder.")
        return by_position(self.runtime.open(self.prepare(), weights=weights), STEP_INPUTS)

    def word_vectors(self) -> np.ndarray:
        name = "decoder.embedding.weight"
        return read_weights(self.folder, name)[name]


def read_weights(folder: Path, *prefixes: str) -> dict[str, np.ndarray]:
    stored = read_arrays(folder / "weights.safetensors")
    found = {name: array for name, array in stored.items() if name.startswith(prefixes)}
    return {k: v.astype(np.float32) if v.dtype == np.float16 else v for k, v in found.items()}


def by_position(session: Session, names: Sequence[str]) -> Callable[..., list[np.ndarray]]:
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))
