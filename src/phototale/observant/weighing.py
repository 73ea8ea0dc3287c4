"""Cutting what three models say of a photo down to the phrases that are likely true and telling.

A small writer copies whatever it reads, so the doubtful details are taken out before it does.
Two logistic regressions score each word: whether it is false, and whether a good writer would use
it. tools/weighing.py fits them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from phototale.english.lexicon import COLOURS, article, is_content, stem
from phototale.english.tact import tactful
from phototale.observant.captioner import OPENINGS
from phototale.observant.describer import ASKED
from phototale.observant.names import Names
from phototale.observant.script import Scene
from phototale.vision.labels import subject_vector

WEIGHTS = Path(__file__).with_name("weighing.safetensors")
DESCRIPTIONS = len(ASKED) + len(OPENINGS)
_DOUBTFUL = 0.3  # the chance of being false from which a subject or a describing word is left out
_HARM = 8  # of a false word, where a true one is worth its chance of being used
_COST = 0.004  # of a letter
_NEWS = 0.6  # the least worth of a second description
_MOST_SUBJECTS = 2
_WORD = re.compile(r"[^\W\d_][\w'’-]*")
_JOINING = (
    "in|on|is|are|with|while|that|which|who|where|as|to|by|for|from|into|onto|at|under|over|above"
    "|near|next|beside|behind|against|along|across|around|through|towards|down|up|out"
)
_JOINT = re.compile(
    rf",? ({_JOINING}) |,? (and|or)(?= (an?|the) )|, (?=(\w+ing |\w+ed )?(an?|the|{_JOINING}) )"
)
_COLOUR = "|".join(sorted(COLOURS))
_DESCRIBING = re.compile(
    rf"(?<!\S)(({_COLOUR})(,? and|,)? )+|(?:(?<=\b[Aa] )|(?<=\b[Aa]n )|(?<=\b[Tt]he ))"
    rf"[a-z-]+,? (?!({_JOINING}|of|and|or|has|\w+ing|\w+ed|\w+s)\b)"
)
"""A run of colours, or a word between an article and a noun."""
_LONE_VERB = re.compile(r",?( is| are)? (\w{3,}ed|looking|holding|wearing|set)$")
_ARTICLE = re.compile(r"\b[Aa]n? (?=([a-z]+))")
_UNFINISHED = COLOURS | {"front", "top", "next"}
_PREAMBLE = re.compile(
    r"(?i)^(\w+: )?((the|an?) (image|photo|close.up)( photograph)? (of|shows|captures) )?"
    r"|,? (is|are) (taken|shown)\b| (and what|that) appears\b.*"
)


class Table(NamedTuple):
    rows: dict[str, int]
    vectors: np.ndarray
    """SigLIP's, of each word, less their mean. The last row, of zeros, is for any other word."""
    biases: np.ndarray
    """(words + 1, 2)"""
    weights: np.ndarray
    """(2, features, 2): without the captioner's descriptions, and with them."""
    usual: np.ndarray
    """The mean photo."""


def weighed(scene: Scene) -> Scene:
    """With the beginning of a description that tells most for its risk, and of a second if that
    adds something."""
    descriptions, subjects = scene.descriptions, scene.subjects
    if scene.vector is None or not _words(tactful(" ".join(descriptions))):
        return scene
    table, names = _table(), Names.of((), [descriptions])
    rows, values = features(descriptions, subjects, scene.vector, table)
    weights = table.weights[int(len(descriptions) == DESCRIPTIONS)]
    false, used = (1 / (1 + np.exp(-values @ weights - table.biases[[*rows.values()]]))).T
    # A writer that cannot tell would use a false word as readily as it would if it were true.
    harm = _HARM * false * np.minimum(1, 0.1 + used / (1 - false))
    worths = dict(zip(rows, used - harm, strict=True))
    doubtful = set(compress(rows, false >= _DOUBTFUL))

    def worth(text: str) -> float:
        """That of the words which have not been said yet, less the cost of reading it."""
        new = sorted(set(_stems(text)).difference(*map(_stems, kept)))
        return sum(worths.get(word, 0.0) for word in new) - _COST * len(text)

    kept: list[str] = []
    choices = [[*_beginnings(tactful(text), doubtful, names)] for text in descriptions]
    while any(choices) and len(kept) < 2:
        best = max(chain(*choices), key=worth)
        if kept and worth(best) < _NEWS:
            break
        kept.append(best)
        choices = [each for each in choices if best not in each]
    likely = [each for each in subjects if doubtful.isdisjoint(_stems(each)[-1:])]
    return replace(scene, descriptions=tuple(kept), subjects=tuple(likely[:_MOST_SUBJECTS]))


def features(
    descriptions: Sequence[str], subjects: Sequence[str], vector: np.ndarray, table: Table
) -> tuple[dict[str, int], np.ndarray]:
    """Each word's row in the table, by its stem, and the evidence for it: (words, features)."""
    missing = [""] * (DESCRIPTIONS - len(descriptions))
    texts = [_words(tactful(text)) for text in (*descriptions, *missing, ", ".join(subjects))]
    rows = {stem(word): table.rows.get(word, -1) for words in texts for word in words}
    vectors, stems = table.vectors[[*rows.values()]], [*rows]
    places = np.full((len(rows), len(texts)), np.inf)
    for number, words in enumerate(texts):
        for place, word in reversed([*enumerate(words)]):
            places[stems.index(stem(word)), number] = place
    said = np.isfinite(places)
    alike = np.einsum("aw,bw->ab", vectors, vectors)
    near = (alike[:, :, None] * said).max(1, initial=0)  # how near each text comes to saying it
    models = np.column_stack([m.max(1) for m in np.hsplit(near, [len(ASKED), DESCRIPTIONS])])
    own = [
        said,
        np.log1p(places.min(1)),
        near,
        np.sort(models),  # the middle one is high where two of the three models agree
        said[:, : len(ASKED)].any(1) & said[:, len(ASKED) : DESCRIPTIONS].any(1),
        np.einsum("aw,w->a", vectors, vector - table.usual),
        np.einsum("aw,w->a", vectors, subject_vector(vector)),
    ]
    columns = np.column_stack(own)
    means = np.broadcast_to([*columns.mean(0), 1], (len(rows), columns.shape[1] + 1))
    return rows, np.hstack([columns, means])


def _beginnings(text: str, doubtful: set[str], names: Names) -> Iterator[str]:
    """The text up to the end of each phrase, until one has a name that no sign gives. Doubtful
    words that only describe a thing are left out."""
    text = _PREAMBLE.sub("", text)
    text = _DESCRIBING.sub(lambda run: run[0] if doubtful.isdisjoint(_stems(run[0])) else "", text)
    text = _ARTICLE.sub(lambda found: article(found[1]) + " ", text)
    for end in [*(joint.start() for joint in _JOINT.finditer(text)), len(text)]:
        beginning = _LONE_VERB.sub("", text[:end])
        if names.unsourced(f"{beginning} "):
            return
        words = _WORD.findall(beginning.lower())
        if words and is_content(words[-1]) and words[-1] not in _UNFINISHED:
            yield beginning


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
