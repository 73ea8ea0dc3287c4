"""A toy task: each photo shows one of six things, and its sentence names it."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phototale.papers.beam_search.settings import Search
from phototale.papers.corpus.readers import read_stories
from phototale.papers.corpus.store import Features, FeatureStore
from phototale.papers.planned.split import tell_split
from phototale.papers.training.recipe import load_recipe
from phototale.papers.training.setup import Inputs
from phototale.papers.training.torch_model import torch_model

THINGS = ["dog", "cake", "boat", "tree", "bridge", "horse"]
WIDTH = 12
SMALL = [
    "planner.width=24",
    "decoder.head=24",
    "decoder.dropout=0",
    "data.min_count=1",
    "training.batch=16",
    "training.rate=0.01",
    "training.epochs=2",
    "training.keep_best=perplexity",
    "training.precision=float32",
    "training.device=cpu",
]


def sentence(thing):
    return f"we saw a {thing} ." if len(thing) > 3 else f"the {thing} ran up to us ."


def recipe(name, *changes):
    return load_recipe(name, [*SMALL, *changes])


def accuracy(run, toy):
    """The share of sentences that a run tells exactly."""
    stories, model = read_stories(toy.stories)[:30], torch_model(run, run.network())
    told = tell_split(model, stories, FeatureStore(toy.features), Search())
    pairs = [zip(a.sentences, b.sentences, strict=True) for a, b in zip(told, stories, strict=True)]
    return np.mean([mine == theirs for each in pairs for mine, theirs in each])


@dataclass
class Toy:
    stories: Path
    features: Path

    @property
    def inputs(self):
        return Inputs([self.stories], self.features)

    @property
    def arguments(self):
        return ["--data", self.stories, "--features", self.features]


def make_toy(folder, source="photos", encoder="imported", count=160):
    rng = np.random.default_rng(0)
    looks = rng.normal(size=(len(THINGS), WIDTH))
    records, vectors = [], []
    for number in range(count):
        kinds = rng.integers(len(THINGS), size=rng.integers(2, 6))
        photos = [f"{number}-{slot}-{THINGS[kind]}" for slot, kind in enumerate(kinds)]
        vectors += zip(
            photos, looks[kinds] + rng.normal(size=(len(kinds), WIDTH)) / 10, strict=True
        )
        sentences = [sentence(THINGS[kind]) for kind in kinds]
        captions = [f"a {THINGS[kind]}" for kind in kinds]
        records.append({"photos": photos, "sentences": sentences, "captions": captions})
    toy = Toy(folder / "stories.jsonl", folder / "features.db")
    toy.stories.write_text("".join(json.dumps(record) + "\n" for record in records))
    FeatureStore.create(toy.features, Features(encoder, source, WIDTH)).add(vectors)
    return toy
