"""XE-TG's textual evidence: what was told of similar training photos."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from phototale.papers.corpus.readers import Example
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.corpus.vocabulary import END
from phototale.papers.planned.description import Description
from phototale.papers.planned.side import CHUNK, Side, highest
from phototale.vision.bridge import Bridge
from phototale.vision.vectors import products, unit

_KEPT_WORDS = 30  # words kept of a sentence


class Retrieved(Side):
    """A `shortlist` by cosine, ranked by shared cue words. A photo brings its first sentence."""

    quotes = True

    def __init__(
        self, description: Description, bridge: Bridge | None, shortlist: int = 32, cues: int = 8
    ) -> None:
        super().__init__(description, bridge, cues)
        if shortlist < 1:
            raise ValueError("`shortlist` must be 1 or more")
        self.shortlist = shortlist

    def gather(self, stories: Sequence[Example], store: FeatureStore) -> None:
        told: dict[str, str] = {}
        for story in stories:
            for photo, sentence in zip(story.photos, story.sentences, strict=False):
                told.setdefault(photo, sentence)
        sentences = np.full((len(told), _KEPT_WORDS), END, np.int32)
        for row, sentence in zip(sentences, told.values(), strict=True):
            words = self.vocabulary.encode(sentence)[:_KEPT_WORDS]
            row[: len(words)] = words

        super().gather(stories, store)
        from_text = store.features.source == "captions"
        photos, levels, cues = list(told), [], []
        for start in range(0, len(photos), CHUNK):
            vectors = store.read(photos[start : start + CHUNK]).astype(np.float32)
            directions = self.directions(vectors, from_text)
            scales = np.abs(directions).max(1, keepdims=True).clip(1e-9) / 127
            levels.append(np.rint(directions / scales).astype(np.int8))
            cues.append(self.cue_words(vectors, from_text))
        rows = {photo: row for row, photo in enumerate(photos)}
        held = {(_number(s.album), rows[photo]) for s in stories for photo in s.photos}
        self.table |= {
            "levels": np.vstack(levels),
            "cues": np.vstack(cues).astype(np.int32),
            "sentences": sentences,
            "albums": np.array(sorted(held), np.int64),  # pairs: two albums may share a photo
        }

    def sequences(
        self, vectors: np.ndarray, from_text: np.ndarray, albums: Sequence[str | None]
    ) -> list[list[list[int]]]:
        table = self.table
        cosines = products(self.directions(vectors, from_text), self._directions)
        numbers, rows = table["albums"].T
        for row, album in zip(cosines, albums, strict=True):
            if album is not None:
                row[rows[numbers == _number(album)]] = -np.inf
        cues, bags = self.cue_words(vectors, from_text), []
        for row, near, own in zip(cosines, highest(cosines, self.shortlist), cues, strict=True):
            near = near[row[near] > -np.inf]
            overlap = (table["cues"][near][..., None] == own[own != END]).sum((1, 2))
            bags.append(table["sentences"][near[np.argsort(-overlap, kind="stable")]].tolist())
        return bags

    @cached_property
    def _directions(self) -> np.ndarray:
        return unit(self.table["levels"].astype(np.float32))


def _number(album: str) -> int:
    """A table holds only numbers."""
    return int.from_bytes(hashlib.sha256(album.encode()).digest()[:7], "big")
