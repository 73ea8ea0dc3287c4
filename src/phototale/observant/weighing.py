"""Cutting what the two models say of a photo down to the phrases that are likely true and telling.

A small writer copies whatever it reads, so the doubtful details are taken out before it does.
Two logistic regressions score each word: whether it is false, and whether a good writer would use
it. tools/weighing.py fits them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from phototale.english.lexicon import COLOURS, is_content, stem
from phototale.english.tact import tactful
from phototale.observant.names import Names
from phototale.observant.script import Scene
from phototale.vision.labels import subject_vector

WEIGHTS = Path(__file__).with_name("weighing.safetensors")
_DOUBTFUL = 0.28  # the chance of being false from which a word is left out
_COST = 0.003  # of a letter, where a word is worth its chance of being used
_MOST_DESCRIPTIONS = 2
_MOST_SUBJECTS = 2
_WORD = re.compile(r"[^\W\d_][\w'’-]*")
_JOINING = (
    "in|on|is|are|and|or|with|while|that|which|who|where|as|to|by|for|from|into|onto|at|under|over"
    "|above|near|beside|behind|against|along|across|around|through|towards|down|up|out"
)
_JOINT = re.compile(rf",? ({_JOINING}) |, (?=(\w+ing |\w+ed )?(an?|the|{_JOINING}) )")
_COLOURS = re.compile(rf"(?<!\S)(({'|'.join(sorted(COLOURS))})(,? and|,)? )+")
_LONE_VERB = re.compile(r",?( is| are)? (\w{3,}ed|looking|holding|wearing)$")
_PREAMBLE = re.compile(
    r"(?i)^(\w+: )?((the|an?) (image|photo|close-up)( photograph)? (of|shows|captures) )?"
)


class Table(NamedTuple):
    rows: dict[str, int]
    vectors: np.ndarray
    """SigLIP's, of each word, less their mean. The last row, of zeros, is for any other word."""
    biases: np.ndarray
    """(words + 1, 2)"""
    weights: np.ndarray
    """(features, 2)"""
    usual: np.ndarray
    """The mean photo."""


def weighed(scene: Scene) -> Scene:
    """With its two most telling descriptions, each cut before its first doubt."""
    descriptions, subjects = scene.descriptions, scene.subjects
    if scene.vector is None or not _words(tactful(" ".join(descriptions))):
        return scene
    table, names = _table(), Names.of((), [descriptions])
    rows, values = features(descriptions, subjects, scene.vector, table)
    chances = 1 / (1 + np.exp(-values @ table.weights - table.biases[[*rows.values()]]))
    false, used = (dict(zip(rows, column, strict=True)) for column in chances.T)
    doubtful = {word for word in rows if false[word] >= _DOUBTFUL}

    def worth(text: str) -> float:
        """That of the words which have not been said yet, less the cost of reading it."""
        new = set(_stems(text)).difference(*map(_stems, kept))
        return sum(used[w] * (1 - false[w] / _DOUBTFUL / 2) for w in new) - _COST * len(text)

    kept: list[str] = []
    choices = [[*_beginnings(tactful(text), doubtful, names)] for text in descriptions]
    while any(choices) and len(kept) < _MOST_DESCRIPTIONS:
        best = max(chain(*choices), key=worth)
        if kept and worth(best) < 0:
            break
        kept.append(best)
        choices = [each for each in choices if best not in each]
    likely = [each for each in subjects if doubtful.isdisjoint(_stems(each)[-1:])]
    return replace(scene, descriptions=tuple(kept), subjects=tuple(likely[:_MOST_SUBJECTS]))


def features(
    descriptions: Sequence[str], subjects: Sequence[str], vector: np.ndarray, table: Table
) -> tuple[dict[str, int], np.ndarray]:
    """Each word's row in the table, by its stem, and the evidence for it: (words, features)."""
    texts = [_words(tactful(text)) for text in (*descriptions, ", ".join(subjects))]
    rows = {stem(word): table.rows.get(word, -1) for words in texts for word in words}
    vectors, stems = table.vectors[[*rows.values()]], [*rows]
    places = np.full((len(rows), len(texts)), np.inf)
    for number, words in enumerate(texts):
        for place, word in reversed([*enumerate(words)]):
            places[stems.index(stem(word)), number] = place
    said = np.isfinite(places)
    alike = np.einsum("aw,bw->ab", vectors, vectors)
    likeness = np.einsum("aw,w->a", vectors, vector - table.usual)
    own = [
        said,
        np.log1p(places.min(1)),
        (alike[:, :, None] * said).max(1, initial=0),  # how near each text comes to saying it
        likeness,
        np.einsum("aw,w->a", vectors, subject_vector(vector)),
    ]
    columns = np.column_stack(own)
    return rows, np.hstack([columns, np.broadcast_to(columns.mean(0), columns.shape)])


def _beginnings(text: str, doubtful: set[str], names: Names) -> Iterator[str]:
    """The text up to the end of each phrase, until one has a doubtful word, or a name that no sign
    gives. A doubtful run of colours is just left out."""
    text = _PREAMBLE.sub("", text)
    text = _COLOURS.sub(lambda run: run[0] if doubtful.isdisjoint(_stems(run[0])) else "", text)
    for end in [*(joint.start() for joint in _JOINT.finditer(text)), len(text)]:
        beginning = text[:end]
        if names.unsourced(f"{beginning} ") or doubtful.intersection(_stems(beginning)):
            return
        words = _WORD.findall(beginning.lower())
        if words and is_content(words[-1]):
            yield _LONE_VERB.sub("", beginning)


def _words(text: str) -> list[str]:
    return list(filter(is_content, _WORD.findall(text.lower())))


def _stems(text: str) -> list[str]:
    return list(map(stem, _words(text)))


@cache
def _table() -> Table:
    with safe_open(WEIGHTS, "numpy") as file:
        rows = {word: row for row, word in enumerate(file.metadata()["words"].split())}
        arrays = [file.get_tensor(name).astype(np.float32) for name in Table._fields[1:]]
    return Table(rows, arrays[0] / 127, *arrays[1:])
