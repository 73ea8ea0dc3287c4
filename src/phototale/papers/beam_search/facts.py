"""The search's rules for what is true: the user's facts, and what the photos show."""

from collections.abc import Callable, Sequence

import numpy as np

from phototale.english import lexicon
from phototale.papers.beam_search.beam import BANNED, Drafts, WordIds
from phototale.papers.corpus.vocabulary import END, Vocabulary

_PLACE_DUE_AFTER = 8  # words, after which "in" must be followed by the place
_REWARD_DECAY = 0.8  # rewards shrink with each point earned, or a sentence becomes a list


class WordBias:
    """Adds `bias(story, sentences so far)`, a score for every word, through a whole sentence."""

    def __init__(self, bias: Callable[[int, Sequence[WordIds]], np.ndarray]) -> None:
        self._bias = bias

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        if not drafts.length:
            self._stories = drafts.stories
            self._biases = np.array([self._bias(s, drafts.told[s]) for s in drafts.stories])
        biases = self._biases[np.searchsorted(self._stories, drafts.stories)]
        said = np.arange(len(scores))[:, None], drafts.words
        left = _REWARD_DECAY ** biases[said].clip(0).sum(1, keepdims=True)
        biases[said] = biases[said].clip(max=0)  # a word earns its reward once
        scores += np.minimum(biases, left * biases)


class Subject:
    """The sentence in `slot` begins with `words`.

    Names enter the story this way, together, since the model cannot tell whose face is whose.
    """

    def __init__(self, slot: int, words: Sequence[int]) -> None:
        self._slot, self._words = slot, words

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        if drafts.slot == self._slot and drafts.length < len(self._words):
            scores[:] = -np.inf
            scores[:, self._words[drafts.length]] = 0


class Place:
    """The sentence in `slot` names the place, once, where a place can stand. No other does."""

    def __init__(self, vocabulary: Vocabulary, slot: int | None, destination: bool = True) -> None:
        self._slot = slot
        self._place = vocabulary.known([lexicon.PLACE])
        towards = ["to", "around", "through", "visit", "visited"] if destination else []
        self._leads = vocabulary.known(["in", *towards])
        self._in = vocabulary.known(["in"])
        self._stops = vocabulary.known(lexicon.STOPS)
        self._placeless = vocabulary.known(lexicon.PLACELESS)
        self._nouns = np.flatnonzero(vocabulary.content)

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        if drafts.slot != self._slot or not drafts.length:
            scores[:, self._place] += BANNED
            return
        due = ~np.isin(drafts.words, self._place).any(1)
        fits = due & np.isin(drafts.words[:, -1], self._leads)
        fits &= ~np.isin(drafts.words[:, -2:-1], self._placeless).any(1)
        scores[:, self._place] += np.where(fits, 2.0, BANNED)[:, None]
        # Where the sentence would have ended, it goes on with "in" and the place, or it rambles.
        rows = np.flatnonzero(due)[:, None]
        ending = scores[rows, self._stops].max(1, keepdims=True, initial=-np.inf)
        scores[rows, self._in] = np.maximum(scores[rows, self._in], ending)
        scores[rows, [END, *self._stops]] += BANNED
        if drafts.length >= _PLACE_DUE_AFTER:
            rows = np.flatnonzero(fits & np.isin(drafts.words[:, -1], self._in))
            scores[rows] = -np.inf
            scores[rows[:, None], self._place] = 0
        # The mask often stands for half a name ("location park"), and the user's place is whole.
        scores[np.ix_(np.isin(drafts.words[:, -1], self._place), self._nouns)] -= 5
