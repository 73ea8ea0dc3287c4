"""Extra losses on the human stories.

Each is built as `Loss(batches, **settings)` from the training stories, and gives a mean, which is
weighed against the cross-entropy of a word. Its weights and buffers are kept in the last
checkpoint, and in no export. Its chance must come from PyTorch's seed.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, cross_entropy

from phototale.errors import OptionError
from phototale.networks.baselines.upper_decoder import UpperDecoder
from phototale.networks.blocks.recurrent import Gru
from phototale.networks.decoders.base import Decoder, Reading, Sentences
from phototale.networks.plan import Plan, within
from phototale.papers.training.batches import Batch, Batches

_ROUNDS = 20  # of k-means


class Ranking(nn.Module):
    """HARAS's: a story should be likelier than its own sentences in another order."""

    def __init__(self, batches: Batches, margin: float = 1.0) -> None:
        super().__init__()
        self.margin, self.sampled = margin, batches.recipe.sampling.most > 0

    def forward(self, batch: Batch, plan: Plan, reading: Reading, decoder: Decoder) -> Tensor:
        if self.sampled and self.training:  # drawn words would handicap the true order alone
            reading = decoder.teacher_forced(plan, batch.sentences)
        wrong = decoder.teacher_forced(plan, shuffled(batch.sentences, batch.lengths))
        gap = (reading.scores.float() - wrong.scores.float()).sum((1, 2))
        # A hinge is a whole story's, so it is shared among the words as their entropy is.
        return (
            (self.margin - gap).relu() * (batch.lengths > 1)
        ).sum() / batch.sentences.sizes.sum()


def shuffled(sentences: Sentences, lengths: Tensor) -> Sentences:
    """Never in the true order, if there is another. The cues stay with their photos."""
    real = within(lengths, sentences.sizes.shape[1])
    places = torch.arange(real.shape[1], device=real.device)
    order = torch.rand(real.shape, device=real.device).where(real, places + 1.0).argsort(1)
    turned = ((places + 1) % lengths[:, None]).where(real, places)
    order = turned.where((order == places).all(1, keepdim=True), order)
    words = sentences.words.take_along_dim(order[..., None], 1)
    return replace(sentences, words=words, sizes=sentences.sizes.gather(1, order))


class Reconstruction(nn.Module):
    """HPSR's: a GRU guesses a sentence's context from the decoder's states and their mean."""

    def __init__(self, batches: Batches) -> None:
        super().__init__()
        width = batches.recipe.planner.width
        self.gru, self.out = Gru(2 * width, width, batch_first=True), nn.Linear(width, width)

    def forward(self, batch: Batch, plan: Plan, reading: Reading, decoder: Decoder) -> Tensor:
        real = batch.sentences.sizes > 0
        states, sizes = reading.states[real], batch.sentences.sizes[real][:, None]
        mean = (states.sum(1) / sizes)[:, None].expand_as(states)
        read = self.gru(torch.cat([states, mean], -1))[0] * batch.sentences.mask[real][..., None]
        # A target that could move would shrink to a constant, which is the easiest to rebuild.
        return (self.out(read.sum(1) / sizes).float() - plan.context[real].detach()).square().mean()


class Likeness(nn.Module):
    """The Knowledgeable Storyteller's: 1 less the cosine of neighbours' mean decoder states."""

    def __init__(self, batches: Batches) -> None:
        super().__init__()

    def forward(self, batch: Batch, plan: Plan, reading: Reading, decoder: Decoder) -> Tensor:
        sizes = batch.sentences.sizes
        meanings = reading.states.float().sum(2) / sizes.clamp(min=1)[..., None]
        # Else one offset, added to every state, would make all sentences alike.
        meanings = meanings - meanings[sizes > 0].mean(0)
        apart = (1 - cosine_similarity(meanings[:, :-1], meanings[:, 1:], -1))[sizes[:, 1:] > 0]
        return apart.sum() / max(1, len(apart))


class Balance(nn.Module):
    """Ours: over a batch, each of INet's blocks should attend to every place alike. Within one
    album it may attend as it will. Left alone, the telling block comes to favour the first."""

    def __init__(self, batches: Batches) -> None:
        super().__init__()

    def forward(self, batch: Batch, plan: Plan, reading: Reading, decoder: Decoder) -> Tensor:
        real = within(batch.lengths, plan.context.shape[1])
        if not (maps := [plan.work[b] for b in ("imagining", "telling") if b in plan.work]):
            raise OptionError("objective.losses.balance needs a planner with a non-local layer")
        received = (torch.stack(maps).float() * real[..., None]).sum(2)  # (blocks, stories, places)
        return (received - real.float()).mean(1).square().mean()


class Topics(nn.Module):
    """HSRL's: the upper cell is taught each photo's k-means cluster."""

    centres: Tensor

    def __init__(self, batches: Batches) -> None:
        super().__init__()
        points = torch.from_numpy(batches.vectors(list(batches.references))).float()
        if not len(points):
            raise ValueError("no training story has photos to cluster")
        count = dict(batches.recipe.decoder)["topics"]
        self.register_buffer("centres", k_means(points, count, batches.recipe.training.seed))

    def forward(self, batch: Batch, plan: Plan, reading: Reading, decoder: Decoder) -> Tensor:
        assert isinstance(decoder, UpperDecoder) and reading.openings is not None
        logits = decoder.topic_logits(reading.openings)[batch.visible]
        topics = torch.cdist(batch.vectors[batch.visible], self.centres).argmin(1)
        return cross_entropy(logits, topics, reduction="sum") / max(1, len(topics))


def k_means(points: Tensor, most: int, seed: int) -> Tensor:
    """The centres. One that is left with no point stays where it was."""
    centres = points[np.random.default_rng(seed).permutation(len(points))[:most]]
    for _ in range(_ROUNDS):
        nearest = (centres.square().sum(1) - 2 * points @ centres.T).argmin(1)
        sizes = nearest.bincount(minlength=len(centres))[:, None]
        sums = torch.zeros_like(centres).index_add(0, nearest, points)
        centres = torch.where(sizes > 0, sums / sizes, centres)
    return centres
