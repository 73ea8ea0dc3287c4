"""Switches off each rule and word class in turn, and prints the sentences that change.

python benchmarks/rules.py MODEL STORIES.jsonl     from the photos
python benchmarks/rules.py MODEL VIST ALBUMS       from the captions of so many validation albums

Each sentence is written again after the same earlier ones, so that one change does not reword the
rest of its story. The first pass's scores are replayed, and the decoder runs only for a sentence
whose beam strays from them. benchmarks/quality.py measures the search's settings.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from phototale.english import lexicon
from phototale.options import Options
from phototale.papers.beam_search import cues, facts, grammar, rules, variety
from phototale.papers.beam_search.beam import BeamSearch, StoriesSoFar, Writer
from phototale.papers.beam_search.slot_vectors import SlotVectors
from phototale.papers.corpus.readers import first_of_each_album, read_stories
from phototale.papers.planned.composing import composing
from phototale.runtime.sessions import Runtime
from phototale.telling.pipeline import Pipeline

RULES = [grammar.MainClause, grammar.Antecedent, grammar.Agreement, grammar.OneSentence]
RULES += [facts.Place, variety.NoStutter, variety.NeverTwice]
CLASSES = """PRESENT READER UNTIDY MASKS RELATIVES KIN NAMES DATES BEREAVED MOURNING CHEERFUL CRUDE
PERIODS VAGUE GUESSED COLOURS CLOSING EMPTY STOCK PADDING"""
BATCH = 7


class Tape:
    """Records a writer's scores. Without one it replays them, and notes the stories that stray."""

    def __init__(self, scores: dict, writer: Writer | None = None) -> None:
        self._scores, self._writer = scores, writer
        self.strayed: set[int] = set()

    def begin(self, slot: int, stories: np.ndarray, told: StoriesSoFar) -> np.ndarray:
        self._drafts = [(story, slot) for story in stories.tolist()]
        return self._play(self._writer and self._writer.begin(slot, stories, told))

    def step(self, parents: np.ndarray, words: np.ndarray) -> np.ndarray:
        self._drafts = [(*self._drafts[p], w) for p, w in zip(parents, words, strict=True)]
        return self._play(self._writer and self._writer.step(parents, words))

    def _play(self, scores: np.ndarray | None) -> np.ndarray:
        if scores is not None:
            self._scores.update(zip(self._drafts, scores, strict=True))
        self.strayed |= {draft[0] for draft in self._drafts if draft not in self._scores}
        return np.array([self._scores.get(draft, self._scores[0, 0]) for draft in self._drafts])


def switches() -> Iterator[tuple[str, AbstractContextManager]]:
    for rule in RULES:
        yield rule.__name__, patch.object(rule, "apply", lambda *_: None)
    for name in CLASSES.split():
        yield name.lower(), patch.object(lexicon, name, frozenset())
    fresh = variety.FreshWords.apply
    across = patch.object(variety.FreshWords, "apply", lambda r, *a: r._recent and fresh(r, *a))
    yield "no word twice in a sentence", across
    yield "numbers", patch.object(rules, "_WORD", re.compile(".*"))
    yield "voice", patch.dict(rules._OTHER_VOICES, we=frozenset())
    yield "word check", patch.object(cues, "confirmed", lambda chances, *_: chances)


def outlines() -> Iterator[SlotVectors]:
    path = Path(sys.argv[2])
    stories = read_stories(path, "val")
    if path.is_dir():
        albums = first_of_each_album([story for story in stories if story.captioned])[::12]
        texts = ([each[0] for each in s.captions] for s in albums[: int(sys.argv[3])])
        sequences = map(pipeline.encoder.texts, texts)
    else:
        albums = ([path.parent / p for p in each] for each in {s.photos: 0 for s in stories})
        layouts = (pipeline.lay_out(photos, Options()) for photos in albums)
        sequences = (np.array([slot.sight.vector for slot in each.slots]) for each in layouts)
    for vectors in sequences:
        yield SlotVectors(vectors, np.ones(5, bool), np.full(5, path.is_dir()))


def assemble(batch: list[SlotVectors]) -> tuple[BeamSearch, Writer, list[cues.Cues]]:
    """What `composing` would search with."""
    nothing = [[[]] * len(batch)]
    with patch.object(BeamSearch, "telling", autospec=True, return_value=nothing) as spy:
        [stories] = composing(model, batch, model.description.preset("default"), Options())
    return *spy.call_args.args[:2], [story.cues for story in stories]


def changes(batch: list[SlotVectors]) -> Iterator[tuple[str, str, str]]:
    search, writer, usual = assemble(batch)
    scores: dict = {}
    *_, told = search.telling(Tape(scores, writer), [5] * len(batch))
    pasts = [[story[:slot] for story in told] for slot in range(5)]
    cued = [[each.cues(t).tolist() for each, t in zip(usual, p, strict=True)] for p in pasts]
    for name, off in switches():
        with off:
            search, writer, now = assemble(batch)
            for slot, past in enumerate(pasts):
                tape, stories = Tape(scores), np.arange(len(batch))
                found = search._sentences(tape, slot, stories, past)
                recued = {s for s in stories if now[s].cues(past[s]).tolist() != cued[slot][s]}
                if again := sorted(tape.strayed | recued):
                    found |= search._sentences(writer, slot, np.array(again), past)
                for story, sentence in found.items():
                    if sentence != told[story][slot]:
                        yield name, *map(model.vocabulary.decode, (told[story][slot], sentence))


pipeline = Pipeline(sys.argv[1], Runtime(1))
model, waiting = pipeline.narrator.model, outlines()
counts, total = Counter({name: 0 for name, _ in switches()}), 0
while batch := list(islice(waiting, BATCH)):
    total += 5 * len(batch)
    for name, on, off in changes(batch):
        counts[name] += 1
        print(f"{name}: {on}  OFF: {off}", flush=True)
for name, count in counts.most_common():
    print(f"| {name} | {count} of {total} |")
