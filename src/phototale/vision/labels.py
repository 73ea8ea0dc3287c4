"""What SigLIP takes a photo's subject and an album's occasion to be, from fixed lists.

It sees what no one description says: that a horse, an old car and a gymnast are a parade.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

_SCALE = 80  # from cosines to logits


def likely_occasions(vectors: Sequence[np.ndarray]) -> tuple[str, ...]:
    return _likely("occasions", np.mean(vectors, 0), 0.055, 0.02) if vectors else ()


def likely_subjects(vector: np.ndarray) -> tuple[str, ...]:
    return _likely("subjects", vector, 0.06, 0.035)


def subject_vector(vector: np.ndarray) -> np.ndarray:
    """The subjects' vectors, averaged by their chances in this photo."""
    table = _labels("subjects")[1]
    chances = np.exp(_SCALE * (table @ vector))
    return np.asarray(chances / chances.sum() @ table - table.mean(0))


def all_occasions() -> tuple[str, ...]:
    return _labels("occasions")[0]


def labels_file(kind: str) -> Path:
    """It has a vector under each label, from tools/prompts.py."""
    return Path(__file__).with_name(f"{kind}.safetensors")


def _likely(kind: str, vector: np.ndarray, least: float, margin: float) -> tuple[str, ...]:
    """Up to three, best first, with a cosine of `least` and within `margin` of the best."""
    names, table = _labels(kind)
    cosines = table @ vector
    floor = max(least, cosines.max() - margin)
    return tuple(names[at] for at in np.argsort(-cosines)[:3] if cosines[at] >= floor)


@cache
def _labels(kind: str) -> tuple[tuple[str, ...], np.ndarray]:
    names, vectors = zip(*sorted(load_file(labels_file(kind)).items()), strict=True)
    return names, np.array(vectors, np.float32)
