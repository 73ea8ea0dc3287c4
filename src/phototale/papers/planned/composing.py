"""From sequences of vectors to tokenised stories: bridge, planner, sentence decoder and search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phototale.english.tokens import tokenise
from phototale.errors import OptionError
from phototale.options import VOICES, Options
from phototale.papers.beam_search.beam import BeamSearch, WordIds, Writer
from phototale.papers.beam_search.consensus import Consensus
from phototale.papers.beam_search.cues import Cues
from phototale.papers.beam_search.rules import rules_for
from phototale.papers.beam_search.settings import Search
from phototale.papers.beam_search.slot_vectors import SlotVectors
from phototale.papers.corpus.albums import Mix, albums_of
from phototale.papers.corpus.manner import CUES, manner
from phototale.papers.corpus.vocabulary import END
from phototale.papers.planned.model import Model
from phototale.papers.planned.side import Side
from phototale.papers.planned.writers import Brief, GuidedWriter
from phototale.progress import Progress, silent

Work = dict[str, np.ndarray]


@dataclass(frozen=True)
class Composition:
    sentences: list[str]
    """Tokenised."""
    work: list[Work]
    """What the planner showed for each part. Slot axes may be padded."""
    cues: Cues


def composing(
    model: Model,
    sequences: Sequence[SlotVectors],
    search: Search,
    options: Options,
    progress: Progress = silent,
) -> Iterator[list[Composition]]:
    """The stories so far, after each slot."""
    vocabulary = model.vocabulary
    cue_count = search.cues if model.description.guided else 0
    search = replace(search, cues=cue_count, safe=search.safe or search.finished)

    def encode(text: str) -> WordIds:
        return tuple(vocabulary.encode(tokenise(text)))

    cues = [Cues(s, model.bridge, vocabulary, search, options) for s in sequences]
    context, start, work = planning(model, sequences, search, options)
    brief = Brief(
        context, start, lambda i, told: cues[i].cues(told), [s.part_starts for s in sequences]
    )
    writer: Writer
    if search.guidance:
        context, start, _ = planning(model, [s.blind() for s in sequences], search, options)
        blind = Brief(context, start, lambda *_: np.zeros(CUES, np.int64))
        writer = GuidedWriter(model.writer, brief, blind, search.guidance)
    else:
        writer = model.writer(brief)

    given = [{slot: encode(text) for slot, text in s.given.items()} for s in sequences]
    avoided = [[encode(text) for text in (*s.avoided, *s.given.values())] for s in sequences]
    rules = rules_for(search, options, vocabulary, cues, avoided, sequences[0].opening)
    if search.consensus:
        rules.insert(0, _consensus(model, sequences, search.consensus))
    beam_search = BeamSearch(search.beam, rules, search.length_power, search.margin)
    stories = [Composition([], *each) for each in zip(work, cues, strict=True)]
    for told in beam_search.telling(writer, [len(s) for s in sequences], given, progress):
        for story, sentences in zip(stories, told, strict=True):
            story.sentences.extend(map(vocabulary.decode, sentences[len(story.sentences) :]))
        yield stories


def planning(
    model: Model, sequences: Sequence[SlotVectors], search: Search, options: Options
) -> tuple[np.ndarray, np.ndarray, list[list[Work]]]:
    """Each part is planned on its own, around its own central idea."""
    places = [(story, span) for story, s in enumerate(sequences) for span in s.spans]
    parts = [sequences[story].part(span) for story, span in places]
    lengths = np.array([len(part) for part in parts], np.int64)
    flags = [_manner(sequence, search, options) for sequence in sequences]
    shape = len(parts), lengths.max()
    vectors = np.zeros((*shape, model.description.features.width), np.float32)
    visible = np.zeros(shape, bool)
    manners = np.zeros((*shape, flags[0].shape[1]), np.float32)
    for row, (part, (story, span)) in enumerate(zip(parts, places, strict=True)):
        seen = np.flatnonzero(part.visible)
        vectors[row, seen], visible[row, seen] = _read(model, part), True
        manners[row, : len(part)] = flags[story][span]

    extra = [_bags(model.side, parts, visible)] if model.side else []
    if model.description.distractors is not None:
        vectors, visible, *extra = albums_of(vectors, visible, [_mix(model, p) for p in parts])
    plan = model.plan(vectors, visible, lengths, manners, *extra)
    size = len(sequences), max(map(len, sequences))
    context, start = (
        np.zeros((*size, plan[k].shape[-1]), np.float32) for k in ("context", "start")
    )
    work: list[list[Work]] = [[] for _ in sequences]
    for row, (story, span) in enumerate(places):
        context[story, span] = plan["context"][row, : lengths[row]]
        start[story, span] = plan["start"][row, : lengths[row]]
        work[story].append({name: values[row] for name, values in plan.items()})
    return context, start, work


def _bags(side: Side, parts: Sequence[SlotVectors], visible: np.ndarray) -> np.ndarray:
    """The source never hears of a hidden slot."""
    vectors = np.concatenate([part.vectors[part.visible] for part in parts])
    from_text = np.concatenate([part.from_text[part.visible] for part in parts])
    albums = [part.album for part in parts for seen in part.visible if seen]
    found = side.bags(vectors, from_text, albums)
    bags = np.full((*visible.shape, *found.shape[1:]), END, np.int64)
    bags[visible] = found
    return bags


def _mix(model: Model, sequence: SlotVectors) -> Mix:
    mix = sequence.mix or Mix(sequence.vectors[:0], np.arange(len(sequence)))
    if model.bridge is None:
        return mix
    return replace(mix, others=model.bridge.cross(mix.others, bool(sequence.from_text.all())))


def _consensus(model: Model, sequences: Sequence[SlotVectors], strength: float) -> Consensus:
    if model.phrases is None:
        raise OptionError(
            f"{model.description.name} has no table of phrases for `consensus`; "
            "a model gets one when its recipe has that setting"
        )
    seen = [_read(model, sequence) for sequence in sequences]
    means = np.array([vectors.sum(0) / max(1, len(vectors)) for vectors in seen])
    return Consensus(model.phrases, strength * model.phrases.gains(means))


def _read(model: Model, sequence: SlotVectors) -> np.ndarray:
    """The visible slots' vectors, as the model learnt them."""
    shown, from_text = sequence.vectors[sequence.visible], sequence.from_text[sequence.visible]
    return model.bridge.cross(shown, from_text) if model.bridge else shown


def _manner(sequence: SlotVectors, search: Search, options: Options) -> np.ndarray:
    """The story opens once and closes once, however many parts it has."""
    opening, last = sequence.opening, len(sequence) - 1
    rows = []
    for slot in range(len(sequence)):
        flags: dict[str, bool | None] = {"opens": slot == 0, "closes": 0 < slot == last}
        if search.cues and sequence.visible[slot] and search.cued:
            flags["cued"] = True
        if search.vivid and sequence.visible[slot]:
            flags["vivid"] = True
        if search.finished:
            flags |= {voice: voice == options.voice for voice in VOICES}
            flags["past"] = True
            flags["personal"] = slot == opening and bool(options.names)
            flags["placed"] = slot == opening and bool(options.place)
            flags["narrated"] = options.voice != "they" and (slot in (0, last) or None)
        rows.append(manner(**flags))
    return np.array(rows)
