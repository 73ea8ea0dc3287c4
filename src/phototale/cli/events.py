"""`tell --events`: the list of events, and the names of their stories."""

import glob
import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from phototale.cli.each import story_at
from phototale.cli.outputs import ALBUM

if TYPE_CHECKING:
    from phototale.album.events import Event


def listing(events: "Sequence[Event]") -> list[str]:
    """A line for each: its dates, its number of photos and its town."""
    dates = [f"{e.first}{f' to {e.last}' * (e.last != e.first)}" for e in events]
    width = max(map(len, dates), default=0)
    return [
        f"{when:{width}}  {len(event.shots):5,} photos  {event.town or ''}".rstrip()
        for when, event in zip(dates, events, strict=True)
    ]


def event_jobs(events: "Sequence[Event]", pattern: Path = Path()) -> "dict[str, Event]":
    """By date and title. The title may come from a file, so only what any system allows stays.
    New photos may change either, so an event that has a saved story keeps that story's name."""
    jobs: dict[str, Event] = {}
    told = _names_told(events, pattern) if pattern.suffix.lower() == ".json" else {}
    for index, event in enumerate(events):
        title = re.sub(r'[\x00-\x20<>:"/\\|?*]+', " ", event.title or "")[:50]
        name = f"{event.first} {title.strip()}".rstrip(". ")
        names = (name + f" {number}" * (number > 1) for number in count(1))
        free = next(each for each in names if each not in jobs and told.get(each, index) == index)
        own = [each for each in (free, *told) if told.get(each) == index]
        jobs[own[0] if own else free] = event
    return jobs


def _names_told(events: "Sequence[Event]", pattern: Path) -> dict[str, int]:
    """The saved stories' names, each with the index of the event that has most of its photos."""
    event_of = {os.path.realpath(s.photo.id): n for n, e in enumerate(events) for s in e.shots}
    parts = str(pattern).split(ALBUM)
    form = re.escape(parts[0]) + r"(\d{4}-\d\d-\d\d.*)" + r"\1".join(map(re.escape, parts[1:]))
    names: dict[str, int] = {}
    files = glob.glob("*".join(map(glob.escape, parts)))  # noqa: PTH207
    for file in sorted(files, key=len):  # a story before its variants and copies
        if (name := re.fullmatch(form, file)) and (story := story_at(Path(file))):
            found = Counter(
                event_of.get(os.path.realpath(m.photo)) for m in story.moments if m.photo
            )
            for index, shared in found.items():
                if index is not None and 2 * shared > found.total():
                    names[name[1]] = index
    return names
