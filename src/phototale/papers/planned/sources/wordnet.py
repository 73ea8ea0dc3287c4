"""The Knowledgeable Storyteller's candidate graphs, with WordNet in place of ConceptNet."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from phototale.errors import DataError
from phototale.papers.corpus.readers import Example
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.corpus.wordnet import Sense, WordNet
from phototale.papers.planned.description import Description
from phototale.papers.planned.side import Side
from phototale.vision.bridge import Bridge

_RELATIONS = "@", "#p", "*"  # is a kind of, is part of, entails
_STEPS = 3  # no story says "canine", so an edge may pass over senses that have no word here

Edge = tuple[int, ...]


class WordNetEdges(Side):
    """Edges of [head, relation, tail] that leave or reach one of a photo's cue words."""

    marks = len(_RELATIONS)

    def __init__(
        self, description: Description, bridge: Bridge | None, folder: str = "", cues: int = 4
    ) -> None:
        super().__init__(description, bridge, cues)
        if not (folder and isinstance(folder, str)):
            raise ValueError("side.source.folder must name WordNet's folder")
        self.folder = folder

    def gather(self, stories: Sequence[Example], store: FeatureStore) -> None:
        folder = Path(self.folder).expanduser()
        if not (folder / "data.noun").is_file():
            raise DataError(
                f"{folder}: holds no WordNet (data.noun); install one, such as Debian's "
                "wordnet-base, and name its folder with --set side.source.folder=DIR"
            )
        wordnet = WordNet(folder)
        if not (edges := self._edges(wordnet)):
            raise DataError(f"{folder}: links no two words of these stories")
        notice = np.array(list(wordnet.notice.encode()), np.uint8)
        super().gather(stories, store)
        self.table |= {"edges": np.array(sorted(edges), np.int32), "notice": notice}

    def sequences(
        self, vectors: np.ndarray, from_text: np.ndarray, albums: Sequence[str | None]
    ) -> list[list[Edge]]:
        """Each cue word and each direction takes its turn, so that none fills the bag."""
        bags = []
        for cues in self.cue_words(vectors, from_text).tolist():
            turns = zip_longest(*(self._at.get((cue, end), []) for cue in cues for end in (0, 2)))
            bags.append([edge for edge in dict.fromkeys(chain.from_iterable(turns)) if edge])
        return bags

    @cached_property
    def _at(self) -> dict[tuple[int, int], list[Edge]]:
        """By a word and its place in the edge. Those to or from commoner words come first."""
        found: dict[tuple[int, int], list[Edge]] = {}
        for end in (0, 2):
            for edge in sorted(map(tuple, self.table["edges"].tolist()), key=lambda e: e[2 - end]):
                found.setdefault((edge[end], end), []).append(edge)
        return found

    def _edges(self, wordnet: WordNet) -> set[Edge]:
        vocabulary, edges = self.vocabulary, set[Edge]()
        named: dict[Sense, list[int]] = {}
        for word in np.unique(vocabulary.stems[vocabulary.content]).tolist():
            for sense in wordnet.senses(vocabulary.words[word]):
                named.setdefault(sense, []).append(word)
        for sense, heads in named.items():
            for mark, symbol in enumerate(_RELATIONS, len(vocabulary)):
                reached = [sense]
                for _ in range(_STEPS):
                    reached = [to for each in reached for to in wordnet.targets(each, symbol)]
                    tails = [named[to][0] for to in reached if to in named]
                    edges |= {(h, mark, t) for h in heads for t in tails if h != t}
                    reached = [to for to in reached if to not in named]
        return edges
