"""The papers' narrator: vectors, a planner, a sentence decoder and the search."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from phototale.english import lexicon
from phototale.english.facts import company, mentions, pattern, people, place_phrase
from phototale.english.finishing import finish
from phototale.errors import OptionError
from phototale.narrators.base import Narrator, Notice, Sentence, Told
from phototale.options import Options
from phototale.outline import Outline
from phototale.papers.beam_search.settings import Search
from phototale.papers.beam_search.slot_vectors import SlotVectors
from phototale.papers.planned.composing import Composition, composing
from phototale.papers.planned.description import Description
from phototale.papers.planned.ideas import ideas_of
from phototale.papers.planned.language_graph import prepare_decoder
from phototale.papers.planned.model import Model
from phototale.papers.planned.onnx_model import load_model
from phototale.progress import Progress
from phototale.runtime.sessions import Runtime
from phototale.vision.siglip import Siglip

_DENIAL = re.compile(r"(?i)\b(no|not|never|none|nobody|nothing|without|cannot)\b|n['’]t\b")


class PlannedNarrator(Narrator):
    reads_facts = False  # a caption would replace the photo, and needs the text tower

    def __init__(self, folder: Path, runtime: Runtime, cache: bool = True) -> None:
        self._folder, self._runtime, self._siglip = folder, runtime, Siglip(runtime)
        self.description = Description.load(folder)
        self.name, features = self.description.name, self.description.features
        self.encoder = features.encoder
        self._reads = features.source == "captions" and self.encoder in ("siglip", Siglip.name)

    @cached_property
    def model(self) -> Model:
        return load_model(self._folder, self._runtime)

    def check(self, options: Options) -> None:
        options.require_english(self.name)
        if options.captions and not self._reads:
            raise OptionError(f"{self.name} never learnt from text, so takes no captions")
        facts = options.names or options.place or options.voice != Options.voice
        if not self._search(options).finished and facts:
            preset = options.preset or "default"
            raise OptionError(f"the {preset} preset takes no names, place or voice")

    def prepare(self) -> None:
        if self.description.base:
            prepare_decoder(self._folder, self.description, self._runtime)

    def load(self) -> None:
        _ = self.model

    def narrate(self, outline: Outline, progress: Progress) -> Iterator[Told]:
        if outline.options.about:
            yield Notice(f"{self.name} takes only the tone and any relatives from the occasion.")
        options = _facts_to_tell(outline)
        for index, composition in enumerate(self.composing(outline, progress)):
            slot, cues = outline.slots[index], composition.cues
            text = slot.text or finish(composition.sentences[index], options)
            shows = cues.likeliest(cues.chances[index], 3) if slot.sight else ()
            yield Sentence(index, text, shows)
        yield from ideas_of(self.model, outline.spans, composition)

    def composing(self, outline: Outline, progress: Progress) -> Iterator[Composition]:
        """The story so far, after each slot."""
        options = _facts_to_tell(outline)
        vectors, search = self._vectors(outline, options), self._search(options)
        for (composition,) in composing(self.model, [vectors], search, options, progress):
            yield composition

    def _search(self, options: Options) -> Search:
        return replace(self.description.preset(options.preset or "default"), safe=True)

    def _vectors(self, outline: Outline, options: Options) -> SlotVectors:
        slots = outline.slots
        vectors = np.zeros((len(slots), self.description.features.width), np.float32)
        for index, slot in enumerate(slots):
            if slot.sight:
                vectors[index] = slot.sight.vector
        texts = {n: text for n, slot in enumerate(slots) if (text := slot.caption or slot.note)}
        # A vector has no "not": from "we saw no bears", the other sentences would take the bears.
        read = [
            n
            for n, text in texts.items()
            if self._reads and not (slots[n].text and _DENIAL.search(text))
        ]
        if read:
            vectors[read] = self._siglip.texts([texts[n] for n in read])
        from_text = np.isin(np.arange(len(slots)), read)
        visible = from_text | np.array([slot.sight is not None for slot in slots])
        starts = [span.start for span in outline.spans]
        given = {index: slot.text for index, slot in enumerate(slots) if slot.text}
        avoided = [_masked(text, options) for text in outline.avoided]
        return SlotVectors(vectors, visible, from_text, starts, texts, given, avoided)


def _facts_to_tell(outline: Outline) -> Options:
    """The options, without the names or the place if a fixed sentence has them already."""
    options = outline.options
    fixed = " ".join(slot.text for slot in outline.slots if slot.text)
    names, place = people(options.names, options.voice), options.place
    named = place and (mentions(fixed, place) or mentions(fixed, place_phrase(place)))
    # The search takes the tone and the relatives from a title, and these vouch for them too.
    vouching = (options.title, options.about, *(text for _, text in options.say))
    return replace(
        options,
        names=tuple(name for name in names if not mentions(fixed, name)),
        place=None if named else place,
        title=" ".join(filter(None, vouching)) or None,
    )


def _masked(text: str, options: Options) -> str:
    """A finished sentence as the search wrote it, with masks for the user's facts."""
    if options.names:
        last = "I" if options.voice != "they" else lexicon.PERSON * (len(options.names) > 1)
        masks = " and ".join(filter(None, [lexicon.PERSON, last]))
        text = pattern(company(options.names, options.voice)).sub(masks, text)
    if options.place:
        text = pattern(place_phrase(options.place)).sub(f"in {lexicon.PLACE}", text)
        text = pattern(options.place).sub(lexicon.PLACE, text)
    return text
