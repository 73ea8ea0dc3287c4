"""Telling a whole split of a corpus from its stored vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from phototale.errors import OptionError
from phototale.options import Options
from phototale.papers.beam_search.settings import Search
from phototale.papers.beam_search.slot_vectors import SlotVectors
from phototale.papers.corpus.albums import Distractors, Mix, found, generator_of
from phototale.papers.corpus.readers import Example
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.planned.composing import composing, planning
from phototale.papers.planned.model import Model
from phototale.papers.scoring.predictions import Prediction
from phototale.plurals import counted
from phototale.progress import Progress, silent


def tell_split(
    model: Model,
    stories: Sequence[Example],
    store: FeatureStore,
    search: Search,
    hidden: int = 0,
    interpolate: bool = False,
    progress: Progress = silent,
) -> list[Prediction]:
    """`hidden` photos of each story are hidden, the same ones whatever the model."""
    told: list[Prediction] = []
    for batch, sequences in _batches(model, stories, store, hidden, interpolate):
        progress("Telling", len(told), len(stories))
        *_, composed = composing(model, sequences, search, Options())
        for story, sequence, each in zip(batch, sequences, composed, strict=True):
            imagined = tuple(np.flatnonzero(~sequence.visible).tolist())
            text, sentences = " ".join(each.sentences), tuple(each.sentences)
            told.append(Prediction(text, story.album, story.photos, sentences, imagined))
    progress("Telling", len(stories), len(stories))
    return told


def selection_figures(
    model: Model, stories: Sequence[Example], store: FeatureStore
) -> dict[str, float]:
    """The means of `found`. Empty when there is no selector, or no distractor."""
    if not model.description.distractors:
        return {}
    each = []
    for _, sequences in _batches(model, stories, store, 0, False):
        works = planning(model, sequences, Search(), Options())[2]
        for sequence, (work,) in zip(sequences, works, strict=True):
            if sequence.mix and len(sequence.mix.others):
                each.append(found(work["selection"], sequence.mix))
    return {name: float(np.mean([e[name] for e in each])) for name in (each[0] if each else ())}


def _batches(
    model: Model, stories: Sequence[Example], store: FeatureStore, hidden: int, interpolate: bool
) -> Iterator[tuple[Sequence[Example], list[SlotVectors]]]:
    count, distractors = model.description.distractors, Distractors(stories)

    def mixed(story: Example) -> SlotVectors:
        sequence, rng = _sequence(story, store, hidden, interpolate), generator_of(story)
        if not count:
            return sequence
        others = store.read(distractors.draw(story, count, rng))
        return replace(sequence, mix=Mix.of(others, len(sequence), rng))

    for start in range(0, len(stories), model.batch):
        batch = stories[start : start + model.batch]
        yield batch, [mixed(story) for story in batch]


def _sequence(story: Example, store: FeatureStore, hidden: int, interpolate: bool) -> SlotVectors:
    count = len(story.photos)
    if not 0 <= hidden <= count:
        raise OptionError(
            f"story {story.id} has {counted(count, 'photo')}, so {hidden} cannot be hidden"
        )
    stride = 2 if interpolate else 1
    vectors = np.zeros((stride * (count - 1) + 1, store.features.width), np.float32)
    vectors[::stride] = store.read(story.photos)
    visible = np.zeros(len(vectors), bool)
    visible[stride * generator_of(story).permutation(count)[hidden:]] = True
    from_text = np.full(len(vectors), store.features.source == "captions")
    return SlotVectors(vectors, visible, from_text, album=story.album)
