"""The search's rules against saying a thing twice."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from phototale.english import lexicon
from phototale.papers.beam_search.beam import BANNED, MAX_TOKENS, Drafts, WordIds
from phototale.papers.corpus.vocabulary import END, Vocabulary

RECENT = 6
"""The sentences that a reader still has in mind."""

_SPARED = {"a", "an", "am", "is", "are", "was", "were", "do", "does", "did"}  # GLAC Net's own list


class NoStutter:
    """Never the same word twice running, and never no word at all."""

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        last = drafts.words[:, -1] if drafts.length else END
        scores[np.arange(len(scores)), last] += BANNED


class FreshWords:
    """A content word costs `penalty` for each use in this sentence and the `recent` ones before.
    A plural counts as its singular."""

    def __init__(self, vocabulary: Vocabulary, penalty: float, recent: int = RECENT) -> None:
        self._penalty, self._recent = penalty, recent
        forms: dict[int, list[int]] = {}
        for word in np.flatnonzero(vocabulary.content).tolist():
            forms.setdefault(vocabulary.stems[word], []).append(word)
        self._forms = {word: group for group in forms.values() for word in group}

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        if not drafts.length:
            self._used = [self._content(sum(t[::-1][: self._recent], ())) for t in drafts.told]
        used = [self._used[story] + self._content(words) for story, words in drafts]
        rows = np.repeat(np.arange(len(used)), [len(words) for words in used])
        words = np.array([word for words in used for word in words], np.int64)
        np.subtract.at(scores, (rows, words), np.float32(self._penalty))

    def _content(self, words: Sequence[int]) -> list[int]:
        return [form for word in words for form in self._forms.get(word, ())]


class FreshOpenings:
    """A first word costs `penalty` for each of the last three sentences that it opened, and
    twice that for the very last."""

    def __init__(self, penalty: float) -> None:
        self._penalty = penalty

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        if drafts.length:
            return
        for row, story in enumerate(drafts.stories):
            told = drafts.told[story]
            for sentence in (*told[-3:], *told[-1:]):
                scores[row, list(sentence[:1])] -= self._penalty


class FreshPhrases:
    """A word costs `penalty` for each pair or triple of words that it would repeat, and a
    quarter of that for each time that it has been used at all."""

    def __init__(self, vocabulary: Vocabulary, penalty: float) -> None:
        self._penalty = penalty
        self._free = {END, *vocabulary.known(lexicon.STOPS)}

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        if not drafts.length:
            self._after = [self._followers(told[-RECENT:]) for told in drafts.told]
        for row, (story, words) in enumerate(drafts):
            for after in (self._after[story], self._followers([words])):
                for before in {words[-2:], words[-1:], ()}:
                    weight = self._penalty * (1 if before else 0.25)
                    for word, count in after.get(before, {}).items():
                        scores[row, word] -= weight * min(count, 3)

    def _followers(self, sentences: Sequence[WordIds]) -> dict[WordIds, Counter[int]]:
        after: dict[WordIds, Counter[int]] = {}
        for words in sentences:
            for place, word in enumerate(words):
                if word not in self._free:
                    for start in range(max(0, place - 2), place + 1):
                        after.setdefault(words[start:place], Counter())[word] += 1
        return after


class Divided:
    """GLAC Net's rule: a word's probability over 1 + `divisor` x its uses, renormalised."""

    def __init__(self, vocabulary: Vocabulary, divisor: float) -> None:
        self._divisor = divisor
        self._spared = vocabulary.known(lexicon.STOPS | _SPARED)

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        uses = np.zeros_like(scores)
        for row, (story, words) in enumerate(drafts):
            np.add.at(uses[row], list(sum(drafts.told[story][-RECENT:], words)), 1)
        uses[:, self._spared] = 0
        before = _log_sum(scores)
        scores -= np.log1p(self._divisor * uses)
        scores += before - _log_sum(scores)  # not to 1, which would lift a ban on every word


def _log_sum(scores: np.ndarray) -> np.ndarray:
    best = scores.max(1, keepdims=True)
    return best + np.log(np.exp(scores - best).sum(1, keepdims=True))


class UniquePairs:
    """No word may follow another as it has before, in this sentence or a recent one."""

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        for row, (story, words) in enumerate(drafts):
            said = *drafts.told[story][-RECENT:], words
            after = [b for sentence in said for a, b in pairwise(sentence) if a in words[-1:]]
            scores[row, after] += BANNED


class NeverTwice:
    """No sentence may end as one already in the story, or as one of its `avoided`."""

    def __init__(self, vocabulary: Vocabulary, avoided: Sequence[Sequence[WordIds]]) -> None:
        self._stops = vocabulary.known(lexicon.STOPS)
        self._avoided = avoided

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        if not drafts.length:
            self._said = [
                {s[:-1] if s and s[-1] in self._stops else s for s in (*told, *avoided)}
                for told, avoided in zip(drafts.told, self._avoided, strict=True)
            ]
        for row, (story, words) in enumerate(drafts):
            said = self._said[story]
            if words in said:
                scores[row, [END, *self._stops]] += 3 * BANNED  # this outranks the rules of form
            if len(words) == MAX_TOKENS - 1:
                scores[row, [s[-1] for s in said if s[:-1] == words]] += 3 * BANNED


class Noise:
    """Added to each word's score, the same through a sentence. `seed` takes a story and a slot."""

    def __init__(
        self, vocabulary: Vocabulary, strength: float, seed: Callable[[int, int], Sequence[int]]
    ) -> None:
        self._strength, self._seed = np.float32(strength), seed
        # Noise on function words would cost grammar and buy little variety.
        self._spread = np.where(vocabulary.content, 1.0, 0.3).astype(np.float32)

    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        if not drafts.length:
            self._noise = np.zeros((len(drafts.told), len(self._spread)), np.float32)
            for story in drafts.stories.tolist():
                rng = np.random.default_rng(self._seed(story, drafts.slot))
                noise = self._spread * rng.standard_normal(len(self._spread), np.float32)
                self._noise[story] = self._strength * noise.clip(-2, 1)
        scores += self._noise[drafts.stories]
