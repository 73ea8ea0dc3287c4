from dataclasses import replace

import numpy as np
import pytest
import torch
import toys
from baselines.systems import trainer

from phototale.errors import ModelError
from phototale.papers.beam_search.settings import Search
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.planned.side import Side
from phototale.papers.planned.split import tell_split
from phototale.papers.training.run import Run
from phototale.papers.training.torch_model import torch_model


@pytest.fixture
def training(toy, tmp_path):
    return trainer(
        toys.recipe("xe-ss", "side.source.kind=retrieved", "side.longest=4"), toy, tmp_path
    )


def test_a_hidden_slot_has_no_bag_and_the_network_would_not_read_one(training):
    batch = training.batches.batch(range(8), np.random.default_rng(0), hidden=1)
    assert torch.equal(batch.bags.flatten(2).any(-1), batch.visible)

    def context(bags):
        return training.network.eval().plan(*replace(batch, bags=bags).planned()).context

    plain = context(batch.bags)
    assert torch.equal(context(batch.bags.where(batch.visible[..., None, None], 3)), plain)
    torch.testing.assert_close(context(batch.bags.flip(2)), plain)
    assert not torch.allclose(context(batch.bags.flip(3)), plain)


def test_telling_gives_the_planner_the_bags_that_training_does(training, toy):
    model, seen = torch_model(training.run, training.network.eval()), []
    spied = replace(model, plan=lambda *inputs: seen.append(inputs) or model.plan(*inputs))
    stories, store = training.batches.stories[:6], FeatureStore(toy.features)
    bags = training.batches.batch(range(6)).bags.numpy()
    for hidden in (0, 1, 2):
        tell_split(spied, stories, store, Search(beam=1, guidance=0.5), hidden)
        (_, visible, *_, found), blind = seen[-2:]
        assert (found == bags * visible[..., None, None]).all() and not blind[-1].any()


def test_a_folder_names_only_the_packages_own_sources(training, tmp_path):
    description = training.run.description
    foreign = replace(description, side=replace(description.side, source="os:system"))
    with pytest.raises(ModelError, match="side inputs cannot be made"):
        Side.load(tmp_path, foreign, None)
    (tmp_path / "side.safetensors").write_bytes(b"")
    with pytest.raises(ModelError, match=r"side\.safetensors: damaged"):
        Run.open(tmp_path)
