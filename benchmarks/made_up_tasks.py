"""Two made-up tasks that show whether the code can do what each paper claims."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from phototale.files import write_file
from phototale.papers.beam_search.settings import Search
from phototale.papers.corpus.readers import read_stories
from phototale.papers.corpus.store import Features, FeatureStore
from phototale.papers.planned.split import tell_split
from phototale.papers.training.loop import train
from phototale.papers.training.recipe import load_recipe
from phototale.papers.training.setup import Inputs
from phototale.papers.training.torch_model import torch_model
from phototale.vision.encoders import IMPORTED

OCCASIONS = "wedding", "parade", "picnic", "race", "concert", "hike", "market", "party"
THINGS = "dog", "cake", "boat", "tree", "bridge", "horse", "tent", "car", "flag", "hat", "drum"
_WIDTH, _BATCH = 32, 32
_SETTINGS = f"""
planner.width={_WIDTH} planner.dropout=0 decoder.head={_WIDTH} decoder.dropout=0 data.min_count=1
sampling.most=0 hiding.rate_factor=1 training.epochs=1 training.batch={_BATCH} training.rate=1e-2
training.cycle=true training.betas=[0.9,0.99] training.clip=1 training.keep_best=perplexity
training.precision=float32 training.device=cpu
"""

Album = tuple[list[str], list[str]]
"""Its photos, each named `occasion-thing`, and their sentences."""


def _theme(rng: np.random.Generator) -> Album:
    """Four of ten photos show the album's occasion, and no other is shown more than twice. Every
    sentence names it, so one photo alone is right four times in ten."""
    theme, *others = rng.permutation(OCCASIONS)
    shown = rng.permutation([theme] * 4 + list(rng.permutation(others * 2)[:6]))
    things = rng.choice(THINGS, 10)
    photos = [f"{occasion}-{thing}" for occasion, thing in zip(shown, things, strict=True)]
    return photos, [theme] * 10


def _neighbours(rng: np.random.Generator) -> Album:
    """Five photos walk round the things, one or two a step and either way, and each sentence names
    its own. So a hidden one follows from any two others, and from one alone one time in four."""
    places = rng.integers(len(THINGS)) + rng.choice([-2, -1, 1, 2]) * np.arange(5)
    things = [THINGS[place % len(THINGS)] for place in places]
    return [f"{rng.choice(OCCASIONS)}-{thing}" for thing in things], things


@dataclass(frozen=True)
class Task:
    album: Callable[[np.random.Generator], Album]
    hidden: int
    """Photos hidden in each test album. If any are, only their sentences count."""
    steps: int
    planner_rate: float
    recipes: Sequence[str]
    """The paper's model, and then its ablations."""

    def write(self, folder: Path, tested: int = 200, draw: int = 0) -> None:
        """Enough albums that training sees each once."""
        rng = np.random.default_rng(draw)
        looks = {name: rng.normal(size=_WIDTH) / 2**0.5 for name in (*OCCASIONS, *THINGS)}
        photos = [(f"{a}-{b}", looks[a] + looks[b]) for a, b in product(OCCASIONS, THINGS)]
        for name, count in (("test", tested), ("val", _BATCH), ("train", self.steps * _BATCH)):
            albums = (self.album(rng) for _ in range(count))
            lines = (json.dumps({"photos": p, "sentences": s}) + "\n" for p, s in albums)
            write_file(folder / f"{name}.jsonl", "".join(lines))
        if not (folder / "features.db").exists():
            features = Features(IMPORTED, "photos", _WIDTH)
            FeatureStore.create(folder / "features.db", features).add(photos)

    def right(self, folder: Path, name: str, seed: int, changes: Sequence[str] = ()) -> np.ndarray:
        """Train a recipe. For each test album, the percentage of its sentences told exactly."""
        own = f"training.seed={seed}", f"training.planner_rate={self.planner_rate}"
        recipe = load_recipe(name, [*_SETTINGS.split(), *own, *changes])
        inputs = Inputs([folder / "train.jsonl"], folder / "features.db", folder / "val.jsonl")
        run = train(recipe, inputs, folder / "-".join([name, *changes, f"seed{seed}"]))
        model, stories = torch_model(run, run.network()), read_stories(folder / "test.jsonl")
        told = tell_split(model, stories, FeatureStore(inputs.features), Search(1), self.hidden)
        shares = []
        for mine, story in zip(told, stories, strict=True):
            slots = mine.imagined or range(len(story.photos))
            shares.append(np.mean([mine.sentences[n] == story.sentences[n] for n in slots]))
        return 100 * np.array(shares)


TASKS = {
    "theme": Task(_theme, 0, 200, 0.1, ("hlst", "hlst-hierarchy", "hlst-memory", "hlst-read")),
    "neighbours": Task(_neighbours, 1, 200, 0.3, ("inet", "inet-b", "inet-n", "inet-r")),
}
