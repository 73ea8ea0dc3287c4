from types import SimpleNamespace

import numpy as np
import pytest
import torch

from phototale.networks.baselines.readers import Evidence
from phototale.papers.corpus.readers import Example
from phototale.papers.corpus.store import Features, FeatureStore
from phototale.papers.corpus.vocabulary import Vocabulary
from phototale.papers.planned.description import SideInputs
from phototale.papers.planned.sources.retrieved import Retrieved

LOOKS = {"a": [4, 0, 0], "b": [4, 1, 0], "c": [4, 2, 0], "d": [0, 4, 0], "e": [0, 0, 4]}
STORIES = [
    Example("1", "home", ("a", "b"), ("dog", "cake")),
    Example("2", "away", ("c", "d", "e"), ("boat", "tree", "horse")),
    Example("3", "both", ("a", "c"), ("bridge", "bridge")),
]


@pytest.fixture
def source(tmp_path):
    store = FeatureStore.create(tmp_path / "features.db", Features("imported", "photos", 3))
    store.add((photo, np.array(look)) for photo, look in LOOKS.items())
    words = Vocabulary.of((t for s in STORIES for t in s.sentences), 1).words
    source = Retrieved(SimpleNamespace(words=words, side=SideInputs("retrieved", {}, 3, 4)), None)
    source.gather(STORIES, store)
    return source


def retrieved(source, photo, album):
    (bag,) = source.sequences(np.array([LOOKS[photo]], "f"), np.array([False]), [album])
    return [source.vocabulary.words[words[0]] for words in bag]


def test_a_training_story_never_retrieves_text_from_its_own_album(source):
    assert retrieved(source, "a", None)[0] == "dog"
    assert sorted(retrieved(source, "a", "home")) == ["boat", "horse", "tree"]
    assert sorted(retrieved(source, "d", "away")) == ["cake", "dog"]
    # Nor what another album says of a photo that both hold.
    assert sorted(retrieved(source, "a", "both")) == ["cake", "horse", "tree"]


def test_cosine_makes_the_shortlist_and_shared_cue_words_rank_it(source):
    source.shortlist, cues = 3, source.table["cues"]
    own = cues[0].copy()
    cues[:] = 0
    assert retrieved(source, "a", None) == ["dog", "cake", "boat"]
    cues[2:] = own
    assert retrieved(source, "a", None) == ["boat", "dog", "cake"]


def test_the_order_of_words_counts_and_that_of_sentences_and_padding_do_not():
    torch.manual_seed(0)
    reader, planned = Evidence(9, 4, 6, 5), torch.randn(1, 1, 6)

    def context(*sentences):
        return reader(planned, None, torch.tensor([[sentences]]))

    plain = context([2, 3], [4, 5])
    torch.testing.assert_close(context([4, 5, 0], [0, 0, 0], [2, 3, 0]), plain)
    assert not torch.allclose(context([3, 2], [4, 5]), plain, atol=1e-3)
    assert torch.equal(context([0, 0]), planned)
