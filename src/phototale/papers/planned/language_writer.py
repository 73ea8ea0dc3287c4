"""The language-model decoder, as the search drives it.

Every story and every beam shares one flat key-value cache, and a mask says which entries each
new token may see. So choosing among beams moves a row of the mask and never copies the cache.
"""

from collections.abc import Callable, Sequence

import numpy as np

from phototale.papers.beam_search.beam import StoriesSoFar
from phototale.papers.corpus.vocabulary import END
from phototale.papers.corpus.word_table import BEGIN, COLON
from phototale.papers.planned.writers import Brief
from phototale.runtime.llama import KeyValueCache

_MOST_SENTENCES = 7  # it learnt from stories of five, so a long story is read through a window
_KEPT_SENTENCES = 3
_GIVEN_WORDS = 40  # words read of a sentence that the user wrote


LanguageStep = Callable[..., Sequence[np.ndarray]]
"""Reads `n` tokens. It takes their words, a 1 for each cue, their contexts, the tokens whose next
word is wanted, their positions, a mask (n, cached + n) to add to the attention's scores, and each
layer's keys and values. It gives the new entries, and then log-probabilities (wanted, words)."""


class LanguageWriter:
    def __init__(self, step: LanguageStep, cache_shape: tuple[int, int, int], brief: Brief) -> None:
        self._step = step
        self._brief = brief
        self._cache = KeyValueCache(cache_shape)
        self._first = 0  # the window's first slot
        self._owners = np.zeros(0, np.int64)  # the story of each entry that is kept

    def begin(self, slot: int, stories: np.ndarray, told: StoriesSoFar) -> np.ndarray:
        if slot - self._first >= _MOST_SENTENCES:
            self._first, self._owners = slot - _KEPT_SENTENCES, self._owners[:0]
        words, cued, contexts, positions, owners, lasts = [], [], [], [], [], []
        for story in stories.tolist():
            read = int((self._owners == story).sum())
            for position, (word, cue, at) in enumerate(self._tokens(story, told[story])):
                if position >= read:
                    words.append(word)
                    cued.append(cue)
                    contexts.append(self._brief.context[story, at] * (word != BEGIN))
                    positions.append(position)
                    owners.append(story)
            lasts.append(len(words) - 1)
        cached = len(self._owners)  # the last sentence's drafts, past this point, are dropped
        self._owners = np.append(self._owners, owners)
        sees = np.array(owners)[:, None] == self._owners
        sees &= np.tri(len(words), len(self._owners), cached, dtype=bool)
        self._sees, self._positions = sees[lasts], np.array(positions)[lasts]
        self._context = self._brief.context[stories, slot]
        return self._read(words, cued, np.array(contexts), positions, sees, lasts)

    def step(self, parents: np.ndarray, words: np.ndarray) -> np.ndarray:
        rows = len(words)
        self._sees = np.hstack([self._sees[parents], np.eye(rows, dtype=bool)])
        self._positions, self._context = self._positions[parents] + 1, self._context[parents]
        cued = np.zeros(rows)
        return self._read(words, cued, self._context, self._positions, self._sees, np.arange(rows))

    def _tokens(self, story: int, told: Sequence[tuple[int, ...]]) -> list[tuple[int, bool, int]]:
        """The story up to its next sentence: each token's word, whether a cue, and its slot."""
        tokens = [(BEGIN, False, 0)]
        for slot in range(self._first, len(told) + 1):
            cues = self._brief.cues(story, told[:slot])
            tokens += [(int(cue), True, slot) for cue in cues if cue != END]
            tokens.append((COLON, False, slot))
            if slot < len(told):
                tokens += [(word, False, slot) for word in (*told[slot][:_GIVEN_WORDS], END)]
        return tokens

    def _read(
        self,
        words: np.typing.ArrayLike,
        cued: np.typing.ArrayLike,
        context: np.ndarray,
        positions: np.typing.ArrayLike,
        sees: np.ndarray,
        wanted: np.typing.ArrayLike,
    ) -> np.ndarray:
        cache = self._cache
        cache.length = sees.shape[1] - len(sees)
        *entries, scores = self._step(
            np.asarray(words, np.int64),
            np.asarray(cued, np.float32),
            context,
            np.asarray(wanted, np.int64),
            np.asarray(positions, np.int64),
            np.where(sees, np.float32(0), np.float32(-1e9)),
            *(entry[:, : cache.length] for entry in cache.entries),
        )
        cache.add(entries)
        return scores
