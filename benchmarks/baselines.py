"""Whether the rewards rise, the critics learn and the selectors find, on a small part of VIST.

python benchmarks/baselines.py VIST RUNS [CHECK ...] [--albums tuning] [--seeds 3] [--bert FOLDER]

It embeds captions and trains into the folder RUNS, and resumes where it stopped. A check may carry
settings for its last run, as in `cider,training.rate=1e-3`. Choose those on the tuning albums.
"""

import argparse
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from phototale.files import write_file
from phototale.networks.decoders.drawing import draw
from phototale.papers.corpus.albums import Distractors, Mix, albums_of, found, generator_of
from phototale.papers.corpus.readers import first_of_each_album, read_stories
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.experiments.gaps import Gap
from phototale.papers.training.batches import Batches
from phototale.papers.training.build_network import set_weights
from phototale.papers.training.embed import embed_corpus
from phototale.papers.training.loop import train
from phototale.papers.training.objective import Objective
from phototale.papers.training.recipe import load_recipe
from phototale.papers.training.run import Run
from phototale.papers.training.setup import Inputs, training_batches

STORIES, TUNING, HELD = 1920, 60, 140
SMALL = """planner.width=64 decoder.head=64 decoder.dropout=0.1 data.min_count=8 data.longest=20
data.centroids=64 sampling.most=0 objective.rate=1 training.batch=32 training.epochs=4
training.rate=6e-3 training.keep_best=perplexity training.device=cpu training.precision=float32"""
TUNED = "training.rate=2e-3 objective.critic_rate=4 objective.turn=120"

Figures = dict[str, np.ndarray]
"""Each has a value for every album."""


@dataclass(frozen=True)
class Check:
    recipe: str
    rewards: Sequence[str] = ()
    """The recipe's others are left out."""
    tuning: str = ""
    """Settings for the runs that go on from the first."""


def narrow(critics: Sequence[str], sizes: Sequence[str]) -> str:
    return " ".join(f"objective.rewards.{name}.{size}=48" for name in critics for size in sizes)


def alone(reward: str, baseline: str) -> Check:
    """REINFORCE with no cross-entropy. Without its critic `gan` is XE-ss, so one run starts all."""
    settings = f"objective.rewards.{reward}.weight=1 objective.reinforce=1 training.epochs=1"
    return Check("gan", [reward], tuning=f"{settings} {baseline}")


SRT, MEAN = ("pairing", "style"), "objective.baseline=mean objective.samples=2"
CHECKS = {
    **{name: alone(name, MEAN) for name in ("relevance", "coherence", "expressiveness")},
    "cider": alone("cider", "objective.baseline=greedy"),
    "arel": Check("arel", ["arel"], tuning=narrow(["arel"], ["embedding", "filters"])),
    "gan": Check("gan", ["gan"], tuning=narrow(["gan"], ["embedding", "filters"])),
    "srt": Check("srt", SRT, tuning=narrow(SRT, ["embedding", "filters", "width"])),
    "haras": Check("haras"),
    "hpsr": Check("hpsr"),
}


def prepare(vist: Path, runs: Path) -> None:
    """The first training stories, and those of one sequence from each first validation album."""
    taught, others = ([s for s in read_stories(vist, x) if s.captioned] for x in ("train", "val"))
    sequences = [story.photos for story in first_of_each_album(others)]
    parts = {
        "train": taught[:STORIES],
        "tuning": [s for s in others if s.photos in sequences[:TUNING]],
        "held": [s for s in others if s.photos in sequences[TUNING : TUNING + HELD]],
    }
    for name, stories in parts.items():
        write_file(runs / f"{name}.jsonl", "".join(json.dumps(vars(s)) + "\n" for s in stories))
        embed_corpus(runs / f"{name}.jsonl", runs / "captions.db", captions=True)


