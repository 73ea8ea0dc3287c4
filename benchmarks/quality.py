"""Stories for real photos, measured beside the human ones.

python benchmarks/quality.py STORIES.jsonl [--show] MODEL[,SETTING=VALUE...]...

Each distinct sequence is told once. Relevance is over those whose photos all have captions.
Besides the search's settings there are `precision`; `planner=false`, which blinds the planner;
and `swapped=true`, which shows the model another album's photos.
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

from phototale import Storyteller
from phototale.narrators.folders import open_narrator
from phototale.papers.beam_search.settings import parse_change
from phototale.papers.corpus.readers import read_captions, read_stories
from phototale.papers.scoring.predictions import Prediction
from phototale.papers.scoring.report import figure
from phototale.papers.scoring.scorer import Scorer
from phototale.runtime.sessions import Runtime

METRICS = ["relevance", "non_redundancy", "unique_sentences", "length"]
path = Path(sys.argv[1])
stories = read_stories(path)


def told_by(system: str) -> list[Prediction]:
    name, *changes = system.split(",")
    settings = {key: value for change in changes for key, value in parse_change(change).items()}
    precision = settings.pop("precision", "auto")
    narrator = open_narrator(name, Runtime(precision=precision))
    if not settings.pop("planner", True):
        model = narrator.model
        narrator.model = replace(
            model, plan=lambda x, seen, *rest: model.plan(x, seen & False, *rest)
        )
    swapped = settings.pop("swapped", False)
    if settings:
        presets = narrator.description.presets
        presets["default"] = presets["default"].changed(settings)
    teller, told = Storyteller(narrator, precision=precision), []
    albums, rng = {story.photos: story.album for story in stories}, random.Random(0)
    for photos, album in albums.items():
        shown = rng.choice([p for p in albums if albums[p] != album]) if swapped else photos
        story = teller.tell([path.parent / photo for photo in shown])
        told.append(Prediction(story.text, None, photos, tuple(m.text for m in story.moments)))
        if "--show" in sys.argv:
            print(len(told), story.text)
    return [story.tokenised() for story in told]


def row(name: str, predictions: list[Prediction]) -> None:
    result = scorer.score(predictions, name)
    cells = [figure(metric, result.scores[metric]) for metric in METRICS]
    low, high = result.intervals["relevance"]
    print(f"| {name} | {cells[0]} ± {(high - low) / 2:.2f} | {' | '.join(cells[1:])} |", flush=True)


print(f"| system | {' | '.join(METRICS)} |\n" + "|---" * 5 + "|")
with Scorer(None, METRICS, read_captions(path)) as scorer:
    row("human", [Prediction(" ".join(s.sentences), None, s.photos, s.sentences) for s in stories])
    for argument in sys.argv[2:]:
        if argument != "--show":
            row(argument, told_by(argument))
