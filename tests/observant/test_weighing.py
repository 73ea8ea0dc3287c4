"""Weighing descriptions, with the shipped regressions and the photos of data/."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

from phototale.english.lexicon import stem
from phototale.observant import weighing
from phototale.observant.names import Names, words_of
from phototale.observant.script import Scene
from phototale.observant.weighing import weighed
from phototale.vision.labels import likely_subjects
from phototale.vision.vectors import unit

DATA = Path(__file__).parents[2] / "data"
VECTOR = unit(np.random.default_rng(0).normal(size=768))


@pytest.mark.parametrize(
    ("text", "doubtful", "longest"),
    [
        ("a dog lying on a bed", "", "a dog lying on a bed"),
        ("a wooden oar on a metal table", "wooden", "an oar on a metal table"),
        ("a woman is taken in a bar", "", "a woman in a bar"),
        ("a close up of a cow with a black", "", "a cow"),
        ("detail: the red and white boat on a lake", "red", "the boat on a lake"),
        ("a t-shirt and blue jeans", "blue", "a t-shirt and jeans"),
        ("The image captures a long, winding road", "", "a long, winding road"),
        ("a valley in the Grand Canyon at dusk", "", "a valley"),
        ("The Matterhorn at dusk", "", None),
    ],
)
def test_a_description_loses_doubtful_adjectives_and_is_cut_before_a_name(text, doubtful, longest):
    beginnings = weighing._beginnings(text, set(doubtful.split()), Names.of((), [[text, text]]))
    assert [None, *beginnings][-1] == longest


def test_a_description_is_cut_between_phrases():
    text = "detail: the black and white cow in front of a barn filled with hay and a cart"
    assert [*weighing._beginnings(text, set(), Names())] == [
        "the black and white cow",
        "the black and white cow in front of a barn",
        "the black and white cow in front of a barn filled with hay",
        "the black and white cow in front of a barn filled with hay and a cart",
    ]


def test_a_typed_caption_is_not_weighed():
    scene = Scene(("a rocket on a doughnut",), caption="a rocket on a doughnut")
    assert weighed(scene) == scene


@pytest.mark.parametrize("texts", [4, weighing.DESCRIPTIONS])
def test_what_is_kept_is_shorter_and_more_often_true(texts):
    """These photos were fitted on, so this checks the wiring and not the accuracy."""
    vectors = load_file(DATA / "vectors.safetensors")
    photos = map(json.loads, (DATA / "photos.jsonl").read_text("utf-8").splitlines())
    counts = np.zeros((2, 2))  # before and after: words, and false words
    for photo in [
        photo for photo in photos if "false" in photo and len(photo["descriptions"]) == texts
    ][:100]:
        vector = unit(vectors[photo["photo"]].astype(np.float32))
        scene = Scene(photo["descriptions"], subjects=likely_subjects(vector), vector=vector)
        assert weighed(scene).descriptions  # a photo that was seen is never told as a hidden one
        for row, each in zip(counts, (scene, weighed(scene)), strict=True):
            words = set(weighing._stems(" ".join([*each.descriptions, *each.subjects])))
            row += len(words), len(words & set(map(stem, photo["false"].split())))
    (words, false), (kept, false_kept) = counts
    assert words / 5 < kept < words / 2 and false_kept / kept < 0.7 * false / words


PIECES = ["a", "red", "dark-red", "and", "with", ",", "dogs'", "Paris", "é", "3", "filled", "x:"]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map(" ".join), min_size=4, max_size=6)
)
def test_no_word_is_added_whatever_the_describer_wrote(descriptions):
    kept = weighed(Scene(tuple(descriptions), vector=VECTOR)).descriptions
    assert set(words_of(" ".join(kept))) <= {"a", "an", *words_of(" ".join(descriptions))}
