"""The numbers behind the papers' figures, for one story."""

from functools import cached_property
from typing import Any

import numpy as np

from phototale.english.tokens import tokenise
from phototale.options import Options
from phototale.papers.beam_search.settings import Search
from phototale.papers.beam_search.slot_vectors import SlotVectors
from phototale.papers.planned.composing import Composition, Work, planning
from phototale.papers.planned.ideas import nearest_words
from phototale.papers.planned.model import Model
from phototale.vision.vectors import unit

_WORDS, _STORY_WORDS = 6, 12


class Figures:
    """No training puts a plan in the space of photos or words. So a plan is compared with plans:
    those that each photo, and each of the bridge's clusters of captions, would get on its own."""

    def __init__(self, model: Model, composition: Composition, sentences: list[str]) -> None:
        self._model, self._composition, self._sentences = model, composition, sentences
        self._slots = composition.cues.sequence

    def parts(self) -> list[dict[str, Any]]:
        """For each stretch of slots that was planned at once, as JSON values."""
        return list(map(self._part, self._slots.spans, self._composition.work))

    def _part(self, span: slice, work: Work) -> dict[str, Any]:
        slots, count = list(range(span.start, span.stop)), span.stop - span.start
        part: dict[str, Any] = {"slots": slots}
        part |= {n: work[n][:count, :count].tolist() for n in ("imagining", "telling") if n in work}
        part["imagined"] = [self._imagined(n) for n in slots if not self._slots.visible[n]]
        if {"attention", "memory", "idea"} <= work.keys():
            left = np.linalg.norm(work["memory"][:count], axis=1) / np.linalg.norm(work["idea"])
            told = list(map(tokenise, self._sentences[span]))
            cosines = nearest_words(self._model, told, work["idea"])
            part["idea"] = self._words(work["idea"] - self._usual("idea"), "idea")
            part["cosines"] = dict(list(cosines.items())[:_STORY_WORDS])
            part |= {"attention": work["attention"][:, :count].tolist(), "memory": left.tolist()}
        return part

    def _imagined(self, slot: int) -> dict[str, Any]:
        added, seen = self._added[slot], np.flatnonzero(self._slots.visible).tolist()
        cosines = unit(self._photos["context"][seen] - self._usual("context")) @ unit(added)
        photos = [{"slot": seen[n], "cosine": float(cosines[n])} for n in np.argsort(-cosines)]
        return {"slot": slot, "words": self._words(added, "context"), "photos": photos}

    def _words(self, direction: np.ndarray, name: str) -> dict[str, float]:
        """The words of the nearest 1% of clusters, and the share of their captions with each."""
        if not (bridge := self._model.bridge) or not direction.any():
            return {}
        cosines = unit(self._references[name] - self._usual(name)) @ unit(direction)
        near = np.argsort(-cosines)[: len(cosines) // 100 + 1]
        words, shares = bridge.words[near].ravel(), bridge.shares[near].ravel() / len(near)
        pooled = np.bincount(words, shares, len(bridge.tellable))
        best = self._composition.cues.likeliest(pooled, _WORDS)
        return {word: float(pooled[self._model.vocabulary.ids[word]]) for word in best}

    def _usual(self, name: str) -> np.ndarray:
        return self._references[name].mean(0)

    @cached_property
    def _added(self) -> np.ndarray:
        """What the photos add to each slot's context."""
        both = self._slots, self._slots.blind()
        seen, unseen = planning(self._model, both, Search(), Options())[0]
        return seen - unseen

    @cached_property
    def _photos(self) -> Work:
        return self._alone(self._slots.vectors, self._slots.from_text)

    @cached_property
    def _references(self) -> Work:
        """The clusters' plans, or with no bridge the visible photos'."""
        if bridge := self._model.bridge:
            return self._alone(bridge.centroids(), np.ones(len(bridge.levels), bool))
        seen = self._slots.visible
        return {name: plans[seen | ~seen.any()] for name, plans in self._photos.items()}

    def _alone(self, vectors: np.ndarray, from_text: np.ndarray) -> Work:
        """Each vector's context and any central idea, as a story of one slot."""
        slots = SlotVectors(vectors, np.ones(len(vectors), bool), from_text, range(len(vectors)))
        (contexts,), _, (works,) = planning(self._model, [slots], Search(), Options())
        ideas = {"idea": np.array([w["idea"] for w in works])} if "idea" in works[0] else {}
        return {"context": contexts, **ideas}
