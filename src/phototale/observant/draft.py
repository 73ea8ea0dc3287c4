"""A story while it is written: what any writer is told of it, and must keep to."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from phototale.english import facts, lexicon
from phototale.narrators.base import Sentence
from phototale.observant.evidence import agreed, best_supported
from phototale.observant.guard import Guard, beginnings
from phototale.observant.names import Names, words_of
from phototale.observant.scenes import correction
from phototale.observant.script import Scene
from phototale.outline import Outline
from phototale.vision.labels import likely_occasions

_REPEAT = 9  # first words that make a repeat; fewer would bar the "a" of "Further on, we came to a"
_FRESH = 6  # the latest wordings, from which a new one differs within its first two words


class Draft:
    def __init__(self, outline: Outline, scenes: Sequence[Scene]) -> None:
        self.outline, self.options = outline, outline.options
        visits = [scene.town for scene in scenes]  # a town that is come back to is not told again
        self.scenes = [
            replace(s, town=None) if visits.index(s.town) < n else s for n, s in enumerate(scenes)
        ]
        self.whole = range(len(scenes))
        self.texts = {index: slot.text for index, slot in enumerate(outline.slots) if slot.text}
        self.titles: list[str] = []
        self.occasion = self.options.about or ""
        self.hints = likely_occasions([slot.sight.vector for slot in outline.slots if slot.sight])
        options = self.options
        typed = [options.about, options.title, options.place, *options.names]
        typed += facts.people(options.names, options.voice)  # "me" may have become "I"
        own = _words([*typed, *(text for s in scenes for text in (s.note, s.caption, *s.people))])
        towns = _words(scene.town for scene in scenes)
        written = _words(re.findall(r"\b[A-Z]\w*", " ".join(self.texts.values())))
        names = Names.of(own | towns | written, [scene.descriptions for scene in scenes])
        self.guard = Guard(own | towns, names, options.in_english)
        self._towns = towns - _words(typed)
        self._first = next((index for index in self.whole if index not in self.texts), None)

    def set_occasion(self, occasion: str, seems_sombre: bool) -> None:
        """The user's tone settles the mood. Otherwise a guess or a word of mourning is enough."""
        options, self.occasion = self.options, occasion
        mourning = not lexicon.MOURNING.isdisjoint(words_of(f"{occasion} {options.title}"))
        sombre = seems_sombre or mourning if options.tone == "auto" else options.tone == "sombre"
        self.guard = replace(self.guard, sombre=sombre, voice=options.voice)

    def position(self, part: range) -> str | None:
        """Where a part stands, unless it is the whole story."""
        if part == self.whole:
            return None
        return "first" if part.start == 0 else "last" if part.stop == len(self.whole) else "middle"

    def overview(self, slots: range, most: int) -> list[Scene]:
        """The most typical scene of each of `most` stretches of these slots."""
        scenes = [self.scenes[index] for index in slots]
        seen = [scene for scene in scenes if scene != Scene()] or scenes
        stretches = np.array_split(range(len(seen)), min(len(seen), most))
        return [_typical([seen[at] for at in stretch]) for stretch in stretches]

    def required(self, index: int) -> tuple[tuple[str, ...], str | None]:
        """The names and the place that this sentence must have. Each stands once: the user's in
        the first sentence that is ours to write, and a town in that of its photo."""
        options, first, told = self.options, index == self._first, " ".join(self.texts.values())
        names = facts.people(options.names, options.voice) if first else ()
        places = options.place if first else None, self.scenes[index].town
        place = next((each for each in places if each and not facts.mentions(told, each)), None)
        return tuple(name for name in names if not facts.mentions(told, name)), place

    def guard_for(self, index: int, opening: str = "") -> Guard:
        """For a sentence, which may have to begin with an `opening`."""
        part = next(part for part in self.outline.spans if index in part)
        near = (text for other, text in self.texts.items() if other in part)
        taken = beginnings(near, 3) | beginnings(self.texts.values(), _REPEAT)
        avoided, fixed = self.outline.avoided, len(words_of(opening))
        taken |= beginnings(avoided[-_FRESH:], fixed + 2) | beginnings(avoided, fixed + 4)
        taken |= {words_of(f"{opening} and")} if opening else set()  # no one is added to the names
        slot, names = self.outline.slots[index], self.guard.names
        here = _words([self.required(index)[1], slot.caption, slot.note, *slot.people])
        return replace(
            self.guard,
            names=replace(names, sourced=names.sourced - (self._towns - here)),
            denied=correction(slot)[1],
            taken=taken,
        )

    def sentence(self, index: int) -> Sentence:
        """With alt text from the descriptions that name nothing without a source. A photo that the
        user has captioned gets none: the caption is private, and the model may have been wrong."""
        seen = () if correction(self.outline.slots[index])[0] else self.scenes[index].descriptions
        seen = tuple(filter(None, map(self._unnamed, seen)))
        return Sentence(index, self.texts[index], agreed(seen), best_supported(seen))

    def _unnamed(self, description: str) -> str:
        sentences = re.split(r"(?<=[a-z]{3}[.!?]) ", description)
        return " ".join(each for each in sentences if not self.guard.names.unsourced(f"{each} "))


def _words(texts: Iterable[str | None]) -> frozenset[str]:
    return frozenset(word for text in texts for word in words_of(text or ""))


def _typical(scenes: Sequence[Scene]) -> Scene:
    seen = [scene for scene in scenes if scene.vector is not None]
    vectors = np.array([scene.vector for scene in seen])
    return seen[(vectors @ vectors.mean(0)).argmax()] if seen else scenes[0]
