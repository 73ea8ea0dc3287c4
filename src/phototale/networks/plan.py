"""What a planner is, and what it hands to a sentence decoder."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn


@dataclass
class Plan:
    context: Tensor
    """(stories, slots, width): what each sentence is to say."""
    start: Tensor
    """(stories, slots, width): the sentence decoder's first state."""
    work: dict[str, Tensor] = field(default_factory=dict)
    """Whatever the planner can show, with stories as the first axis."""


class Planner(nn.Module):
    """A planner is built as `Planner(features, width, **settings)`: the widths in and out."""

    def forward(self, vectors: Tensor, visible: Tensor, lengths: Tensor) -> Plan:
        """`vectors` (stories, slots, features), `visible` (stories, slots), `lengths` (stories,).

        Slots past a story's length are not visible. No output may depend on a vector that is not.
        """
        raise NotImplementedError


def within(lengths: Tensor, slots: int) -> Tensor:
    """(stories, slots): which slots belong to their story."""
    return torch.arange(slots, device=lengths.device) < lengths[:, None]


def hide(vectors: Tensor, visible: Tensor) -> Tensor:
    """Zero at each hidden slot. A product would let an infinity or a NaN through."""
    return torch.where(visible[..., None], vectors, 0.0)
