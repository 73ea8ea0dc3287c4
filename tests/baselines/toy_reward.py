import torch

from phototale.papers.training.rewards import Reward


class Toy(Reward):
    """1 for a sentence that holds `word`."""

    def __init__(self, batches, word="cake"):
        self.vocabulary, self.word = batches.vocabulary, word

    def score(self, batch, written):
        earned = torch.zeros(written.sizes.shape)
        for row, story in enumerate(written.texts(self.vocabulary.words)):
            assert len(story) == len(batch.references[row])
            earned[row, : len(story)] = torch.tensor([self.word in s.split() for s in story])
        return earned
