from functools import partial

import numpy as np
import pytest
import torch
from baselines.systems import log_of, tiny

from phototale.networks.baselines.glac import Glac
from phototale.networks.baselines.plain import Plain
from phototale.networks.baselines.seq2seq import Seq2Seq
from phototale.options import Options
from phototale.papers.beam_search.beam import Drafts
from phototale.papers.beam_search.rules import rules_for
from phototale.papers.corpus.vocabulary import Vocabulary
from phototale.papers.training.loop import train
from phototale.papers.training.recipe import load_recipe


def test_a_content_word_used_twice_has_its_odds_cut_elevenfold():
    vocabulary = Vocabulary(["<end>", "<unk>", ".", "dog", "cat", "ran"])
    scores, search = np.zeros((1, 6), np.float32), load_recipe("glac").presets()["benchmark"]
    for rule in rules_for(search, Options(), vocabulary, (), [[]]):
        rule.apply(scores, Drafts(1, np.array([0]), np.array([[3, 5]]), [[(3, 2)]]))
    assert np.exp(scores[0, 4] - scores[0, 3]) == pytest.approx(11)


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("kind", [partial(Glac, dropout=0.0), partial(Seq2Seq, dropout=0.0), Plain])
def test_neither_a_hidden_photo_nor_padding_reaches_the_plan(kind, training):
    planner, vectors = kind(4, 6).train(training), torch.randn(2, 5, 4)
    visible, lengths = torch.tensor([[1, 0, 1, 1, 0], [1, 1, 0, 0, 0]]).bool(), torch.tensor([4, 2])
    plan = planner(vectors[:, :4], visible[:, :4], lengths)
    other = planner(vectors.where(visible[..., None], torch.nan), visible, lengths)
    real = torch.arange(4) < lengths[:, None]
    torch.testing.assert_close(other.context[:, :4][real], plan.context[real])


def test_it_stops_after_five_epochs_without_a_lower_loss(toy, tmp_path, monkeypatch):
    losses = iter([9, 10, 8, 9, 9, 9, 9, 9, 1])
    figures = lambda *_: {"perplexity": next(losses)}  # noqa: E731
    monkeypatch.setattr("phototale.papers.training.validation.Validation.measure", figures)
    recipe = tiny("glac", tmp_path, "training.epochs=20", "training.batch=144")
    for _ in range(2):  # and stays stopped
        assert len(log_of(train(recipe, toy.inputs, tmp_path / "run"))) == 8
