"""`tell --each` and `tell --events`: many albums, one after another."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from phototale.cli.console import say
from phototale.cli.outputs import Outputs, tellings
from phototale.errors import (
    AlbumError,
    DataError,
    DownloadError,
    ModelError,
    OptionError,
    PhototaleError,
)
from phototale.plurals import counted, first_few
from phototale.render.formats import SUFFIXES
from phototale.story import Story

if TYPE_CHECKING:
    from phototale.album.events import Event

Album: TypeAlias = "list[Path] | Event"
_YEAR = re.compile(r"(18|19|20)\d\d([-_. ]\d\d)?")


def tell_each(
    albums: Mapping[str, Album],
    pattern: Outputs,
    variants: int,
    tell: Callable[[Album], list[Story]],
) -> None:
    """An album's files are written whole and last, so one that has them all is done."""
    from phototale.telling.gathering import NothingToTell

    files = {name: pattern.for_album(name).files(variants) for name in albums}
    left = [name for name in albums if pattern.force or not all(map(Path.is_file, files[name]))]
    if done := len(albums) - len(left):
        say(f"Passing over {counted(done, 'album')} already told; --force makes their files again.")
    failed: list[str] = []
    last = ""
    for number, name in enumerate(left, 1):
        say(f"Album {number} of {len(left)}: {name}")
        outputs, album = pattern.for_album(name), albums[name]
        before, last = last, ""
        try:
            outputs.check_files(True, variants)
            stories = _saved(tellings(outputs.paths[0], variants), outputs.force)
            if len(stories) < variants:
                title = name if isinstance(album, list) else album.title
                told = (replace(story, title=story.title or title) for story in tell(album))
                stories = dict(enumerate(told)) | stories
            outputs.write([[story] for story in stories.values()], resume=not outputs.force)
        except NothingToTell as reason:
            say(f"Passing over {name}: {reason}")
        except (PhototaleError, OSError) as error:
            last = str(error)
            # The model is at fault and not the album, so the next would fare no better.
            if isinstance(error, DownloadError) or (
                isinstance(error, ModelError) and last == before
            ):
                raise
            say(f"error: {error}")
            failed.append(name)
    if failed:
        raise AlbumError(
            f"{len(failed)} of {counted(len(left), 'album')} failed: {first_few(failed)}"
        )


def album_jobs(given: Sequence[str], recursive: bool) -> dict[str, Album]:
    if len(given) != 1 or not Path(given[0]).is_dir():
        raise OptionError("--each takes one folder, whose subfolders and zip files are the albums")
    from phototale.album.names import folded

    jobs: dict[str, tuple[str, list[Path]]] = {}
    for name, parts in _albums(Path(given[0]), "", recursive):
        if folded(name) in jobs:  # most likely a zip file that was unpacked there
            say(f"Passing over {parts[0]}: another album has its name.")
        jobs.setdefault(folded(name), (name, parts))
    if not jobs:
        raise AlbumError(f"{given[0]}: no subfolders or zip files here")
    return dict(sorted(jobs.values()))


def _albums(library: Path, prefix: str, recursive: bool) -> list[tuple[str, list[Path]]]:
    """Its subfolders, and then its zip files. A year, or a folder with no photos of its own, gives
    way to the albums in it: `2024/06/11` is 2024-06-11."""
    from phototale.album import archives
    from phototale.album.clutter import reason_to_pass_over
    from phototale.album.finding import role

    def named(name: str) -> str:
        whole = not prefix or name.startswith(prefix) or re.match(r"(19|20)\d\d\b", name)
        return name if whole else f"{prefix}{'-' if name[:1].isdigit() else ' '}{name}"

    albums: list[tuple[str, list[Path]]] = []
    zips: dict[str, list[Path]] = {}
    for path in sorted(library.iterdir()):
        if reason_to_pass_over(path, path.is_dir()):
            continue
        if path.suffix.lower() == ".zip" and path.is_file():
            zips.setdefault(named(archives.title(path)), []).append(path)
        elif path.is_dir() and not _only_outputs(path):
            name, inside = named(path.name), list(path.glob("*"))
            has_photos = any(role(Path(each.name)) == "photo" for each in inside)
            nested = not (recursive or path.is_symlink()) and any(map(Path.is_dir, inside))
            descend = nested and (not has_photos or _YEAR.fullmatch(name))
            inner = _albums(path, name, recursive) if descend else []
            albums += [(name, [path])] * (has_photos or not inner) + inner
    return albums + list(zips.items())


def _only_outputs(folder: Path) -> bool:
    """Whether it is empty but for stories and the images of Markdown ones."""
    from phototale.album.clutter import is_our_image

    def is_ours(path: Path) -> bool:
        if path.is_dir():
            return not path.is_symlink() and _only_outputs(path)
        return path.name.startswith(".") or path.suffix.lower() in SUFFIXES or is_our_image(path)

    with suppress(OSError):  # telling it will say why it cannot be read
        return all(map(is_ours, folder.iterdir()))
    return False


def _saved(paths: Sequence[Path], force: bool) -> dict[int, Story]:
    """The tellings that are not to be told anew, by their place among the variants. A saved story
    may have a photo hidden, and one that the user has edited outlasts even `force`."""
    stories = {}
    for number, path in enumerate(paths):
        if path.suffix.lower() == ".json" and path.is_file():
            if not force:
                stories[number] = Story.load(path)
            elif (story := story_at(path)) and _is_edited(story):
                say(f"Keeping the story in {path}, which you edited; delete it to tell it anew.")
                stories[number] = story
    return stories


def story_at(path: Path) -> Story | None:
    with suppress(DataError):
        return Story.load(path) if path.is_file() else None
    return None


def _is_edited(story: Story) -> bool:
    """Whether it has a sentence of the user's, or a hidden photo, that no option gave."""
    said, moments = json.dumps(story.options.get("say")), (*story.moments, *story.aside)
    hidden = any(m.photo and m.imagined for m in moments) and "hide" not in story.options
    return hidden or any(m.edited and json.dumps(m.text) not in said for m in moments)
