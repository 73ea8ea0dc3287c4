from types import SimpleNamespace

import pytest
import torch

from phototale import OptionError
from phototale.networks import Plan
from phototale.papers.training.losses import Balance


def balance(favourites, lengths, block="telling"):
    """Every slot of a story attends to its favourite place alone."""
    weights = torch.eye(3)[favourites][:, None].expand(-1, 3, 3)
    context = torch.zeros(len(favourites), 3, 1)
    batch = SimpleNamespace(lengths=torch.tensor(lengths))
    return Balance(None)(batch, Plan(context, context, {block: weights}), None, None).item()


def test_only_a_place_that_every_album_favours_costs_anything():
    assert balance([0, 1, 2], [3, 3, 3]) == 0
    assert balance([0, 1], [2, 2]) == 0  # the padding neither gives nor is owed attention
    assert balance([0, 0, 0], [3, 3, 3]) == pytest.approx((2**2 + 1 + 1) / 3)


def test_a_planner_without_the_layer_is_refused():
    with pytest.raises(OptionError, match="non-local"):
        balance([0], [3], "attention")
