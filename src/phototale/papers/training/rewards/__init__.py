"""Rewards for REINFORCE, fixed or learnt."""

from torch import Tensor

from phototale.networks.decoders.base import Sentences
from phototale.papers.training.batches import Batch


class Reward:
    """A reward is built as `Reward(batches, **settings)`. Nothing of a fixed one is stored."""

    def score(self, batch: Batch, written: Sentences) -> Tensor:
        """(stories, slots): what each sentence earns. Past a story's end, any finite number."""
        raise NotImplementedError


def by_slot(values: Tensor, written: Sentences) -> Tensor:
    """From a row for each real sentence to (stories, slots, ...), zero elsewhere."""
    zeros = values.new_zeros(*written.sizes.shape, *values.shape[1:])
    return zeros.index_put(((written.sizes > 0).to(values.device),), values)