@dataclass(frozen=True)
class Bench:
    runs: Path
    albums: str
    bert: str

    def measure(self, check: Check, changes: Sequence[str], seed: int) -> dict[str, Figures]:
        shared = [*SMALL.split(), f"training.seed={seed}"]
        if not check.rewards:
            return {"": self.selection(self.trained(check.recipe, [*shared, *changes]))}
        names = load_recipe(check.recipe).objective.rewards
        off = {name: f"objective.rewards.{name}.weight=0" for name in names}
        parent = self.trained(check.recipe, [*shared, *off.values()])
        tuning = [*shared, *TUNED.split(), *check.tuning.split()]
        tuning += [off[name] for name in names if name not in check.rewards]
        if "coherence" in check.rewards:
            tuning.append(f"objective.rewards.coherence.model={self.bert}")
        tuned = self.trained(check.recipe, [*tuning, *changes], parent)
        objective = self.objective(tuned)
        # As many steps as the storyteller took, with cross-entropy alone.
        epochs = tuned.recipe.training.epochs
        epochs -= bool(objective.critics) * tuned.recipe.objective.turn * 32 // STORIES
        steps = f"training.epochs={epochs}", f"training.rate={tuned.recipe.training.rate}"
        control = self.trained(check.recipe, [*shared, *off.values(), *steps], parent)
        return self.rewards(objective, {"before": parent, "control": control, "after": tuned})

    def trained(self, name: str, settings: Sequence[str], parent: Run | None = None) -> Run:
        recipe, origin = load_recipe(name, settings), parent and str(parent.folder)
        mark = zlib.crc32((recipe.to_toml() + (parent.folder.name if parent else "")).encode())
        data, store = self.runs / "train.jsonl", self.runs / "captions.db"
        inputs = Inputs([data], store, self.runs / "tuning.jsonl", origin)
        return train(recipe, inputs, self.runs / f"{name}-{mark:08x}")

    def batches(self, run: Run, part: str) -> Batches:
        stories = read_stories(self.runs / f"{part}.jsonl")
        return training_batches(run, stories, FeatureStore(self.runs / "captions.db"))

    def objective(self, run: Run) -> Objective:
        """With the critics as the run left them."""
        objective = Objective(run.network("last"), self.batches(run, "train"))
        weights = {k.removeprefix("objective."): v for k, v in run.weights("last").items()}
        set_weights(objective.parts, weights, run.folder)
        return objective.eval()

    @torch.no_grad()
    def rewards(self, objective: Objective, runs: dict[str, Run]) -> dict[str, Figures]:
        """Each storyteller draws one story for every human one."""
        batches = self.batches(runs["after"], self.albums)
        batch = batches.batch(range(len(batches)))
        albums = np.unique([story.album for story in batch.stories], return_inverse=True)[1]
        told = {"human": batch.sentences}
        for whose, run in runs.items():
            network = run.network("best" if whose == "before" else "last")
            torch.manual_seed(run.recipe.training.seed)
            plan = network.plan(*batch.planned())
            told[whose] = draw(network.decoder, plan, batch.sentences, run.recipe.data.longest)
        figures = {}
        for name, reward in objective.rewards.items():
            earned = {whose: reward.score(batch, each).numpy() for whose, each in told.items()}
            if name in objective.critics:
                earned["accuracy"] = (np.sign(earned["human"] - earned["before"]) + 1) / 2
            else:
                del earned["human"]  # it would be among its own references
            earned["rise"] = earned["after"] - earned["before"]
            earned["lead"] = earned["after"] - earned["control"]
            earned["words before"] = told["before"].sizes.numpy() - 1
            earned["words after"] = told["after"].sizes.numpy() - 1
            figures[name] = {
                k: np.bincount(albums, v.mean(1)) / np.bincount(albums) for k, v in earned.items()
            }
        return figures

    @torch.no_grad()
    def selection(self, run: Run) -> Figures:
        batches = self.batches(run, self.albums)
        batch = batches.batch([*{s.album: n for n, s in enumerate(batches.stories)}.values()])
        distractors, mixes = Distractors(batches.stories), []
        for story in batch.stories:
            rng = generator_of(story)
            others = distractors.draw(story, run.recipe.selector.distractors, rng)
            mixes.append(Mix.of(batches.vectors(others), len(story.photos), rng))
        vectors, visible, *choice = map(
            torch.from_numpy, albums_of(batch.vectors.numpy(), batch.visible.numpy(), mixes)
        )
        plan = run.network("last").plan(vectors, visible, batch.lengths, batch.manner, *choice)
        each = list(map(found, plan.work["selection"].numpy(), mixes))
        own, chance, even = (np.array([e[name] for e in each]) for name in each[0])
        # With no learning: the photos that are most like the rest of their album.
        likeness = (vectors @ vectors.mT).sum(1, keepdim=True).expand_as(plan.work["selection"])
        typical = np.array([e["found"] for e in map(found, likeness.numpy(), mixes)])
        shares = {"found": own, "chance": chance, "even": even, "typical": typical}
        return shares | {"over chance": own - chance, "over even": own - even}


def cells(seeds: Sequence[Figures]) -> Iterator[str]:
    """Means, with a 95% interval where one is judged. One seed's is over albums alone."""
    for name in seeds[0]:
        values = np.array([figures[name] for figures in seeds])
        error = values.mean(0).std(ddof=1) / values.shape[1] ** 0.5
        half = Gap.of(values.mean(1), error).half if len(seeds) > 1 else 1.96 * error
        judged = name in ("accuracy", "rise", "lead", "over chance", "over even")
        yield f"{values.mean():.3f}" + f" ± {half:.3f}" * judged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vist", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("checks", nargs="*", default=list(CHECKS))
    parser.add_argument("--albums", choices=["held", "tuning"], default="held")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--bert", default="google/bert_uncased_L-2_H-128_A-2")
    arguments = parser.parse_args()
    if unknown := {entry.partition(",")[0] for entry in arguments.checks} - set(CHECKS):
        parser.error(f"no check {min(unknown)}; there are {', '.join(CHECKS)}")
    prepare(arguments.vist, arguments.runs)
    bench, columns = Bench(arguments.runs, arguments.albums, arguments.bert), []
    for entry in arguments.checks:
        name, *changes = entry.split(",")
        seeds = [bench.measure(CHECKS[name], changes, seed) for seed in range(arguments.seeds)]
        for part, figures in seeds[0].items():
            if columns != (columns := ["check", *figures]):
                print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
            label = f"`{entry}`" + f": `{part}`" * (part not in ("", name))
            print(f"| {label} | {' | '.join(cells([s[part] for s in seeds]))} |", flush=True)


if __name__ == "__main__":
    main()
