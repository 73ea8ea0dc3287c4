import json
import math
from types import SimpleNamespace

import pytest
import torch
import toys
from baselines.systems import tiny, trainer

from phototale.errors import ModelError
from phototale.papers.training.rewards.overlap import Expressiveness, Relevance, nouns_of


def tiny_changes(folder, kind="BertForNextSentencePrediction"):
    """A random BERT."""
    import transformers

    words = sorted({word for thing in toys.THINGS for word in toys.sentence(thing).split()})
    ids = {word: n for n, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.BertConfig(
        vocab_size=len(ids), num_hidden_layers=1, initializer_range=0.5, **sizes
    )
    torch.manual_seed(0)
    getattr(transformers, kind)(config).save_pretrained(folder / "bert")
    transformers.BertTokenizer(vocab=ids).save_pretrained(folder / "bert")
    return [f"objective.rewards.coherence.model={json.dumps(str(folder / 'bert'))}"]


def batches(*sentences):
    stories = [SimpleNamespace(sentences=sentences)]
    return SimpleNamespace(vocabulary=None, stories=stories)


@pytest.mark.parametrize(
    ("sentence", "earlier", "expected"),
    [
        ("we saw a boat", [], 1),
        ("we saw a boat", ["we saw a boat", "it sank"], 0),
        ("it sank", ["we saw a boat"], 1),
        ("", ["we saw a boat"], 1),
        ("we ate a cake", ["we saw a boat"], 1 - (2 / 4 * 1 / 6 * 1 / 8 * 1 / 8) ** 0.25),
        ("we saw a boat", ["we saw a boat ."], 1 - math.exp(-1 / 4)),
    ],
)
def test_repeating_a_sentence_earns_no_expressiveness(sentence, earlier, expected):
    assert Expressiveness(batches()).earned(sentence, earlier, []) == pytest.approx(expected)


def test_relevance_weighs_nouns_by_their_share_and_takes_a_plural_for_its_singular():
    references = ["the dog was on a boat", "we saw the dogs ."]
    relevance = Relevance(batches(*references))
    assert relevance.nouns == {"dog": "dog", "dogs": "dog", "boat": "boat"}

    def earned(sentence):
        return relevance.earned(sentence, [], references)

    dog = 5 * 2 / 3  # "dogs ran": one of two words matches, the pair does not, and it is short
    expected = ((2 + dog) / (3 + dog)) ** 0.4 * (1 / (2 + dog)) ** 0.3 * math.exp(1 - 5 / 2)
    assert earned("dogs ran") == pytest.approx(expected)
    assert earned("we saw the dog .") == pytest.approx(1)
    assert earned("it rained") == earned("") == 0
    assert not nouns_of(["a big party", "that looked like it"]).keys() & {"big", "looked"}


def test_each_slot_earns_by_its_own_story_and_photo(toy, tmp_path):
    training = trainer(tiny("reco-rl", tmp_path), toy, tmp_path / "run")
    batch, rewards = training.batches.batch(range(24)), training.objective.rewards
    earned = {name: reward.score(batch, batch.sentences) for name, reward in rewards.items()}
    assert (earned["relevance"][batch.visible] == 1).all()
    coherence = rewards["coherence"]
    assert earned["coherence"][batch.visible].std() > 1e-3
    for row, story in enumerate(batch.stories[:6]):
        for slot, sentence in enumerate(story.sentences):
            assert (earned["expressiveness"][row, slot] == 0) == (
                sentence in story.sentences[:slot]
            )
            pair = coherence._tokenizer(("", *story.sentences)[slot], sentence, return_tensors="pt")
            follows = coherence._bert(**pair).logits.softmax(-1)[0, 0].item()
            assert earned["coherence"][row, slot].item() == pytest.approx(follows, abs=1e-5)


def test_a_model_with_no_next_sentence_head_is_refused_unless_its_weight_is_0(toy, tmp_path):
    headless = tiny_changes(tmp_path, "BertModel")
    with pytest.raises(ModelError, match=r"bert: has no weights for cls\."):
        trainer(toys.recipe("reco-rl", *headless), toy, tmp_path / "a")
    recipe = toys.recipe("reco-rl", *headless, "objective.rewards.coherence.weight=0")
    assert [*trainer(recipe, toy, tmp_path / "b").objective.rewards] == [
        "relevance",
        "expressiveness",
    ]
