"""An experiment's tables of scores and of training, as Markdown."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from phototale.files import read_text
from phototale.papers.beam_search.settings import Search
from phototale.papers.experiments.jobs import search_of, stories_file
from phototale.papers.experiments.runs import System
from phototale.papers.experiments.scores import Scores
from phototale.papers.scoring.scorer import REFERENCED, Result
from phototale.papers.training.run import Run
from phototale.papers.training.spread import dead_part

_HEADINGS = {
    **{f"bleu{order}": f"BLEU-{order}" for order in range(1, 5)},
    **{"meteor": "METEOR", "rouge_l": "ROUGE-L", "cider": "CIDEr"},
    **{"relevance": "relevance", "non_redundancy": "non-redundancy"},
}
_FIGURES = "perplexity", "spread_context", "memory_share", "focus_imagining", "focus_telling"


def table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Empty when it has no rows. A short row is filled out."""
    filled = [[*row, *[""] * (len(headings) - len(row))] for row in rows]
    lines = [headings, ["---"] * len(headings), *filled]
    text = "\n".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in n)} |" for n in lines)
    return f"### {title}\n\n{text}" if rows else ""


def scores_table(systems: Mapping[str, System], scores: Scores, fewest: int) -> str:
    """`fewest` is the number of photos in the shortest story."""
    printed = tomllib.loads(read_text(Path(__file__).with_name("printed.toml")))
    rows = []
    for name, system in systems.items():
        results = [scores.of(run, "same") for run in system.runs.values()]
        meteors = ", ".join(f"{result.scores['meteor']:.1f}" for result in results)
        rows.append([name, *_cells(results), meteors if results[1:] else "one seed"])
        for paper, row in printed.get(name, {}).items():
            cells = ["-" if math.isnan(score) else str(score) for score in row]
            rows.append([f"*{name}, as printed by {paper} (photos)*", *cells])
    first, note = next(iter(systems.values())).first, ""
    if stories_file(first, "same", fewest).exists():
        story, constant = scores.constant(first, fewest)
        rows.append(["one constant story", *_cells([constant])])
        note = f"\n\nThe constant story: {story}"
    headings = ["recipe", *map(_HEADINGS.__getitem__, scores.metrics), "METEOR by seed"]
    return table("One search for all: the papers' beam of 3", headings, rows) + note


def search_table(systems: Mapping[str, System], scores: Scores, search: str, title: str) -> str:
    """Of each recipe's first seed."""
    rows = [
        [name, *_cells([scores.of(system.first, search)])]
        for name, system in systems.items()
        if search_of(system.first, search) != Search()
        and stories_file(system.first, search, 0).exists()
    ]
    return table(
        f"{title} (first seed)", ["recipe", *map(_HEADINGS.__getitem__, scores.metrics)], rows
    )


def hiding_table(systems: Mapping[str, System], scores: Scores) -> str:
    rows = []
    for name, system in systems.items():
        for hidden, apart in ((0, False), (1, False), (2, False), (1, True), (2, True)):
            results = [scores.of(run, "same", hidden, apart) for run in system.runs.values()]
            scored = "hidden slots" if apart else "story"
            rows.append([name, str(hidden), scored, *_cells(results)[: len(REFERENCED)]])
    headings = ["recipe", "hidden", "scored", *map(_HEADINGS.__getitem__, REFERENCED)]
    return table("The hiding test", headings, rows)


def training_table(systems: Mapping[str, System]) -> str:
    rows = []
    for name, system in systems.items():
        training, trials, runs = system.first.recipe.training, system.trials, system.runs.values()
        edge = " (an end of the range)" * bool(
            trials and not min(trials) < training.rate < max(trials)
        )
        tried = ", ".join(f"{rate:g}: {_trial(run)}" for rate, run in trials.items())
        epochs = ", ".join(
            f"{run.logged()['epoch']} of {run.logged('last')['epoch']}"
            + " (not converged)" * (not run.converged)
            for run in runs
        )
        epochs += f", after {system.parent.first.recipe.name}" if system.parent else ""
        minutes = np.mean([system.seconds(seed) for seed in system.runs]) / 60
        logs = [run.logged() for run in runs]
        figures = [", ".join(f"{log[f]:.2f}" for log in logs if f in log) for f in _FIGURES]
        rows.append([name, f"{training.rate:g}{edge}", tried, epochs, f"{minutes:.1f}", *figures])
    headings = "recipe", "rate", "trials", "epoch kept", "minutes in steps", *_FIGURES
    return table("Training", headings, rows)


def _trial(run: Run | None) -> str:
    if run is None:
        return "no result"
    dead = dead_part(run.logged())
    return f"{run.logged()[run.recipe.training.keep_best]:.2f}" + f" ({dead})" * bool(dead)


def _cells(results: Sequence[Result]) -> list[str]:
    cells = []
    for metric in results[0].scores:
        low, high = np.percentile(np.mean([r.samples[metric] for r in results], 0), [2.5, 97.5])
        mean, digits = (
            np.mean([r.scores[metric] for r in results]),
            1 if metric in REFERENCED else 3,
        )
        cells.append(f"{mean:.{digits}f} ± {(high - low) / 2:.{digits}f}")
    return cells
