from dataclasses import replace

import pytest
import torch
from baselines.systems import tiny, trainer

from phototale.networks.baselines.selectors import Candidates
from phototale.networks.decoders.base import Reading, Sentences
from phototale.papers.parts import SELECTORS
from phototale.papers.training.losses import shuffled


@pytest.mark.parametrize("kind", ["haras", "hpsr"])
@pytest.mark.parametrize("photos", [1, 4, 23])
def test_any_album_gives_five_contexts_from_weights_over_its_visible_photos(kind, photos):
    torch.manual_seed(photos)
    selector = SELECTORS.build(kind, 6, 8, typicality=True)
    torch.nn.init.ones_(selector.encoder.typical)
    visible = (torch.arange(photos + 2) % 3 != 1) & (torch.arange(photos + 2) < photos)
    vectors = torch.randn(photos + 2, 6) * visible[:, None]

    def select(size):
        seen = visible[None, :size]
        allowed = seen[:, None].expand(1, 5, -1)
        return selector(Candidates(vectors[None, :size], seen, torch.tensor([photos]), allowed))

    picked, weights = select(photos + 2)
    assert picked.shape == (1, 5, 8) and not weights[..., ~visible].any()
    torch.testing.assert_close(weights.sum(-1), torch.ones(1, 5))
    torch.testing.assert_close(picked, select(photos)[0])


def test_a_shuffled_story_has_its_own_sentences_and_never_their_order():
    torch.manual_seed(0)
    lengths = torch.tensor([1, 2, 3, 4] * 20)
    sizes = torch.arange(1, 5) * (torch.arange(4) < lengths[:, None])
    found = shuffled(Sentences(sizes[..., None], sizes, sizes), lengths)
    assert torch.equal(found.words[..., 0], found.sizes)
    assert torch.equal(found.sizes.sort()[0], sizes.sort()[0])
    assert torch.equal(found.sizes > 0, sizes > 0)
    assert torch.equal((found.sizes != sizes).any(1), lengths > 1)


def test_ranking_charges_a_story_what_it_lacks_of_the_margin(toy, tmp_path):
    training = trainer(tiny("haras", tmp_path), toy, tmp_path / "run")
    batch = training.batches.batch(range(3))

    class Indifferent:
        def teacher_forced(self, plan, sentences):
            return Reading(torch.full((3, 1, 1), -9.0), None)

    reading = Reading(torch.tensor([-2.0, -8.75, -11.0])[:, None, None], None)
    ranking, words = training.objective.losses["ranking"], batch.sentences.sizes.sum()
    assert ranking(batch, None, reading, Indifferent()) * words == pytest.approx(0 + 0.75 + 3)
    alone = replace(batch, lengths=torch.ones(3, dtype=torch.int64))
    assert ranking(alone, None, reading, Indifferent()) == 0
