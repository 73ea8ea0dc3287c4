"""The one beam search: many stories at once, a sentence at a time, under any rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phototale.papers.corpus.vocabulary import END
from phototale.progress import Progress, silent

WordIds = tuple[int, ...]
StoriesSoFar = Sequence[Sequence[WordIds]]
"""Each story's sentences so far."""

MAX_TOKENS = 30
"""Tokens in a sentence. The search ends it there, whatever the rules say."""

BANNED = -1e4
"""Finite, so that a sentence can still end when the rules leave no word."""


class Writer(Protocol):
    """A sentence decoder at work on a batch. It returns (rows, words) of log-probabilities."""

    def begin(self, slot: int, stories: np.ndarray, told: StoriesSoFar) -> np.ndarray:
        """Start this slot's sentence, with one row for each of `stories`."""

    def step(self, parents: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Each new row is the last call's row `parents[i]`, followed by `words[i]`."""


@dataclass(frozen=True)
class Drafts:
    """The unfinished sentences, a row each."""

    slot: int
    stories: np.ndarray
    """(rows,): whose draft each row is."""
    words: np.ndarray
    """(rows, words so far)."""
    told: StoriesSoFar

    @property
    def length(self) -> int:
        """The words in each draft. At 0, a rule works out what holds for the whole sentence."""
        return int(self.words.shape[1])

    def __iter__(self) -> Iterator[tuple[int, WordIds]]:
        """Each row's story and words."""
        return zip(self.stories.tolist(), map(tuple, self.words.tolist()), strict=True)


class Rule(Protocol):
    def apply(self, scores: np.ndarray, drafts: Drafts) -> None:
        """Change the next word's scores, (rows, words), in place."""


@dataclass(frozen=True)
class BeamSearch:
    beam: int
    rules: Sequence[Rule] = ()
    length_power: float = 1.0
    """A sentence's score is its words' sum over its length to this power: 1 is the mean."""
    margin: float = 0.0
    """A draft this far behind its story's best is dropped. 0 keeps the whole beam."""
    max_tokens: int = MAX_TOKENS

    def telling(
        self,
        writer: Writer,
        lengths: Sequence[int],
        given: Sequence[Mapping[int, WordIds]] = (),
        progress: Progress = silent,
    ) -> Iterator[list[list[WordIds]]]:
        """The sentences so far, after each slot. Those `given`, by slot, are kept as they are."""
        given = given or [{}] * len(lengths)
        told: list[list[WordIds]] = [[] for _ in lengths]
        for slot in range(max(lengths)):
            progress("Writing", slot, max(lengths))
            active = [story for story, length in enumerate(lengths) if slot < length]
            open_ = [story for story in active if slot not in given[story]]
            found = self._sentences(writer, slot, np.array(open_), told) if open_ else {}
            for story in active:
                told[story].append(found[story] if story in found else given[story][slot])
            yield told
        progress("Writing", max(lengths), max(lengths))

    def _sentences(
        self, writer: Writer, slot: int, stories: np.ndarray, told: StoriesSoFar
    ) -> dict[int, WordIds]:
        beams = np.full(len(told), self.beam)  # a finished sentence takes its beam with it
        best: dict[int, tuple[float, WordIds]] = {}
        words = np.zeros((len(stories), 0), np.int64)
        totals = np.zeros(len(stories))
        scores = writer.begin(slot, stories, told)
        while True:
            drafts = Drafts(slot, stories, words, told)
            for rule in self.rules:
                rule.apply(scores, drafts)
            if words.shape[1] >= self.max_tokens:
                scores[:, END + 1 :] = -np.inf
            parents, chosen, totals = self._extend(scores, totals, stories, beams)
            stories, words, ended = stories[parents], words[parents], chosen == END
            for row in np.flatnonzero(ended):
                story = int(stories[row])
                beams[story] -= 1
                merit = totals[row] / (words.shape[1] + 1) ** self.length_power
                if story not in best or merit > best[story][0]:
                    best[story] = merit, tuple(words[row].tolist())
            live = ~ended
            if self.margin and best:
                pace = np.array([best.get(story, (-np.inf,))[0] for story in stories.tolist()])
                live &= totals > pace * (words.shape[1] + 1) ** self.length_power - self.margin
            if not live.any():
                return {story: sentence for story, (_, sentence) in best.items()}
            stories, totals = stories[live], totals[live]
            words = np.column_stack([words[live], chosen[live]])
            scores = writer.step(parents[live], chosen[live])

    def _extend(
        self, scores: np.ndarray, totals: np.ndarray, stories: np.ndarray, beams: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each story's best continuations: their rows, their words and their totals."""
        rows = np.arange(len(scores))
        words, sums = [], []
        for _ in range(self.beam):  # a few argmax passes are far quicker than a partition
            words.append(scores.argmax(1))
            sums.append(totals + scores[rows, words[-1]])
            scores[rows, words[-1]] = -np.inf
        parents, chosen, total = np.tile(rows, self.beam), np.hstack(words), np.hstack(sums)
        order = np.lexsort((-total, stories[parents]))
        owner = stories[parents[order]]
        first = np.searchsorted(owner, owner)
        allowed = total[order] > total[order[first]] - (self.margin or -BANNED / 2)
        kept = order[(np.arange(len(order)) - first < beams[owner]) & allowed]
        return parents[kept], chosen[kept], total[kept]
