from types import SimpleNamespace

import numpy as np
import pytest
import torch
import toys
from baselines.systems import tiny, trainer

from phototale.errors import OptionError
from phototale.papers.scoring.ngrams import ngram_statistics
from phototale.papers.training.build_network import check_recipe
from phototale.papers.training.losses import k_means
from phototale.papers.training.rewards.overlap import Cider


def test_the_writers_layers_are_topic_weighted_sums_of_one_matrix_a_topic(toy, tmp_path):
    writer = trainer(tiny("hsrl", tmp_path), toy, tmp_path / "run").network.decoder.lower
    topic = torch.randn(1, 8).softmax(1)
    for layer in (writer.w, writer.u):
        x = torch.randn(1, layer.c.in_features)
        each = layer(x.expand(8, -1), torch.eye(8))
        assert not torch.allclose(each[0], each[1])
        torch.testing.assert_close(layer(x, topic), topic @ each)


def test_the_reward_is_the_scorers_cider_when_the_photos_are_its_documents():
    rng = np.random.default_rng(0)

    def sentence(least):
        return " ".join(rng.choice(list("abcdef"), rng.integers(least, 12)))

    references = {photo: [sentence(1) for _ in range(1 + photo % 3)] for photo in range(30)}
    written = ["", *(sentence(1) for _ in range(29))]
    cider = Cider(SimpleNamespace(vocabulary=None, references=references))
    earned = [cider.earned(s, [], references[photo]) for photo, s in enumerate(written)]
    assert earned == pytest.approx(ngram_statistics(written, list(references.values()))[1])
    assert max(earned) > 0.5


def test_each_centre_is_the_mean_of_its_points():
    points = torch.randn(40, 3, generator=torch.Generator().manual_seed(0))
    centres = k_means(points, 4, 0)
    nearest = torch.cdist(points, centres).argmin(1)
    means = torch.stack([points[nearest == n].mean(0) for n in range(4)])
    torch.testing.assert_close(centres, means)
    assert k_means(torch.ones(3, 2), 8, 0).tolist() == [[1, 1]] * 3


def test_the_upper_cell_learns_its_photos_cluster(toy, tmp_path):
    changes = "objective.losses.topics.weight=1", "training.epochs=20"
    training = trainer(tiny("hsrl", tmp_path, *changes), toy, tmp_path / "run")

    def loss():
        batch = training.batches.batch(range(16, 32))
        return training.objective.figures(batch, False, None)["loss_topics"].mean()

    before = loss()
    for _ in range(15):
        training.step(np.arange(16))
    assert loss() < before / 2


def test_topics_need_a_decoder_that_has_them():
    for name, change in (("hsrl", "decoder.topics=0"), ("xe-ss", "objective.losses.topics={}")):
        with pytest.raises(OptionError, match=r"objective\.losses\.topics: needs decoder\.kind"):
            check_recipe(toys.recipe(name, change))
