import pytest
import torch
from baselines.systems import tiny, trainer

from phototale.networks.baselines.selectors import SceneEncoder


@pytest.mark.parametrize("boundaries", [[], [3], [1, 4], [1, 2, 3, 4, 5]])
def test_with_the_gate_forced_k_boundaries_give_one_more_scene(boundaries):
    torch.manual_seed(0)
    encoder, photos = SceneEncoder(4), torch.randn(1, 8, 4)
    encoder.gate.weight.data, encoder.gate.bias.data = torch.eye(1, 8), torch.zeros(1)
    photos[0, :, 0] = -1
    photos[0, [0, *boundaries, 7], 0] = 1  # the first photo and the padding can open nothing
    scenes, present, numbers = encoder(photos, torch.arange(8)[None] < 6)
    assert present.sum() == len(boundaries) + 1 == numbers[0, -1] + 1
    parts = photos[0, :6].tensor_split(boundaries)
    for scene, own in zip(scenes[present], parts, strict=True):
        state = None
        for photo in own:
            state = encoder.cell(photo, state)
        torch.testing.assert_close(scene, state)
    scenes.sum().backward()
    assert encoder.gate.weight.grad.any()


def test_reconstruction_comes_late_and_teaches_the_decoder_but_not_its_target(toy, tmp_path):
    training = trainer(tiny("hpsr", tmp_path), toy, tmp_path / "run")
    batch, network = training.batches.batch(range(4)), training.network
    assert list(training.objective.figures(batch, False, None)) == ["loss_ranking"]
    reading = network.decoder.teacher_forced(network.plan(*batch.planned()), batch.sentences)
    target = network.plan(*batch.planned())
    target.context.retain_grad()
    training.objective.losses["reconstruction"](batch, target, reading, network.decoder).backward()
    assert network.decoder.gru.weight_hh_l0.grad.any() and target.context.grad is None
