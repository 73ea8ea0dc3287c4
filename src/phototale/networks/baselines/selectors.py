"""Selectors, which pick from a whole album for the planner: HARAS's and HPSR's."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from phototale.networks.baselines.attending import weights_over
from phototale.networks.blocks.initialisation import initialise
from phototale.networks.blocks.recurrent import BiGru
from phototale.networks.blocks.unrolling import Tensors, unroll
from phototale.networks.plan import hide

_PACE = 4  # one number moves slowly beside a matrix, at the same rate


@dataclass
class Candidates:
    vectors: Tensor
    """(stories, photos, features). Zero where a photo is not visible."""
    visible: Tensor
    counts: Tensor
    """(stories,): each album's photos, hidden ones included."""
    allowed: Tensor
    """(stories, slots, photos): the visible photos that each slot may take. `tell` has chosen its
    photos already, so there a slot with a photo is allowed that one alone."""


class Haras(nn.Module):
    """After HARAS (Yu, Bansal and Berg 2017): each sentence attends over the whole album."""

    finds_scenes = False

    def __init__(self, features: int, width: int, typicality: bool = False) -> None:
        super().__init__()
        self.encoder, self.picker = AlbumEncoder(features, width, typicality), Picker(width)
        if self.finds_scenes:
            self.scenes = SceneEncoder(width)
        initialise(self, "variance")

    def forward(self, album: Candidates) -> tuple[Tensor, Tensor]:
        """What the planner reads in place of each slot's photo (stories, slots, width), and each
        slot's weights (stories, slots, photos), which sum to 1 over any allowed photos."""
        picked, scores = self.picker(*self.encoder(album), album.allowed)
        return picked, weights_over(scores, album.allowed)


class Hpsr(Haras):
    """After HPSR (Wang et al. 2019): each sentence attends over the album's scenes too."""

    finds_scenes = True

    def forward(self, album: Candidates) -> tuple[Tensor, Tensor]:
        photos, lift = self.encoder(album)
        scenes, present, numbers = self.scenes(photos, album.visible)
        # A slot may take a scene if it may take one of that scene's photos.
        together = numbers[:, :, None] == numbers[:, None]  # (stories, photos, photos)
        reached = (album.allowed.float() @ together.float() > 0) & present[:, None]
        picked, scores = self.picker(
            torch.cat([photos, scenes], 1),
            torch.cat([lift, torch.zeros_like(lift)], 1),
            torch.cat([album.allowed, reached], 2),
        )
        return picked, weights_over(scores[..., : photos.shape[1]], album.allowed)


class AlbumEncoder(nn.Module):
    """A BiGRU over the whole album, added to each photo's own embedding."""

    def __init__(self, features: int, width: int, typicality: bool) -> None:
        super().__init__()
        # Without the norm the embedding grows, and the GRUs above it saturate.
        self.embed = nn.Sequential(nn.Linear(features, width), nn.LayerNorm(width))
        self.gru = BiGru(width)
        # From zero, so that any taste for typical photos is learnt.
        self.typical = nn.Parameter(torch.zeros(1)) if typicality else None

    def forward(self, album: Candidates) -> tuple[Tensor, Tensor]:
        """The photos (stories, photos, width), and a lift to each one's score (stories, photos)."""
        own = hide(self.embed(album.vectors), album.visible)
        photos = hide((own + self.gru(own, album.counts)).relu(), album.visible)
        if self.typical is None:
            return photos, photos.new_zeros(album.visible.shape)
        return photos, _PACE * self.typical * _typicality(album)


def _typicality(album: Candidates) -> Tensor:
    """Each photo's summed cosine with the others, standardised within its album."""
    unit = album.vectors * (album.vectors.square().sum(-1, keepdim=True) + 1e-12).rsqrt()
    likeness = (unit * (unit.sum(1, keepdim=True) - unit)).sum(-1)
    count = album.visible.sum(1, keepdim=True).clamp(min=1)
    centred = (likeness - likeness.sum(1, keepdim=True) / count) * album.visible
    return centred * (centred.square().sum(1, keepdim=True) / count + 1e-4).rsqrt()


class Picker(nn.Module):
    """A GRU reads each pick, and an MLP of its state and of each member scores the next."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.cell, self.key = nn.GRUCell(width, width), nn.Linear(width, width)
        self.query, self.score = nn.Linear(width, width, False), nn.Linear(width, 1, False)

    def forward(self, members: Tensor, lift: Tensor, allowed: Tensor) -> Tensors:
        """From `members` (stories, members, width) and what each slot is `allowed`: the slots'
        weighted means (stories, slots, width), and their scores (stories, slots, members)."""
        keys = self.key(members)

        def pick(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
            scores = self.score((keys + self.query(state[0])[:, None]).tanh())[..., 0] + lift
            picked = (weights_over(scores, inputs[0])[..., None] * members).sum(1)
            return (self.cell(picked, state[0]),), (picked, scores)

        return unroll(pick, (members[:, 0] * 0,), (allowed,))


class SceneEncoder(nn.Module):
    """A GRU over the visible photos. Where its gate opens, a scene ends and the state is reset."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate, self.cell = nn.Linear(2 * width, 1), nn.GRUCell(width, width)

    def forward(self, photos: Tensor, visible: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each scene's vector, at the last place before the next scene and zero elsewhere; those
        places; and the number of each photo's scene."""

        def read(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
            (before,), (photo, seen, follows) = state, inputs
            soft = self.gate(torch.cat([photo, before], -1)).float().sigmoid()
            # Straight through: the value is 0 or 1, and the gradient is the sigmoid's.
            opens = ((soft > 0.5).float() + (soft - soft.detach())) * follows[:, None]
            after = self.cell(photo, (before * (1 - opens)).to(before.dtype))
            after = torch.where(seen[:, None], after, before)
            return (after,), (after, opens[:, 0])

        follows = visible & (visible.long().cumsum(1) > 1)  # so that no scene is empty
        states, opens = unroll(read, (photos[:, 0] * 0,), (photos, visible, follows))
        ends = pad(opens, (0, 1), value=1.0)[:, 1:]
        present = (ends > 0.5) & visible.any(1, keepdim=True)
        return states * ends[..., None], present, (opens > 0.5).long().cumsum(1)
