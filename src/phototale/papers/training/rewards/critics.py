"""Rewards that are learnt in turns with the storyteller."""

from abc import abstractmethod

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, softsign

from phototale.networks.baselines.sentence_cnn import SentenceCnn
from phototale.networks.blocks.recurrent import Gru
from phototale.networks.decoders.base import Sentences
from phototale.networks.plan import hide
from phototale.papers.training.batches import Batch, Batches
from phototale.papers.training.rewards import Reward, by_slot


class Critic(Reward, nn.Module):
    """It is kept in the last checkpoint, and in no export. Its chance is from PyTorch's seed."""

    @abstractmethod
    def loss(self, batch: Batch, written: Sentences) -> Tensor:
        """A mean. The human stories are `batch.sentences`."""


class ArelCritic(Critic):
    """AREL's (Wang et al., ACL 2018), of each sentence with its photo."""

    def __init__(
        self, batches: Batches, embedding: int = 300, filters: int = 512, dropout: float = 0.5
    ) -> None:
        super().__init__()
        self.words = SentenceCnn(len(batches.vocabulary), embedding, filters)
        self.photo = nn.Linear(batches.features, embedding)
        self.dropout = nn.Dropout(dropout)
        self.out = nn.Linear(self.words.size + embedding, 1)

    def logits(self, batch: Batch, written: Sentences) -> Tensor:
        joined = [self.words(written), self.photo(hide(batch.vectors, batch.visible))]
        return self.out(self.dropout(torch.cat(joined, -1)))[..., 0].float()

    def score(self, batch: Batch, written: Sentences) -> Tensor:
        return softsign(self.logits(batch, written))

    def loss(self, batch: Batch, written: Sentences) -> Tensor:
        gap = self.score(batch, batch.sentences) - self.score(batch, written)
        return -gap[written.sizes > 0].mean()


class Discriminator(ArelCritic):
    """After the GAN that AREL is compared with. The reward is log D. `saturating` makes it
    -log(1 - D), which is flat where D is sure that a sentence is a sample."""

    def __init__(
        self,
        batches: Batches,
        embedding: int = 300,
        filters: int = 512,
        dropout: float = 0.5,
        saturating: bool = False,
    ) -> None:
        super().__init__(batches, embedding, filters, dropout)
        self.saturating = saturating

    def score(self, batch: Batch, written: Sentences) -> Tensor:
        logits = self.logits(batch, written)
        return -logsigmoid(-logits) if self.saturating else logsigmoid(logits)

    def loss(self, batch: Batch, written: Sentences) -> Tensor:
        human, sampled = self.logits(batch, batch.sentences), self.logits(batch, written)
        return -(logsigmoid(human) + logsigmoid(-sampled))[written.sizes > 0].mean()


class _SrtCritic(Critic):
    """After SRT's two discriminators (Wang et al., AAAI 2018), which read a sentence alike."""

    def __init__(
        self, batches: Batches, embedding: int = 300, filters: int = 128, width: int = 512
    ) -> None:
        super().__init__()
        cnn = SentenceCnn(len(batches.vocabulary), embedding, filters).requires_grad_()
        self.words = nn.Sequential(cnn, nn.Linear(cnn.size, width), nn.LayerNorm(width))
        self.add_layers(batches.features, width)

    @abstractmethod
    def add_layers(self, features: int, width: int) -> None: ...


class PairingCritic(_SrtCritic):
    """Sorts a photo and a sentence into matched, mismatched and generated. The reward is the
    chance of the first."""

    def add_layers(self, features: int, width: int) -> None:
        self.photo = nn.Sequential(nn.Linear(features, width), nn.LayerNorm(width))
        self.out = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, 3))

    def score(self, batch: Batch, written: Sentences) -> Tensor:
        classes = self._classes(self._photos(batch), self.words(written)[written.sizes > 0])
        return by_slot(classes[:, 0].exp(), written)

    def loss(self, batch: Batch, written: Sentences) -> Tensor:
        photos, real = self._photos(batch), written.sizes > 0
        human = self.words(batch.sentences)[real]
        # A batch is shuffled, so half of it away lies a story of some other album.
        kinds = human, human.roll(len(human) // 2, 0), self.words(written)[real]
        return -torch.stack([self._classes(photos, x)[:, n] for n, x in enumerate(kinds)]).mean()

    def _photos(self, batch: Batch) -> Tensor:
        return self.photo(hide(batch.vectors, batch.visible)[batch.sentences.sizes > 0])

    def _classes(self, photos: Tensor, sentences: Tensor) -> Tensor:
        """Log-probabilities. Neither side alone says whether they match, hence the product."""
        joined = torch.cat([photos, sentences, photos * sentences], -1)
        return self.out(joined).float().log_softmax(-1)


class StyleCritic(_SrtCritic):
    """Sorts a story, without its photos, into human, assembled at random from human sentences,
    and generated. Each of its sentences earns the chance of the first."""

    def add_layers(self, features: int, width: int) -> None:
        self.story = Gru(width, width, batch_first=True)
        self.out = nn.Linear(width, 3)

    def score(self, batch: Batch, written: Sentences) -> Tensor:
        classes = self._classes(self.words(written), written.sizes > 0)
        return classes[:, :1].exp().expand_as(written.sizes)

    def loss(self, batch: Batch, written: Sentences) -> Tensor:
        human, real = self.words(batch.sentences), written.sizes > 0
        assembled = by_slot(human[real][torch.randperm(int(real.sum()))], written)
        kinds = human, assembled, self.words(written)
        return -torch.stack([self._classes(x, real)[:, n] for n, x in enumerate(kinds)]).mean()

    def _classes(self, sentences: Tensor, real: Tensor) -> Tensor:
        """Log-probabilities, from the mean of the GRU's outputs over a story's real slots."""
        outputs = self.story(sentences.float())[0] * real[..., None]
        return self.out(outputs.sum(1) / real.sum(1, keepdim=True)).float().log_softmax(-1)
