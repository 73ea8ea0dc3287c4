"""Writing stories in the form that a file's suffix asks for."""

import logging
import os
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phototale.errors import OptionError, OutputError
from phototale.files import check_writable, write_file, writing
from phototale.options import typed_text
from phototale.render.headings import dateline, headed
from phototale.render.printing import Printing
from phototale.story import Moment, Story, check_story

if TYPE_CHECKING:
    from phototale.album.photo import Photos

SUFFIXES = (".html", ".pdf", ".md", ".json", ".txt")
_OUR_MARK = rb'Told with phototale|/Creator \(phototale\)|\A\{\s*"format": \d+,\s*"moments"'


def check_output(path: Path, force: bool, suffixes: tuple[str, ...] = SUFFIXES) -> None:
    """Refuse before the work is done, and not after."""
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"{path}: the name must end in {', '.join(suffixes)}")
    if check_writable(path) and not force:
        raise OutputError(f"{path}: exists; add --force to replace it")


def check_companion(path: Path, force: bool) -> None:
    """As `check_output`, for a file whose name the user did not give: a cover, or a variant."""
    if check_writable(path):
        with writing(path):
            content, written = path.read_bytes(), path.stat().st_mtime_ns
            if not (re.search(_OUR_MARK, content) or written % 10**9 == _stamp_of(content)):
                raise OutputError(f"{path}: would be replaced, and may be yours; move it away")
    check_output(path, force)


def stamp(path: Path) -> None:
    """Plain text has no place for our mark, so the fraction of a second in the file's time is made
    its checksum. An edit loses the stamp, as does a disk that keeps no fractions."""
    with suppress(OSError):
        time = path.stat().st_mtime_ns // 10**9 * 10**9 - 10**9 + _stamp_of(path.read_bytes())
        os.utime(path, ns=(time, time))


def _stamp_of(content: bytes) -> int:
    return (1 + zlib.crc32(content) % 999_999) * 1000  # nanoseconds


def check_printing(path: Path, printing: Printing) -> None:
    """Refuse, before the work is done, a book that could not be made."""
    if path.suffix.lower() != ".pdf":
        return
    if not all(map(find_spec, ("typst", "pypdf"))):
        hint = 'in phototale\'s folder, run: pip install ".[pdf]"'
        raise OutputError(f"{path}: a PDF needs typst and pypdf; {hint}")
    if printing.font is not None:
        from phototale.render.book.fonts import opened_fonts

        with opened_fonts(printing.font):
            pass


def write(
    story: Story | Sequence[Story],
    path: str | os.PathLike[str],
    *,
    photos: "Photos | None" = None,
    title: str | None = None,
    cover: str | None = None,
    paper: str = "a4",
    font: str | os.PathLike[str] | None = None,
    bleed: float | None = None,
    spine: float | None = None,
) -> list[str]:
    """Write a page (.html), a book (.pdf), Markdown (.md), the story file (.json) or .txt.

    Replaces what is there. A list of stories is bound as one, under `title`. `cover` is the
    name of the photo for the front. `photos` supplies
    those that were given in memory or have moved: a folder, or a list as `tell` takes. They are
    matched by content, or else by a `Photo`'s id. A book's `paper` is `a4`, `letter`, `square` or
    millimetres such as `280x210`, and its `font` is a font's file or an installed family's name.
    With a `bleed` in millimetres it is for a printer, and its cover is `NAME-cover.pdf`.
    Returns what it logs as warnings, such as the photos that are too small for print.
    """
    from phototale.render.contents import contents
    from phototale.render.pictures import Finder, found_again, listed

    stories: list[Any] = list(story) if story and isinstance(story, list | tuple) else [story]
    for each in stories:
        check_story(each)
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"the path must be a file's name, not {type(path).__name__}")
    check_output(path := Path(path), force=True)
    font = os.fspath(font) if isinstance(font, os.PathLike) else font
    check_printing(path, printing := Printing(paper, font, bleed, spine))
    if outside := printing.cover_of(path):
        check_companion(outside, force=True)
    photos = listed(photos)
    title = title and typed_text("the title", title)
    front = None if cover is None else _named_photo(stories, str(cover))
    stories = [_with_cover(each, front) for each in stories]
    notices = []
    match path.suffix.lower():
        case ".txt":
            write_file(path, _text(stories, title))
        case ".json":
            if len(stories) > 1:
                raise OptionError(f"{path}: a story file holds one story, not {len(stories)}")
            saved = found_again(stories[0], photos) if photos else stories[0]
            (replace(saved, title=title, title_generated=False) if title else saved).save(path)
        case ".html":
            from phototale.render.page import page

            write_file(path, page(contents(stories, title, Finder(photos).photo)))
        case ".md":
            from phototale.render.markdown import write_markdown

            shown = contents(stories, title, Finder(photos).photo)
            files = [m.file for each in stories for m in (*each.moments, *each.aside)]
            found = [item.photo.path for item in shown.photos if item.photo]
            write_markdown(shown, path, {Path(file).resolve() for file in (*files, *found) if file})
        case _:
            from phototale.render.book import write_book

            shown = contents(stories, title, Finder(photos).photo, front.photo if front else None)
            notices = write_book(shown, printing, path)
    for notice in notices:
        logging.getLogger("phototale").warning(notice)
    return notices


def _named_photo(stories: Sequence[Story], name: str) -> Moment:
    """The one shown photo whose path or id ends so, in any case."""
    parts = [part.casefold() for part in Path(name).parts if part != ".."]
    found = {
        m.photo: m
        for story in stories
        for m in story.moments
        if m.photo
        and not m.imagined
        and list(Path(m.photo.casefold()).parts[-len(parts) :]) == parts
    }
    if len(found) != 1:
        cause = (
            "several photos have that name; give its folder too"
            if found
            else "no such photo is shown in the story"
        )
        raise OptionError(f"the cover cannot be {name!r}: {cause}")
    return found.popitem()[1]


def _with_cover(story: Story, cover: Moment | None) -> Story:
    if cover not in story.moments:
        return story
    return replace(story, moments=tuple(replace(m, cover=m is cover) for m in story.moments))


def _text(stories: Sequence[Story], title: str | None) -> str:
    blocks = [title]
    for story in stories:
        blocks.append(None if title and len(stories) == 1 else story.title)
        blocks.append(dateline(story) if len(stories) > 1 or len(story.chapters) > 1 else None)
        for heading, moments in headed(story):
            if paragraph := " ".join(moment.text for moment in moments if moment.text):
                blocks += [str(heading or ""), paragraph]
    return "\n\n".join(filter(None, blocks)) + "\n"
