"""Recurrent decoders and guidance, as the search drives them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from phototale.papers.beam_search.beam import StoriesSoFar, WordIds, Writer
from phototale.papers.corpus.vocabulary import END


@dataclass(frozen=True)
class Brief:
    """What a sentence decoder is told about a batch of stories."""

    context: np.ndarray
    """(stories, slots, width)."""
    start: np.ndarray
    """(stories, slots, width)."""
    cues: Callable[[int, Sequence[WordIds]], np.ndarray]
    """The (CUES,) words for a story's next slot, given its sentences so far."""
    part_starts: Sequence[Sequence[int]] = ()
    """The slots at which each story's parts begin. Empty when each has one."""


Step = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Sequence[np.ndarray]]
"""`Decoder.step`: (words, state, context, cues) to (log-probabilities, state)."""


class RecurrentWriter:
    def __init__(self, step: Step, brief: Brief) -> None:
        self._step = step
        self._brief = brief

    def begin(self, slot: int, stories: np.ndarray, told: StoriesSoFar) -> np.ndarray:
        self._state = self._first_state(slot, stories, told)
        self._context = self._brief.context[stories, slot]
        self._cues = np.array([self._brief.cues(story, told[story]) for story in stories])
        return self.step(np.arange(len(stories)), np.full(len(stories), END, np.int64))

    def step(self, parents: np.ndarray, words: np.ndarray) -> np.ndarray:
        self._context, self._cues = self._context[parents], self._cues[parents]
        scores, self._state = self._step(words, self._state[parents], self._context, self._cues)
        return scores

    def _first_state(self, slot: int, stories: np.ndarray, told: StoriesSoFar) -> np.ndarray:
        return self._brief.start[stories, slot]


class CarryingWriter(RecurrentWriter):
    """For a decoder that carries its state on through a part. It gets that state by reading
    the sentences that stand, so it follows a user's sentence as it does one of its own."""

    def __init__(self, opening: Step, size: int, step: Step, brief: Brief) -> None:
        super().__init__(step, brief)
        self._opening = opening
        self._carried = np.zeros((len(brief.start), size), np.float32)
        self._read = np.zeros(len(brief.start), int)  # each story's sentences in `_carried`

    def _first_state(self, slot: int, stories: np.ndarray, told: StoriesSoFar) -> np.ndarray:
        for earlier in range(self._read[stories].min(), slot):
            self._catch_up(earlier, stories[self._read[stories] == earlier], told)
        return self._opened(slot, stories)

    def _catch_up(self, slot: int, stories: np.ndarray, told: StoriesSoFar) -> None:
        state, context = self._opened(slot, stories), self._brief.context[stories, slot]
        cues = np.array([self._brief.cues(story, told[story][:slot]) for story in stories])
        sentences = [(END, *told[story][slot]) for story in stories]
        for t in range(max(map(len, sentences))):
            rows = [row for row, sentence in enumerate(sentences) if t < len(sentence)]
            words = np.array([sentences[row][t] for row in rows], np.int64)
            state[rows] = self._step(words, state[rows], context[rows], cues[rows])[1]
        self._carried[stories], self._read[stories] = state, slot + 1

    def _opened(self, slot: int, stories: np.ndarray) -> np.ndarray:
        brief = self._brief
        starts = brief.part_starts or [[0]] * len(brief.start)
        first = np.array([slot in starts[story] for story in stories])
        state = self._carried[stories] * ~first[:, None]
        plan = brief.start[stories, slot], brief.context[stories, slot]
        return self._opening(state, *plan, first)[0]


class GuidedWriter:
    """Favours the words that the photos, and not habit, make likely.

    Each story's blind twin is one more story in the same batch, so a step reads the decoder's
    weights once for both.
    """

    PLAUSIBLE = 2.5
    """Only words this near the best, in log-probability, can gain."""

    def __init__(
        self, writer: Callable[[Brief], Writer], seen: Brief, blind: Brief, strength: float
    ) -> None:
        self._stories = stories = len(seen.context)
        self._strength = strength
        self._both = writer(
            Brief(
                np.concatenate([seen.context, blind.context]),
                np.concatenate([seen.start, blind.start]),
                lambda i, told: (seen if i < stories else blind).cues(i % stories, told),
                [*seen.part_starts] * 2,
            )
        )

    def begin(self, slot: int, stories: np.ndarray, told: StoriesSoFar) -> np.ndarray:
        both = np.concatenate([stories, stories + self._stories])
        return self._mix(self._both.begin(slot, both, [*told, *told]))

    def step(self, parents: np.ndarray, words: np.ndarray) -> np.ndarray:
        both = np.concatenate([parents, parents + self._rows])
        return self._mix(self._both.step(both, np.tile(words, 2)))

    def _mix(self, scores: np.ndarray) -> np.ndarray:
        seen, blind = np.split(scores, 2)
        self._rows = len(seen)
        plausible = seen > seen.max(1, keepdims=True) - self.PLAUSIBLE
        gain = (seen - blind).clip(-3, 3)
        return seen + self._strength * np.where(plausible, gain, gain.clip(max=0))
