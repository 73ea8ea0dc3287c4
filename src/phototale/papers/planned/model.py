"""A model, wherever its networks run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phototale.papers.beam_search.beam import Writer
from phototale.papers.beam_search.consensus import Phrases
from phototale.papers.corpus.vocabulary import Vocabulary
from phototale.papers.planned.description import Description
from phototale.papers.planned.side import Side
from phototale.papers.planned.writers import Brief
from phototale.vision.bridge import Bridge


@dataclass(frozen=True)
class Model:
    description: Description
    bridge: Bridge | None
    plan: Callable[..., dict[str, np.ndarray]]
    """The arguments of `StoryNetwork.plan`, to `context`, `start` and the planner's work."""
    writer: Callable[[Brief], Writer]
    word_vectors: np.ndarray
    """(words, width): the embeddings that the planner's memory can be compared with."""
    phrases: Phrases | None
    side: Side | None
    on_gpu: bool = False

    @property
    def batch(self) -> int:
        """Stories that are best told at once. A language model's share one cache, so its
        attention grows with the batch."""
        return 6 if self.description.base else 1024 if self.on_gpu else 128

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.description.words)
