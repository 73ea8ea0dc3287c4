"""The GRU decoder and guidance, as the search drives them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from phototale.corpus.vocabulary import END
from phototale.telling.search import Sentence, Told, Writer


@dataclass(frozen=True)
class Brief:
    """What a sentence decoder is told about a batch of stories."""

    context: np.ndarray
    """(stories, slots, width)."""
    start: np.ndarray
    """(stories, slots, width)."""
    cues: Callable[[int, Sequence[Sentence]], np.ndarray]
    """The (CUES,) words for a story's next slot, given its sentences so far."""


GruStep = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Sequence[np.ndarray]]
"""(words, state, context, cues) to (log-probabilities, state)."""


class GruWriter:
    def __init__(self, step: GruStep, brief: Brief) -> None:
        self._step = step
        self._brief = brief

    def begin(self, slot: int, stories: np.ndarray, told: Told) -> np.ndarray:
        self._state = self._brief.start[stories, slot]
        self._context = self._brief.context[stories, slot]
        self._cues = np.array([self._brief.cues(story, told[story]) for story in stories])
        return self.step(np.arange(len(stories)), np.full(len(stories), END, np.int64))

    def step(self, parents: np.ndarray, words: np.ndarray) -> np.ndarray:
        self._context, self._cues = self._context[parents], self._cues[parents]
        scores, self._state = self._step(words, self._state[parents], self._context, self._cues)
        return scores


class GuidedWriter:
    """Favours the words that the photos, and not habit, make likely."""

    PLAUSIBLE = 2.5
    """Only words this near the best, in log-probability, can gain."""

    def __init__(self, seen: Writer, blind: Writer, strength: float) -> None:
        self._seen, self._blind, self._strength = seen, blind, strength

    def begin(self, slot: int, stories: np.ndarray, told: Told) -> np.ndarray:
        return self._mix(*(w.begin(slot, stories, told) for w in (self._seen, self._blind)))

    def step(self, parents: np.ndarray, words: np.ndarray) -> np.ndarray:
        return self._mix(*(w.step(parents, words) for w in (self._seen, self._blind)))

    def _mix(self, seen: np.ndarray, blind: np.ndarray) -> np.ndarray:
        plausible = seen > seen.max(1, keepdims=True) - self.PLAUSIBLE
        gain = (seen - blind).clip(-3, 3)
        return seen + self._strength * np.where(plausible, gain, gain.clip(max=0))
