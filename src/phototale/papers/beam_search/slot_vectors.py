"""A story before it has words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from phototale.papers.corpus.albums import Mix


@dataclass(frozen=True)
class SlotVectors:
    vectors: np.ndarray
    """(slots, features), as the encoder gave them."""
    visible: np.ndarray
    from_text: np.ndarray
    """Which vectors came from text: a note, or a caption that stands in for a photo."""
    part_starts: Sequence[int] = (0,)
    """The first slot of each part. A part is planned on its own."""
    notes: Mapping[int, str] = field(default_factory=dict)
    given: Mapping[int, str] = field(default_factory=dict)
    """Sentences to keep as they are."""
    avoided: Sequence[str] = ()
    """Sentences not to write."""
    album: str | None = None
    """Its name in a corpus."""
    mix: Mix | None = None
    """Distractors for a selector, in a story of one part."""

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def opening(self) -> int:
        """The first slot to be written, which names the people and the place."""
        return next((slot for slot in range(len(self)) if slot not in self.given), 0)

    @property
    def spans(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([*self.part_starts, len(self)])]

    def blind(self) -> "SlotVectors":
        return replace(self, visible=np.zeros_like(self.visible))

    def part(self, span: slice) -> "SlotVectors":
        """What a planner is given of these slots."""
        arrays = self.vectors[span], self.visible[span], self.from_text[span]
        return SlotVectors(*arrays, album=self.album, mix=self.mix)
