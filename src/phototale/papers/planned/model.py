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


def planner_inputs(description: Description) -> tuple[str, ...]:
    """The arguments of `StoryNetwork.plan`."""
    extra = ["bags"] * bool(description.side)
    extra += ["counts", "allowed"] * (description.distractors is not None)
    return "vectors", "visible", "lengths", "manner", *extra


@dataclass(frozen=True)
class Model:
    description: Description
    bridge: Bridge | None
    plan: Callable[..., dict[str, np.ndarray]]
    """`planner_inputs`, to `context`, `start` and the planner's work."""
    writer: Callable[[Brief], Writer]
    word_vectors: Callable[[], np.ndarray]
    """(words, width): the embeddings that the planner's memory can be compared with."""
    phrases: Phrases | None
    batch: int
    """Stories that are best told at once."""
    side: Side | None = None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.description.words)
