"""A told story, and its file format."""

import json
import os
import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from phototale.errors import DataError, OptionError
from phototale.files import check_format, read_json, write_file
from phototale.options import typed_text, whole_number

FORMAT = 2


@dataclass(frozen=True)
class Moment:
    """One place in the story, and its sentence."""

    photo: str | None
    """The photo's path, or the id that the caller gave it. None for a gap or a note."""
    text: str
    """Empty for a silent photo."""
    imagined: bool = False
    """True when the model saw nothing here: a gap, or a hidden photo."""
    sha256: str | None = None
    """The hash of the photo's content."""
    in_memory: bool = False
    """True when `photo` is an id and not a path."""
    note: str | None = None
    """The user's words between photos, as they were typed."""
    edited: bool = False
    """True when the user wrote or chose `text`."""
    chapter: int = 1
    shows: tuple[str, ...] = ()
    """A few things that the model took the photo to show."""
    description: str | None = None
    """The photo in the model's own sentence, for alt text. Never anything of the user's."""
    caption: str | None = None
    """What the user told the model that the photo shows. Private: no output may hold it."""
    path: str | None = None
    """Where the photo's file is, if it has one and `photo` is an id."""
    date: str | None = None
    """The local day on which the photo was taken, as YYYY-MM-DD. A hidden photo has none."""
    town: str | None = None
    """Where the photo was taken. A hidden photo has none."""
    silent: bool = False
    """True for a photo with no sentence, which stands with the told moment before it."""
    cover: bool = False
    score: float | None = None
    """From 0 to 1: how good the photo is, and how typical of its album."""
    file_caption: str | None = None
    """The caption that came with a photo that the model did not describe. Private too. In the story
    file it also stands in for `description`."""
    picture_sha256: str | None = None
    """The hash of a JPEG without its metadata, by which it is known after it is rated or tagged."""

    @property
    def file(self) -> str | None:
        """Where its photo is on disk, if anywhere."""
        return self.path if self.in_memory else self.photo


@dataclass(frozen=True)
class Skipped:
    """A file that could not be told."""

    photo: str
    reason: str
    in_memory: bool = field(default=False, compare=False)
    """True when `photo` is an id and not a path."""


@dataclass(frozen=True)
class Idea:
    """A chapter's central idea."""

    words: tuple[str, ...]
    weights: tuple[float, ...]
    """How much each of the chapter's moments gave to it. They sum to one."""


