"""The search's rule for VIST's metrics: say what people who told these photos would have said.

Those metrics count the phrases that a story shares with five human ones. So a word earns the
chance that the phrases it completes are in one of them. It scores well and reads dully.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from phototale.papers.beam_search.beam import Drafts, WordIds
from phototale.papers.corpus.vocabulary import END
from phototale.runtime.weights import read_arrays

PHRASES = "phrases.safetensors"
MAX_PHRASE_WORDS = 4
_REFERENCES = 5
_WEIGHT_BY_LENGTH = np.array([0, 4, 4, 11, 28])  # a rarer match moves BLEU more; set on validation


@dataclass(frozen=True)
class Phrases:
    """A logistic regression from a story's mean vector to the common phrases that it holds."""

    words: np.ndarray
    """(phrases, MAX_PHRASE_WORDS), filled out with END."""
    earlier: np.ndarray
    """(phrases,): a second use of a phrase is a row of its own, with 1 here."""
    shares: np.ndarray
    """(phrases,): the share of all stories that hold each."""
    topics: np.ndarray
    """(features, topics)."""
    weights: np.ndarray
    """(topics, phrases)."""
    bias: np.ndarray

    def gains(self, vectors: np.ndarray) -> np.ndarray:
        """(stories, phrases): what each phrase is expected to add to the scores."""
        topics = vectors @ self.topics.astype(np.float32)
        chances = 1 / (1 + np.exp(-(topics @ self.weights.astype(np.float32) + self.bias)))
        matched = 1 - (1 - chances) ** _REFERENCES
        lengths = (self.words != END).sum(1)
        return _WEIGHT_BY_LENGTH[lengths] * matched + np.log(self.shares) ** 2 * chances

    @cached_property
    def rows(self) -> dict[tuple[WordIds, int], int]:
        """By phrase and its earlier uses."""
        phrases = (tuple(word for word in words if word != END) for words in self.words.tolist())
        return {
            key: row for row, key in enumerate(zip(phrases, self.earlier.tolist(), strict=True))
        }

    @cached_property
    def after(self) -> dict[WordIds, np.ndarray]:
        """For each beginning, the words that complete a phrase, and the rows of its first use."""
        found: dict[WordIds, list[tuple[int, int]]] = {}
        for (phrase, earlier), row in self.rows.items():
            if not earlier:
                found.setdefault(phrase[:-1], []).append((phrase[-1], row))
        return {beginning: np.array(pairs).T for beginning, pairs in found.items()}

    @classmethod
    def load(cls, folder: Path) -> "Phrases | None":
        """None for a model whose recipe has no `consensus`."""
        return read_arrays(folder / PHRASES, cls) if (folder / PHRASES).exists() else None


class Consensus:
    """Phrases run on across sentences, as they do for the metrics."""

    def __init__(self, phrases: Phrases, gains: np.ndarray) -> None:
        self._phrases, self._gains = phrases, gains.astype(np.float32)

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        for row, (story, words) in enumerate(drafts):
            said = sum(drafts.told[story], ()) + words
            ends = list(range(len(said)))  # where the beginning has been followed by a word before
            for size in range(min(MAX_PHRASE_WORDS, len(said) + 1)):
                beginning = said[len(said) - size :]
                if beginning not in self._phrases.after:
                    break
                if size:
                    ends = [end for end in ends if end >= size and said[end - size] == beginning[0]]
                used = Counter(said[end] for end in ends)
                scores[row] += self._earned(self._gains[story], beginning, used, scores.shape[1])

    def _earned(
        self, gains: np.ndarray, beginning: WordIds, used: Counter[int], size: int
    ) -> np.ndarray:
        words, rows = self._phrases.after[beginning]
        earned = np.zeros(size, np.float32)
        earned[words] = gains[rows]
        for word, count in used.items():
            row = self._phrases.rows.get(((*beginning, word), count))
            earned[word] = 0 if row is None else gains[row]
        return earned
