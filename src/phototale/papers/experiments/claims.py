"""The papers' claims, and what an experiment can say of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phototale.papers.experiments.gaps import SEEDS, Gap
from phototale.papers.experiments.runs import System
from phototale.papers.experiments.scores import Scores
from phototale.papers.experiments.tables import table
from phototale.papers.parts import PLANNERS
from phototale.papers.training.recipe import Recipe
from phototale.papers.training.spread import dead_part
from phototale.plurals import counted


@dataclass(frozen=True)
class Claim:
    text: str
    better: str
    worse: str
    factor: Sequence[str]
    """The settings that it is about. Any other difference confounds it."""
    hidden: int = 0
    besides: Sequence[str] = ()
    """What else differs, and no setting shows."""
    apart: bool = False
    """It is about the hidden slots' sentences alone."""


_KIND = ("planner.kind",)
_HIDING = "hiding.counts", "hiding.at"
_DECAY = "the rate's fall at each stage"
_INET = *_KIND, *_HIDING, _DECAY
_START = "planner.start_from"  # each paper's decoder reads its planner alone, unlike XE-ss's
CLAIMS = (
    *(
        claim
        for base, start in (("xe-ss", [_START]), ("xe-ss-context", []))
        for claim in (
            Claim("INet beats XE-ss", "inet", base, [*_INET, *start]),
            Claim("INet beats XE-ss with two photos hidden", "inet", base, [*_INET, *start], 2),
            Claim("INet tells those two better", "inet", base, [*_INET, *start], 2, apart=True),
            Claim("HLST beats XE-ss", "hlst", base, [*_KIND, *start]),
        )
    ),
    Claim("Hiding improves a story with every photo shown", "inet", "inet-b", _HIDING),
    Claim("Hiding improves two hidden slots", "inet", "inet-b", _HIDING, 2, apart=True),
    Claim("A curriculum beats always hiding one", "inet", "inet-hide-1", _HIDING),
    Claim("A curriculum beats always hiding two", "inet", "inet-hide-2", _HIDING),
    Claim("The curriculum's third stage helps", "inet", "inet-hide-01", _HIDING),
    Claim("The non-local layers help", "inet", "inet-n", ["planner.non_local"]),
    Claim("The second block helps", "inet", "inet-r", ["planner.telling"]),
    Claim("HLST beats INet", "hlst", "inet", _INET),
    Claim("Narration helps", "hlst-hierarchy", "xe-ss-context", _KIND, besides=["HLST's encoder"]),
    Claim("The memory helps", "hlst-memory", "hlst-hierarchy", ["planner.memory"]),
    Claim("The read gate helps", "hlst-read", "hlst-memory", ["planner.read_gate"]),
    Claim("The write gate helps", "hlst", "hlst-read", ["planner.write_gate"]),
)


def claims_table(systems: Mapping[str, System], scores: Scores) -> str:
    rows = []
    for claim in CLAIMS:
        tested = {name: s for name, s in systems.items() if scores.has(s.first, claim.hidden)}
        if {claim.better, claim.worse} <= tested.keys():
            recipes = f"{claim.better} - {claim.worse}"
            rows.append([claim.text, recipes, *judged(claim, tested, scores)])
    headings = "claim", "recipes", "CIDEr gap", "METEOR gap", "verdict"
    text = table("The papers' claims", headings, rows)
    return text and (
        f"{text}\n\nGaps are under the one search, and paired by seed and by album. Their ± is "
        f"half a 95% interval over both. A pair with fewer than {SEEDS} seeds takes the seeds' "
        "spread from the recipes that have that many. The verdict is METEOR's."
    )


def judged(claim: Claim, systems: Mapping[str, System], scores: Scores) -> tuple[str, str, str]:
    """The gaps in CIDEr and in METEOR, and the verdict."""
    better, worse = systems[claim.better], systems[claim.worse]
    pairs = [(run, worse.runs[seed]) for seed, run in better.runs.items() if seed in worse.runs]
    repeated = [system.runs.values() for system in systems.values() if len(system.runs) >= SEEDS]
    searched = bool(better.trials) and better.trials.keys() == worse.trials.keys()
    others = confounds(claim, better.first.recipe, worse.first.recipe, searched)
    dead = {dead_part(run.logged()) for pair in pairs for run in pair} - {""}
    refusals = [f"no verdict with {part}" for part in sorted(dead)]
    refusals += [f"confounded by {', '.join(others)}"] * bool(others)
    if not (pairs and repeated):
        return "", "", "; ".join([f"no verdict on {counted(len(pairs), 'shared seed')}", *refusals])
    results, spread = (
        [[scores.of(run, "same", claim.hidden, claim.apart) for run in runs] for runs in groups]
        for groups in (pairs, repeated)
    )

    def gap(metric: str) -> Gap:
        gaps = np.array([a.scores[metric] - b.scores[metric] for a, b in results])
        resampled = np.mean([a.samples[metric] - b.samples[metric] for a, b in results], 0)
        by_seed = [np.array([result.scores[metric] for result in each]) for each in spread]
        return Gap.of(gaps, float(resampled.std()), by_seed)

    return str(gap("cider")), str(gap("meteor")), "; ".join(refusals) or gap("meteor").verdict


def confounds(claim: Claim, one: Recipe, other: Recipe, searched: bool) -> list[str]:
    """What differs besides the claim's factor. Rates from the same search count as alike."""
    a, b = _settings(one), _settings(other)
    names = a.keys() | b.keys()
    if one.planner.kind != other.planner.kind:  # a setting of one planner alone is part of its kind
        names -= {name for name in a.keys() ^ b.keys() if name.startswith("planner.")}
    names -= {"name", "about", "training.seed", "training.save_seconds", *claim.factor}
    names -= {"training.rate"} if searched else set()
    return [*sorted(name for name in names if a.get(name) != b.get(name)), *claim.besides]


def _settings(recipe: Recipe) -> dict[str, Any]:
    """As they act: with the planner's defaults filled in, and without what nothing reads."""
    settings = recipe.model_dump(exclude={"search"})
    hiding = recipe.hiding
    settings["planner"] = PLANNERS.defaults(recipe.planner.kind) | settings["planner"]
    if hiding.last_stage and hiding.rate_factor != 1:
        settings[_DECAY] = (
            hiding.rate_factor,
            hiding.at if hiding.by == "epoch" else hiding.last_stage,
        )
    del settings["hiding"]["rate_factor"]
    if recipe.training.keep_best != "perplexity":
        settings["the search that picks the checkpoint"] = recipe.presets()["benchmark"]
    return _flat(settings)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        nested = isinstance(value, dict) and value
        flat |= _flat(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return flat
