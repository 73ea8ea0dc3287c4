"""Several models' stories of one album, and their planners' work, as numbers and as a page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from phototale.errors import OptionError
from phototale.options import Options
from phototale.papers.planned.figures import Figures
from phototale.papers.planned.narrator import PlannedNarrator
from phototale.progress import Progress, silent
from phototale.render.page import fill
from phototale.render.pictures import picture
from phototale.runtime.sessions import Runtime
from phototale.story import Story
from phototale.telling.gathering import require_photos
from phototale.telling.layout import Layout, in_chapters
from phototale.telling.pipeline import Pipeline

FORMAT = 1


@dataclass(frozen=True)
class Explanation:
    layout: Layout
    stories: list[Story]
    models: list[dict[str, Any]]

    def numbers(self) -> dict[str, Any]:
        told = (moment for moment in self.layout.moments if not moment.silent)
        slots = [{"photo": moment.photo, "imagined": moment.imagined} for moment in told]
        return {"format": FORMAT, "slots": slots, "models": self.models}

    def page(self) -> str:
        photos = [slot.sight and picture(slot.sight.shot.photo, 360) for slot in self.layout.told]
        title = "How the story was planned"
        return fill("explanation.html", title=title, photos=photos, math=math, **self.numbers())


def explain_album(
    photos: Sequence[str],
    models: Sequence[str],
    options: Options,
    progress: Progress,
    threads: int | None = None,
) -> Explanation:
    """The first model chooses the photos, and all tell those."""
    pipelines = {model: Pipeline(model, Runtime(threads)) for model in models}
    if not any(isinstance(each.narrator, PlannedNarrator) for each in pipelines.values()):
        raise OptionError(f"{models[0]} has no planner to explain; try --model inet")
    explanation = Explanation(pipelines[models[0]].lay_out(photos, options, progress), [], [])
    for model in list(pipelines):
        pipeline = pipelines.pop(model)  # so that only one is in memory
        layout = in_chapters(_seen_by(pipeline, explanation.layout, progress))
        story, narrator = pipeline.stream(layout, options, progress).finished(), pipeline.narrator
        sentences = [moment.text for moment in story.moments if not moment.silent]
        found: dict[str, Any] = {"model": model, "sentences": sentences, "parts": []}
        if isinstance(narrator, PlannedNarrator):
            # The first sentence is enough: every part is planned before it.
            composition = next(narrator.composing(pipeline.outline(layout, options), silent))
            found["parts"] = Figures(narrator.model, composition, sentences).parts()
            found["memory_share"] = narrator.description.memory_share
            found["memory_idle"] = narrator.description.memory_idle
        explanation.stories.append(story)
        explanation.models.append(found)
    return explanation


def _seen_by(pipeline: Pipeline, layout: Layout, progress: Progress) -> Layout:
    """With the vectors of this model's own encoder."""
    sights, unread = pipeline.look([s.sight.shot for s in layout.slots if s.sight], progress)
    if unread:
        require_photos([], unread)
    fresh = iter(sights)
    return replace(layout, slots=[replace(s, sight=s.sight and next(fresh)) for s in layout.slots])
