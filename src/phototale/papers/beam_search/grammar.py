"""The search's rules for whole, well-formed sentences."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from phototale.english import lexicon
from phototale.papers.beam_search.beam import BANNED, Drafts
from phototale.papers.corpus.manner import is_past
from phototale.papers.corpus.vocabulary import END, Vocabulary

_FREE_TOKENS = 13
_THERE = re.compile(r"there (was|were)( also| even)? (a lot of|lots of|plenty of|(so )?many|some)$")


class Ban:
    """None of `words` next, in any draft or in those that `when` picks by their words so far."""

    def __init__(
        self, words: Iterable[int], when: Callable[[np.ndarray], Any] | None = None
    ) -> None:
        self._words, self._when = list(words), when

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        picked = np.broadcast_to(self._when(drafts.words) if self._when else True, len(scores))
        scores[np.flatnonzero(picked)[:, None], self._words] += BANNED


def after(words: Sequence[int]) -> Callable[[np.ndarray], Any]:
    """Picks the drafts that end in one of `words`."""
    return lambda drafts: np.isin(drafts[:, -1:], words).any(1)


class OneSentence:
    """A stop ends the sentence, and in a long one every further word costs more."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._stops = vocabulary.known(lexicon.STOPS)

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        if not drafts.length or not self._stops:
            return
        if drafts.length > _FREE_TOKENS:
            cost = 0.3 * (drafts.length - _FREE_TOKENS)
            scores -= cost
            scores[:, self._stops] += cost
        stopped = np.isin(drafts.words[:, -1], self._stops)
        scores[stopped] = -np.inf
        scores[:, END] = np.where(stopped, 0, scores[:, END] + BANNED)


class MainClause:
    """No fragment, such as "After a long day at the pool." or "A temple with a carpet."

    After the first kind of opening, a comma or a subject shows that a main clause has come. The
    second only costs, since a verb such as "put" does not show its tense.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._openers = vocabulary.known(lexicon.SUBORDINATING)
        self._signs = vocabulary.known([",", "i", "we", "they", "he", "she", "it", "there"])
        self._past = np.array([is_past([word]) for word in vocabulary.words])
        self._stops = vocabulary.known(lexicon.STOPS)

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        opened = np.isin(drafts.words[:, :1], self._openers).any(1)
        hanging = opened & ~np.isin(drafts.words[:, 2:], self._signs).any(1)
        verbless = ~self._past[drafts.words].any(1)
        scores[:, self._stops] += (BANNED * hanging - 5 * verbless)[:, None]


class Antecedent:
    """No "he" or "she" unless this sentence or the last has named someone to be it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._pairs = [
            (vocabulary.known(pronouns), set(vocabulary.known(nouns)))
            for pronouns, nouns in ((lexicon.HE, lexicon.MEN), (lexicon.SHE, lexicon.WOMEN))
        ]

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        for row, (story, words) in enumerate(drafts):
            near = sum(drafts.told[story][-1:], words)
            for pronouns, nouns in self._pairs:
                if nouns.isdisjoint(near):
                    scores[row, pronouns] += BANNED


class Agreement:
    """No "there were a lot of food" or "there was a lot of people", both common in VIST."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        # A final "s" makes no plural of "delicious" or "tennis": the singular must be a word too.
        stems = {word: lexicon.stem(word) for word in vocabulary.words}
        plurals = {word for word, stem in stems.items() if stem != word and stem in stems}
        plurals |= {"people", "children", "men", "women"}
        self._unfit = {
            "were": vocabulary.known(lexicon.UNCOUNTED),
            "was": vocabulary.known(plurals - lexicon.UNCOUNTED),
        }

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        for row, (_, words) in enumerate(drafts):
            if found := _THERE.search(self._vocabulary.decode(words[-7:])):
                scores[row, self._unfit[found[1]]] += BANNED
