from types import SimpleNamespace

import numpy as np
import pytest

from phototale.papers.experiments.claims import CLAIMS, confounds, judged
from phototale.papers.experiments.entries import planned
from phototale.papers.experiments.gaps import Gap
from phototale.papers.experiments.runs import System
from phototale.papers.training.recipe import load_recipe

HLST = next(claim for claim in CLAIMS if claim.text == "HLST beats XE-ss")
SMALL = "planner.width=8"


class Meteors:
    """A run holds its own score here."""

    def of(self, run, *_):
        scores = {"meteor": run.score, "cider": -run.score}
        return SimpleNamespace(scores=scores, samples={m: np.full(9, s) for m, s in scores.items()})


def system(name, meteors, *changes, **figures):
    recipe = load_recipe(name, [SMALL, "training.keep_best=perplexity", *changes])
    runs = [SimpleNamespace(score=m, recipe=recipe, logged=lambda: figures) for m in meteors]
    return System(dict(enumerate(runs)), {1: None, 2: None}, None)


def verdict_of(hlst, xe_ss, **others):
    return judged(HLST, {"hlst": hlst, "xe-ss": xe_ss, **others}, Meteors())


@pytest.mark.parametrize(
    ("meteors", "changes", "expected"),
    [
        ([31.0, 33.1, 34.9], [], ("+1.0 ± 0.2", "holds")),  # far apart by seed, but paired
        ([29.0, 31.1, 32.9], [], ("-1.0 ± 0.2", "does not hold")),
        ([30.1, 33.0, 35.9], [], ("+1.0 ± 2.2", "within noise")),
        ([40.0], [], ("+10.0 ± 12.2", "within noise")),  # 4.303 times 2 times the root of 2
        ([40.0, 42.0], [], ("+10.0 ± 8.6", "holds")),
        ([31, 33, 35], ["planner.dropout=0"], ("+1.0 ± 0.0", "confounded by planner.dropout")),
    ],
)
def test_a_verdict_needs_a_clear_gap_and_one_factor(meteors, changes, expected):
    hlst, xe_ss = system("hlst", meteors, *changes), system("xe-ss", [30, 32, 34])
    assert verdict_of(hlst, xe_ss)[1:] == expected


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        ({"saturated": 0.47}, "no verdict with a saturated narration"),
        ({"spread_narration": 0.03}, "no verdict with a saturated narration"),
        ({"focus_telling": 0.99}, "no verdict with a collapsed attention"),
        ({"saturated": 0.1, "spread_narration": 0.4, "focus_telling": 0.5}, "holds"),
    ],
)
def test_a_run_with_a_dead_part_gets_no_verdict(figures, verdict):
    hlst, xe_ss = system("hlst", [31, 33, 35], **figures), system("xe-ss", [30, 32, 34])
    assert verdict_of(hlst, xe_ss) == ("-1.0 ± 0.0", "+1.0 ± 0.0", verdict)


def test_one_seed_borrows_its_spread_from_the_recipes_with_three():
    pair = system("hlst", [31.0]), system("xe-ss", [30.0])
    assert verdict_of(*pair, inet=system("inet", [1, 2]))[2] == "no verdict on 1 shared seed"
    steady, wider = system("inet", [19.9, 20, 20.1]), system("inet-b", [24.7, 25, 25.3])
    assert verdict_of(*pair, a=steady)[1:] == ("+1.0 ± 0.6", "holds")
    assert verdict_of(*pair, a=steady, b=wider)[1] == "+1.0 ± 0.9"  # 2.776 times the root of 0.1


def test_the_albums_widen_the_interval():
    assert Gap.of(np.array([0.9, 1.0, 1.1]), 0.5).half == pytest.approx(1.011, abs=1e-3)


def test_the_papers_own_settings_are_confounded():
    hlst, xe_ss = (load_recipe(n, [SMALL]) for n in ("hlst", "xe-ss"))
    assert confounds(HLST, hlst, xe_ss, False) == [
        "the search that picks the checkpoint",
        "training.rate",
    ]


@pytest.mark.parametrize(
    "changes", ["", "hiding.rate_factor=1", "hiding.by=plateau hiding.stages=3"]
)
def test_with_a_search_of_rates_only_what_cannot_be_told_apart_is_confounded(changes):
    names = sorted({name for claim in CLAIMS for name in (claim.better, claim.worse)})
    recipes = {r.name: r for r in planned(names, "0", [SMALL, *changes.split()], True)}
    found = {
        (c.better, c.worse): confounds(c, recipes[c.better], recipes[c.worse], True) for c in CLAIMS
    }
    expected = {("hlst-hierarchy", "xe-ss-context"): ["HLST's encoder"]}
    for name in ("inet-b", "inet-hide-1", "inet-hide-2", "inet-hide-01") * (not changes):
        expected["inet", name] = ["the rate's fall at each stage"]
    assert {pair: others for pair, others in found.items() if others} == expected
