"""The describing stage: from an outline to what is known of each slot."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, product, starmap
from operator import add
from typing import Protocol

import numpy as np

from phototale.album.decoding import decode
from phototale.album.photo import Photo
from phototale.english.lexicon import is_content
from phototale.observant.captioner import Captioner
from phototale.observant.describer import Describer
from phototale.observant.model import Graphs
from phototale.observant.names import words_of
from phototale.observant.script import Scene
from phototale.outline import Outline, Slot
from phototale.progress import Progress
from phototale.runtime.content_cache import ContentCache, erase
from phototale.runtime.sessions import Runtime
from phototale.vision.labels import all_occasions, likely_subjects

_BATCH = 6  # photos: with more, attention over their one cache costs more than is saved
_LATEST = "\n"  # in a key, for whichever occasion a photo was last described with
_IT_IS = re.compile(r"(?i)^(no\W+)?(it|that|this|they|those|these)(['’]s|['’]re| is| are) ")
_NOT = re.compile(r"(?:^|,? )\b[Nn]ot ((?:an? |the |my |our |(?=[A-Z]))[\w ]+)(?:[,;] ?|\.?$)")


class Describing(Protocol):
    cache: ContentCache

    def occasion(self, vectors: Sequence[np.ndarray], about: str) -> str:
        """What to tell the model of the album, if anything."""

    def describe(self, photos: Sequence[Photo], occasion: str) -> Iterator[list[str]]:
        """Each photo's descriptions."""


class LocalDescriber:
    def __init__(self, graphs: Graphs, runtime: Runtime) -> None:
        self._graphs, self._runtime, self.cache = graphs, runtime, graphs.descriptions

    def occasion(self, vectors: Sequence[np.ndarray], about: str) -> str:
        return ""

    def describe(self, photos: Sequence[Photo], occasion: str) -> Iterator[list[str]]:
        """The models are loaded for this call alone, which leaves their memory to the writer."""
        graphs, runtime = self._graphs, self._runtime
        describer = Describer(runtime, *map(graphs.path, graphs.DESCRIBER))
        second = graphs.looking[len(graphs.DESCRIBER) :]
        captioner = Captioner(runtime, *map(graphs.path, second)) if second else None

        def caption(photo: Photo) -> list[str]:
            return captioner.caption(decode(photo, captioner.side)) if captioner else []

        with ThreadPoolExecutor(runtime.workers) as pool:
            for start in range(0, len(photos), _BATCH):
                batch = photos[start : start + _BATCH]
                captions = pool.map(caption, batch)
                seen = pool.map(lambda photo: describer.see(decode(photo, describer.side)), batch)
                yield from map(add, describer.describe(list(seen)), captions)


class Scenes:
    """Has only new photos described. Descriptions are kept by the photo's content and occasion."""

    def __init__(self, describer: Describing, cache: bool) -> None:
        self._describer, self._stored = describer, describer.cache if cache else None
        self._recent: dict[str, tuple[str, ...]] = {}  # those of the last outline

    def __call__(self, outline: Outline, progress: Progress) -> list[Scene]:
        sights = [slot.sight for slot in outline.slots if slot.sight]
        occasion = self._describer.occasion([s.vector for s in sights], outline.options.about or "")
        keys = {sight.sha256: _key(sight.sha256, occasion) for sight in sights}
        found: dict[str, tuple[str, ...]] = {}
        new: dict[str, Photo] = {}
        for slot in outline.slots:
            if slot.sight and not correction(slot)[0]:
                sha = slot.sight.sha256
                found[sha] = self._recall(keys[sha])
                if not found[sha] and (slot.text or outline.avoided):  # it has been told before
                    found[sha] = self._recall(_key(sha, _LATEST))
                if not found[sha]:
                    new[sha] = slot.sight.shot.photo
        if new:
            progress("Describing", 0, len(new))
            described = self._describer.describe([*new.values()], occasion)
            for done, (sha, texts) in enumerate(zip(new, described, strict=True), 1):
                found[sha] = tuple(texts)
                if self._stored:
                    for key in keys[sha], _key(sha, _LATEST):
                        self._stored.put(key, json.dumps(texts).encode())
                progress("Describing", done, len(new))
        self._recent = {k: found[sha] for sha in found for k in (keys[sha], _key(sha, _LATEST))}
        return [_scene(s, found.get(s.sight.sha256, ()) if s.sight else ()) for s in outline.slots]

    def _recall(self, key: str) -> tuple[str, ...]:
        if found := self._recent.get(key):
            return found
        stored = self._stored.get(key) if self._stored else None
        return tuple(json.loads(stored)) if stored else ()


def correction(slot: Slot) -> tuple[str | None, frozenset[str]]:
    """What a typed caption says that the photo shows, and the words that it denies.
    "It's a goat, not a dog" gives "a goat" and "dog"."""
    if not slot.caption or slot.caption_from_file:
        return None, frozenset()
    caption = _IT_IS.sub("", slot.caption)
    shown = _IT_IS.sub("", _NOT.sub("", caption)) or caption
    denied = frozenset(filter(is_content, words_of(" ".join(_NOT.findall(caption)))))
    return shown, denied - set(words_of(shown))


def _scene(slot: Slot, descriptions: tuple[str, ...]) -> Scene:
    """A typed caption takes the place of all that the model saw, which then cannot outvote it."""
    shown, denied = correction(slot)
    people = tuple(name for name in slot.people if denied.isdisjoint(words_of(name)))
    scene = Scene(descriptions, slot.note, shown or slot.caption, slot.when, slot.town, people)
    if not slot.sight:
        return scene
    if shown:
        return replace(scene, descriptions=(shown,))
    return replace(scene, subjects=likely_subjects(slot.sight.vector), vector=slot.sight.vector)


def erase_descriptions(photos: Iterable[str], shared: Iterable[str], abouts: Set[str]) -> None:
    """By hash: all those of a story's own `photos`, and of the `shared` ones those that were made
    for the occasions that the user typed in it."""
    occasions = {"", _LATEST, *all_occasions(), *abouts}
    pairs = chain(product(photos, occasions), product(shared, abouts - {""}))
    erase("descriptions", starmap(_key, pairs))


def _key(sha256: str, occasion: str) -> str:
    return hashlib.sha256(f"{sha256} {occasion}".encode()).hexdigest()
