import numpy as np
import pytest
import torch
from PIL import Image
from tiny_models import reference

from phototale.observant import describer as module
from phototale.observant.describer import ASKED, Describer, finished
from phototale.observant.model import Graphs
from phototale.runtime.downloads.pretrained import read_tokenizer
from phototale.runtime.sessions import Runtime


def opened(tiny, precision):
    runtime = Runtime(1, precision=precision)
    return Describer(runtime, *map(Graphs(tiny.model, runtime).path, Graphs.DESCRIBER))


def pixels(image):
    return torch.tensor(np.array(image)).permute(2, 0, 1)[None, None] / 127.5 - 1


@pytest.fixture(scope="module")
def images(samples):
    return [Image.open(path).resize((32, 32)) for path in sorted(samples.iterdir())[:2]]


@pytest.fixture(scope="module")
def network(tiny_weights):
    return reference(tiny_weights.model.describer)


@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-4), ("int8", 0.05)])
def test_the_vision_tower_gives_the_vectors_of_transformers(
    tiny, images, network, precision, error
):
    expected = network.model.get_image_features(pixels(images[0])).pooler_output[0].numpy()
    seen = opened(tiny, precision).see(images[0])
    assert seen.shape == expected.shape == (4, 64)
    assert np.linalg.norm(seen - expected) < error * np.linalg.norm(expected)


def test_all_at_once_it_writes_what_transformers_writes_one_by_one(tiny, images, network):
    describer = opened(tiny, "float32")
    tokenizer = read_tokenizer(tiny.model.describer.folder() / "tokenizer.json")

    def alone(image, label, asked):
        prompt = tokenizer.encode(f"{module.BEFORE}{'<image>' * 4}{asked}").ids
        step = network(input_ids=torch.tensor([prompt]), pixel_values=pixels(image))
        written = [int(step.logits[0, -1].argmax())]
        while not describer._ended(written):
            step = network(torch.tensor([written[-1:]]), cache=step.past_key_values)
            written.append(int(step.logits[0, -1].argmax()))
        return label + describer._text(written)

    labels = [label for label, *_ in ASKED]
    described = describer.describe([describer.see(image) for image in images])
    assert described == [
        [alone(image, *asked) for asked in zip(labels, module.PROMPTS, strict=True)]
        for image in images
    ]
    assert described[0] != described[1]


@pytest.mark.parametrize(
    ("written", "cut", "kept"),
    [
        (" a dog on  the grass.", False, "a dog on the grass"),
        ("a dog on the grass.", True, "a dog on the grass"),
        ("a dog on the grass, with a large red", True, "a dog on the grass"),
        ("a park by a lake, likely", True, "a park by a lake"),
        ("a parade, as indicated", False, "a parade"),
        ("an unlikely", False, "an unlikely"),
    ],
)
def test_a_description_loses_its_guess_and_its_unfinished_phrase(written, cut, kept):
    assert finished(written, cut) == kept
