from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from tiny_models import reference

from phototale.album.photo import Photo
from phototale.observant import captioner as module
from phototale.observant.captioner import OPENINGS, Captioner, plain
from phototale.observant.describer import ASKED
from phototale.observant.model import Graphs
from phototale.observant.names import Names
from phototale.observant.scenes import LocalDescriber
from phototale.runtime.downloads.pretrained import read_tokenizer
from phototale.runtime.sessions import Runtime


def opened(tiny, precision):
    runtime = Runtime(1, precision=precision)
    return Captioner(runtime, *map(Graphs(tiny.model, runtime).path, Graphs.CAPTIONER))


@pytest.fixture(scope="module")
def images(samples):
    return [Image.open(path).resize((32, 32)) for path in sorted(samples.iterdir())[:2]]


@pytest.fixture(scope="module")
def chances(tiny_weights):
    """Those of transformers, for the token after some others."""
    from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

    network = reference(tiny_weights.model.captioner)

    def after(image, tokens):
        pixels = (np.array(image) / 255 - OPENAI_CLIP_MEAN) / OPENAI_CLIP_STD
        pixels = torch.tensor(pixels).float().permute(2, 0, 1)[None]
        return network(pixels, torch.tensor([tokens])).logits[0, -1].log_softmax(0).numpy()

    return after


@pytest.mark.parametrize(("precision", "error"), [("float32", 0.005), ("int8", 0.25)])
def test_captions_that_share_a_cache_get_the_chances_of_transformers(
    tiny, images, chances, precision, error
):
    captioner = opened(tiny, precision)
    reading = module._Reading(captioner._decoder, 64, captioner._tower(np.array(images[0])))
    # One search may reach what another has read: "a" begins "a photo of".
    for captions in [(0, 20, 30), (0, 40)], [(0, 20)], [(0, 40, 50), (0, 20, 30), (0, 20, 70)]:
        found = reading.after(captions)
        for tokens in captions:
            expected = chances(images[0], tokens)
            assert abs(found[tokens] - expected).max() < error
    assert abs(chances(images[1], tokens) - expected).max() > 0.25


def test_with_one_beam_it_writes_the_likeliest_tokens(tiny, images, chances, monkeypatch):
    monkeypatch.setattr(module, "_BEAMS", 1)
    tokenizer = read_tokenizer(tiny.model.captioner.folder() / "tokenizer.json")

    def alone(opening):
        tokens = [0, *tokenizer.encode(opening).ids]
        for _ in range(module._MOST_TOKENS):
            tokens.append(int(chances(images[0], tokens).argmax()))
        return tokens[-module._MOST_TOKENS :]

    written, captioner = list(map(alone, OPENINGS)), opened(tiny, "float32")
    for end in {written[0][3], written[1][5]}:  # random weights know no end of their own
        captioner._config["sep_token_id"] = end
        ended = [each[: each.index(end) + 1] if end in each else [] for each in written]
        expected = [plain(tokenizer.decode(each)) for each in ended]
        assert captioner.caption(images[0]) == expected and any(expected)


def test_a_model_with_no_captioner_has_its_own_descriptions_and_cache(tiny, samples):
    photo, runtime = Photo("p", min(samples.iterdir()).read_bytes()), Runtime(1)
    models = tiny.model, replace(tiny.model, captioner=None)
    new, old = (LocalDescriber(Graphs(model, runtime), runtime) for model in models)
    [both], [one] = new.describe([photo], ""), old.describe([photo], "")
    assert len(both) == len(ASKED) + len(OPENINGS) and one == both[: len(ASKED)]
    old.cache.put("0" * 64, b"old")
    assert new.cache.get("0" * 64) is None


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("there are two men that are standing on a rock", "two men standing on a rock"),
        ("this is an image of a child ' s t - shirt", "a child's t-shirt"),
        ("arafed man beside a sign that says london road", "man beside a sign"),
        ("a giraffe over there", "a giraffe over there"),
    ],
)
def test_a_caption_loses_its_filler_and_its_lettering(written, kept):
    assert plain(written) == kept


@pytest.mark.parametrize("name", ["grand canyon", "statue of liberty", "eiffel tower"])
def test_a_name_without_its_capitals_is_still_a_name(name):
    caption = plain(f"a view of the {name} at dusk")
    names = Names.of((), [[caption, caption]])
    assert names.unsourced(caption) and names.unsourced(f"We saw the {name}.")
