"""The bridge: from SigLIP's photo vectors into the space of the captions that a model learnt from.

Photos and text lie in different regions of SigLIP's space, but a photo's nearest captions are the
right ones. So a photo becomes a weighted mean of clusters of captions, and their words say what
it probably shows.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from phototale.runtime.weights import read_arrays
from phototale.vision.vectors import products, unit

BRIDGE = "bridge.safetensors"
# Cosines between two texts spread wider than those between a photo and a text.
PHOTO_TEMPERATURE = 0.02
TEXT_TEMPERATURE = 0.025
_NEAREST = 96


@dataclass(frozen=True)
class Bridge:
    mean: np.ndarray
    """(width,): the mean caption vector."""
    levels: np.ndarray
    """(centroids, width) in int8: each centroid less the mean, over its scale."""
    scales: np.ndarray
    words: np.ndarray
    """(centroids, n): each centroid's commonest cue words."""
    shares: np.ndarray
    """(centroids, n): the share of its captions that hold each."""
    tellable: np.ndarray
    """(vocabulary,): how often a caption's word is in the story's sentence too; 0 if no cue."""

    def cross(self, vectors: np.ndarray, from_text: np.ndarray | bool) -> np.ndarray:
        """What the planner reads. `from_text` marks the vectors that came from text."""
        centred = vectors.astype(np.float32) - self.mean
        photos = ~np.broadcast_to(from_text, len(vectors))
        nearest, weights = self._neighbours(vectors[photos], False)
        for row, clusters, shares in zip(np.flatnonzero(photos), nearest, weights, strict=True):
            centred[row] = np.einsum(
                "c,cw->w", shares * self.scales[clusters], self.levels[clusters]
            )
        size = np.linalg.norm(centred, axis=-1, keepdims=True).clip(1e-6)
        return centred / size * np.float32(len(self.mean) ** 0.5)

    def chances(self, vectors: np.ndarray, from_text: np.ndarray | bool) -> np.ndarray:
        """(vectors, vocabulary): the chance that a caption of each would hold each cue word."""
        nearest, weights = self._neighbours(vectors, from_text)
        size = len(self.tellable)
        places = self.words[nearest] + size * np.arange(len(vectors))[:, None, None]
        mass = weights[..., None] * self.shares[nearest]
        sums = np.bincount(places.ravel(), mass.ravel(), size * len(vectors))
        return sums.reshape(-1, size).astype(np.float32)

    def appeal(self, chances: np.ndarray, power: float = 0.35) -> np.ndarray:
        """How good a cue each word is: likely to be seen, and the kind that stories mention."""
        return chances * self.tellable**power

    def centroids(self) -> np.ndarray:
        return self.levels * self.scales[:, None] + self.mean

    @classmethod
    def load(cls, folder: Path) -> "Bridge":
        return read_arrays(folder / BRIDGE, cls)

    @cached_property
    def _directions(self) -> np.ndarray:
        return unit(self.centroids())

    def _neighbours(
        self, vectors: np.ndarray, from_text: np.ndarray | bool
    ) -> tuple[np.ndarray, np.ndarray]:
        cosines = products(vectors.astype(np.float32), self._directions)
        count = min(_NEAREST, len(self.levels))
        nearest = np.argpartition(cosines, -count, 1)[:, -count:]
        cosines = np.take_along_axis(cosines, nearest, 1)
        temperature = np.where(from_text, TEXT_TEMPERATURE, PHOTO_TEMPERATURE).reshape(-1, 1)
        weights = np.exp((cosines - cosines.max(1, keepdims=True)) / temperature)
        return nearest, weights / weights.sum(1, keepdims=True)