@dataclass(frozen=True)
class Story:
    moments: tuple[Moment, ...]
    skipped: tuple[Skipped, ...] = ()
    title: str | None = None
    model: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The options that it was told with, as JSON values. They hold no path."""
    ideas: tuple[Idea, ...] = ()
    """One for each part that the planner took at once, or none from one without a memory."""
    notices: tuple[str, ...] = ()
    """What the teller should know, such as that the order is a guess."""
    aside: tuple[Moment, ...] = ()
    """Photos that the editor holds outside the story, each with any sentence the user gave it."""
    occasion: str | None = None
    """What it is about, such as "a mountain hike": the user's words, or else the model's."""
    title_generated: bool = False
    """True when the model chose `title`."""
    headings: tuple[str | None, ...] = ()
    """The chapters' titles, by `Moment.chapter`. It may stop short, and holds None for no title."""

    @property
    def text(self) -> str:
        """The sentences, a paragraph a chapter."""
        paragraphs = (" ".join(m.text for m in each if not m.silent) for each in self.chapters)
        return "\n\n".join(filter(None, paragraphs))

    @property
    def chapters(self) -> list[list[Moment]]:
        return [list(moments) for _, moments in groupby(self.moments, lambda m: m.chapter)]

    @property
    def cover(self) -> Moment | None:
        """The moment whose photo is the cover, unless it has been hidden."""
        return next((m for m in self.moments if m.cover and m.photo and not m.imagined), None)

    def index(self, number: int) -> int:
        """Where in `moments` a sentence is. Sentences count from 1, and silent photos have none."""
        told = [index for index, moment in enumerate(self.moments) if not moment.silent]
        if not 1 <= whole_number("the sentence's number", number) <= len(told):
            raise OptionError(f"no sentence {number}: the story has sentences 1 to {len(told)}")
        return told[number - 1]

    def edit(self, number: int, text: str) -> "Story":
        """The story with `text` as that sentence, counting from 1, and the rest as it was."""
        return self.changed(self.index(number), text=typed_text("a sentence", text), edited=True)

    def changed(self, index: int, **fields: Any) -> "Story":
        """The story with other values for some fields of `moments[index]`."""
        moments = list(self.moments)
        moments[index] = replace(moments[index], **fields)
        return replace(self, moments=tuple(moments))

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> str:
        """The story file, with paths as they stand."""
        import msgspec

        # Not `asdict`, which copies every value: the editor saves at each edit.
        parts = ("moments", "skipped", "ideas", "aside")
        fields = vars(self) | {name: list(map(vars, getattr(self, name))) for name in parts}
        for name in ("moments", "aside"):
            fields[name] = [
                m | {"description": m["description"] or m["file_caption"]} for m in fields[name]
            ]
        # A file name that is not valid Unicode holds lone surrogates: write them as JSON escapes.
        text = json.dumps({"format": FORMAT, **fields}, ensure_ascii=False)
        content = text.encode(errors="backslashreplace")
        with suppress(msgspec.DecodeError):  # at those escapes. It is much quicker than `indent`
            content = msgspec.json.format(content, indent=1)
        return content.decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the story file (.json), with paths relative to it, or the form that another
        suffix asks for, as `phototale.write` does. Replaces what is there."""
        if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".json":
            from phototale.render.formats import write

            write(self, path)
            return
        way_to = cache(partial(_relative, folder=Path(path).parent.resolve()))

        def relative(photo: str) -> str:
            album, name = os.path.split(photo)
            return posixpath.normpath(posixpath.join(way_to(album), name))

        write_file(Path(path), self._with_paths(relative).to_json() + "\n")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Story":
        """Read a story file. Its paths come back absolute."""
        return story_of(read_json(Path(path)), Path(path))

    def _with_paths(self, change: Callable[[str], str]) -> "Story":
        def moved(m: Moment) -> Moment:
            if m.in_memory:
                return replace(m, path=m.path and change(m.path))
            return m if m.photo is None else replace(m, photo=change(m.photo))

        skipped = (s if s.in_memory else replace(s, photo=change(s.photo)) for s in self.skipped)
        return replace(self._with_moments(moved), skipped=tuple(skipped))

    def _with_moments(self, change: Callable[[Moment], Moment]) -> "Story":
        moments, aside = tuple(map(change, self.moments)), tuple(map(change, self.aside))
        return replace(self, moments=moments, aside=aside)


def check_story(story: object) -> None:
    if not isinstance(story, Story):
        raise OptionError(f"the story must be a Story, not {type(story).__name__}")


def story_of(saved: Any, path: Path) -> Story:
    """The story in `saved`, which is the JSON of a file at `path`."""
    import msgspec

    check_format(path, saved.get("format") if isinstance(saved, dict) else None, FORMAT)
    try:
        story = msgspec.convert(saved, Story)
        story = story._with_moments(_with_checked_date)
    except ValueError as error:
        raise DataError(f"{path}: not a story file ({error})") from error
    old = saved["format"] == 1
    story = story._with_moments(partial(_from_format_1, story.model) if old else _without_stand_in)
    folder = path.parent.resolve()
    return story._with_paths(lambda photo: os.path.normpath(folder / photo))


def _with_checked_date(moment: Moment) -> Moment:
    with suppress(ValueError):
        if moment.date is None or date.fromisoformat(moment.date).isoformat() == moment.date:
            return moment
    raise ValueError(f"a date must be written as 2024-06-11, not {moment.date!r}")


def _without_stand_in(moment: Moment) -> Moment:
    stands_in = moment.description and moment.description == moment.file_caption
    return replace(moment, description=None) if stands_in else moment


def _from_format_1(model: str, moment: Moment) -> Moment:
    """Its `description` could be the file's own caption, even with a model that describes photos
    if the editor had used another before. It stays only where it says what that model saw."""
    text = (moment.description or "").lower()
    seen = len(moment.shows) > 1 and all(word in text for word in moment.shows)
    if seen and model.partition(":")[0] in ("observant", "remote"):
        return moment
    return replace(moment, description=None, file_caption=moment.description)


def _relative(album: str, folder: Path) -> str:
    place = Path(album).resolve()
    if place.drive != folder.drive:
        return place.as_posix()
    return Path(os.path.relpath(place, folder)).as_posix()
