"""Readers, which work each slot's side input into its context.

Each is built as `Reader(words, features, width, **settings)`, where `words` counts the vocabulary
and the source's marks. `bags` is (stories, slots, items, longest), padded with END. A hidden slot
has an empty bag, and zeros in `vectors` (stories, slots, features).
"""

import torch
from torch import Tensor, nn

from phototale.networks.baselines.attending import weights_over
from phototale.networks.blocks.recurrent import Gru
from phototale.networks.decoders.base import END


class Attention(nn.Module):
    """The context attends over the items. Only the order of the words within each counts."""

    def __init__(self, words: int, features: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, width, padding_idx=END)
        self.query = nn.Linear(width, width)
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, context: Tensor, vectors: Tensor, bags: Tensor) -> Tensor:
        width, sizes = self.embedding.embedding_dim, (bags != END).sum(-1)
        places = torch.arange(bags.shape[-1], device=bags.device)[:, None]
        waves = (places * torch.arange(width, device=bags.device) / width).cos()
        items = (self.embedding(bags) * waves).sum(-2) / sizes.clamp(min=1)[..., None] ** 0.5
        scores = (items * self.query(context)[:, :, None]).sum(-1) / width**0.5
        found = (weights_over(scores, sizes > 0)[..., None] * items).sum(-2)
        return context + self.out(found)


class Evidence(nn.Module):
    """After XE-TG: a GRU reads each sentence, and the context attends over all their words."""

    def __init__(self, words: int, features: int, width: int, hidden: int = 256) -> None:
        super().__init__()
        if hidden < 1:
            raise ValueError("`hidden` must be 1 or more")
        self.embedding = nn.Embedding(words, hidden, padding_idx=END)
        self.gru = Gru(hidden, hidden, batch_first=True)
        self.query, self.out = nn.Linear(width, hidden), nn.Linear(hidden, width, bias=False)

    def forward(self, context: Tensor, vectors: Tensor, bags: Tensor) -> Tensor:
        stories, slots, items, longest = bags.shape
        words, hidden = self.embedding(bags.flatten(0, 2)), self.gru.hidden_size
        read = (words + self.gru(words)[0]).reshape(stories, slots, items * longest, hidden)
        scores = (read * self.query(context)[:, :, None]).sum(-1) / hidden**0.5
        found = (weights_over(scores, bags.flatten(2) != END)[..., None] * read).sum(2)
        return context + self.out(found)


class Direction(nn.Module):
    """The photo attends to the edges' near ends, and takes their far ends, by relation."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.query, self.out = nn.Linear(features, width), nn.Linear(width, width, bias=False)

    def forward(
        self, vectors: Tensor, near: Tensor, via: Tensor, far: Tensor, real: Tensor
    ) -> Tensor:
        scores = ((near + via) * self.query(vectors)[:, :, None]).sum(-1) / near.shape[-1] ** 0.5
        return self.out((weights_over(scores, real)[..., None] * torch.tanh(far + via)).sum(2))


class Directional(nn.Module):
    """After the Knowledgeable Storyteller: edges of [head, relation, tail], read each way."""

    def __init__(self, words: int, features: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, width, padding_idx=END)
        self.outgoing, self.incoming = Direction(features, width), Direction(features, width)

    def forward(self, context: Tensor, vectors: Tensor, bags: Tensor) -> Tensor:
        head, relation, tail = self.embedding(bags).unbind(-2)  # (stories, slots, items, width)
        real = bags[..., 0] != END
        onward = self.outgoing(vectors, head, relation, tail, real)
        back = self.incoming(vectors, tail, relation, head, real)
        return context + onward + back
