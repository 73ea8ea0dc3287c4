"""Side inputs: a bag of word sequences for each photo, from a table that training gathers."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from phototale.errors import ModelError, OptionError
from phototale.papers.corpus.readers import Example
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.corpus.vocabulary import END, Vocabulary
from phototale.papers.parts import SOURCES
from phototale.papers.planned.description import Description
from phototale.runtime.weights import read_arrays
from phototale.vision.bridge import Bridge
from phototale.vision.vectors import products, unit

SIDE = "side.safetensors"
CHUNK = 512  # photos at a time, since each has a chance for every word
_WORDS = 1000  # the commonest content words can be cues; a rare one would give its sentence away
_SHRINK = 20  # photos' worth of doubt about a word's mean photo


class Side:
    """A source of side inputs. It runs in `tell` too, so it needs no PyTorch and no other file.

    Each goes by a photo's cue words. A model of captions has its bridge for those. In a model of
    photos, a photo suggests the words whose training photos it most resembles.
    """

    marks: ClassVar[int] = 0
    """Tokens of its own, such as relations. They are numbered on from the vocabulary."""
    quotes: ClassVar[bool] = False
    """Whether its table holds the training stories' sentences."""

    def __init__(self, description: Description, bridge: Bridge | None, cues: int) -> None:
        if cues < 1:
            raise ValueError("`cues` must be 1 or more")
        assert description.side is not None
        self._shape, self._cues = (description.side.items, description.side.longest), cues
        self.vocabulary, self.bridge = Vocabulary(description.words), bridge
        self.table: dict[str, np.ndarray] = {}

    @staticmethod
    def of(description: Description, bridge: Bridge | None) -> "Side | None":
        """The description's source, if it names one, with an empty table."""
        side = description.side
        return SOURCES.build(side.source, description, bridge, **side.settings) if side else None

    @staticmethod
    def load(folder: Path, description: Description, bridge: Bridge | None) -> "Side | None":
        try:
            side = Side.of(description, bridge)
        except (OptionError, TypeError) as error:
            raise ModelError(f"{folder}: its side inputs cannot be made ({error})") from error
        if side:
            side.table = read_arrays(folder / SIDE)
        return side

    def sequences(
        self, vectors: np.ndarray, from_text: np.ndarray, albums: Sequence[str | None]
    ) -> Sequence[Sequence[Sequence[int]]]:
        """For each visible photo, its word sequences, best first. `vectors` are the encoder's,
        and `from_text` marks those of text. A photo's album is None in `tell`."""
        raise NotImplementedError

    def bags(
        self, vectors: np.ndarray, from_text: np.ndarray | bool, albums: Sequence[str | None]
    ) -> np.ndarray:
        """The sequences as (photos, items, longest), padded with END."""
        (items, longest), from_text = self._shape, np.broadcast_to(from_text, len(vectors))
        bags = np.full((len(vectors), items, longest), END, np.int32)
        for start in range(0, len(vectors), CHUNK):
            part = slice(start, start + CHUNK)
            found = self.sequences(vectors[part].astype(np.float32), from_text[part], albums[part])
            for bag, sequences in zip(bags[part], found, strict=True):
                for row, words in zip(bag, sequences, strict=False):
                    row[: len(words)] = words[:longest]
        return bags

    def gather(self, stories: Sequence[Example], store: FeatureStore) -> None:
        """Fill the table, once, from the training stories. The run and its exports keep it."""
        if self.bridge:
            return
        vocabulary, rows = self.vocabulary, dict[str, int]()
        told: dict[int, set[int]] = {}
        for story in stories:
            for photo, sentence in zip(story.photos, story.sentences, strict=False):
                row = rows.setdefault(photo, len(rows))
                for word in vocabulary.encode(sentence):
                    if vocabulary.content[word]:
                        told.setdefault(int(vocabulary.stems[word]), set()).add(row)
        vectors = store.read(list(rows))
        self.table = {"mean": vectors.mean(0, dtype=np.float32)}
        directions = self.directions(vectors, False)
        words = sorted(told, key=lambda word: (-len(told[word]), word))[:_WORDS]
        looks = np.zeros((len(vocabulary), vectors.shape[1]), np.float32)
        for word in words:
            looks[word] = directions[sorted(told[word])].sum(0) / (len(told[word]) + _SHRINK)
        kept = np.array([END, *words])
        self.table |= {"cue_words": kept, "cue_looks": looks[kept]}

    def directions(self, vectors: np.ndarray, from_text: np.ndarray | bool) -> np.ndarray:
        """Of length 1, from the mean training photo."""
        if self.bridge:
            return unit(self.bridge.cross(vectors, from_text))
        return unit(vectors - self.table["mean"])

    def cue_words(self, vectors: np.ndarray, from_text: np.ndarray | bool) -> np.ndarray:
        """(photos, cues): stems, best first, padded with END."""
        if self.bridge:
            appeal = self.bridge.appeal(self.bridge.chances(vectors, from_text))
            words = np.arange(appeal.shape[1])
        else:
            appeal = products(self.directions(vectors, from_text), self.table["cue_looks"])
            words = self.table["cue_words"]
        best = highest(appeal, self._cues)
        return np.where(np.take_along_axis(appeal, best, 1) > 0, words[best], END)


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` highest scores, best first."""
    count = min(count, scores.shape[1])
    best = np.argpartition(scores, -count, 1)[:, -count:]
    order = np.lexsort((best, -np.take_along_axis(scores, best, 1)))
    return np.take_along_axis(best, order, 1)
