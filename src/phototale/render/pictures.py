"""A saved story's photos: finding them again, and making copies that are fit to share."""

import io
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image

from phototale.album.archives import is_file
from phototale.album.decoding import decode, picture_sha256
from phototale.album.finding import Found, find, is_photo_like
from phototale.album.photo import Photo, PhotoLike, Photos
from phototale.errors import OptionError, PhotoError
from phototale.render.contents import Item
from phototale.story import Moment, Story

SHARED_SIDE = 1400
_log = logging.getLogger("phototale")


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    width: int
    height: int


def picture(photo: Photo, side: int = SHARED_SIDE) -> Picture:
    """At most `side` pixels each way. Only pixels are copied, so no metadata can follow."""
    image = decode(photo, side * 3 // 4)
    image.thumbnail((side, side))
    return Picture(as_jpeg(image, quality=82), *image.size)


def as_jpeg(image: Image.Image, **settings: int | str) -> bytes:
    content = io.BytesIO()
    image.save(content, "JPEG", optimize=True, **settings)
    return content.getvalue()


def pictures(items: Sequence[Item]) -> dict[Item, Picture]:
    photos = {item: item.photo for item in items if item.photo}
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(photos, pool.map(picture, photos.values()), strict=True))


def listed(photos: object) -> list[PhotoLike]:
    """A caller's `photos`, checked."""
    several = isinstance(photos, Iterable) and not (
        is_photo_like(photos) or isinstance(photos, Mapping)
    )
    items: list[Any] = [] if photos is None else list(photos) if several else [photos]  # type: ignore[call-overload]
    for item in items:
        if not is_photo_like(item):
            kinds = "a folder, or a list of Photos, paths, bytes or Pillow images"
            raise OptionError(f"photos takes {kinds}, not {type(item).__name__}")
    return [Path(item) if isinstance(item, str | os.PathLike) else item for item in items]


class Finder:
    """Finds a moment's photo by its content, where it was or among `photos`, or else by its id."""

    def __init__(self, photos: Photos | None) -> None:
        given = listed(photos)
        found = find(given, recursive=True) if given else Found()
        self._photos = [photo for group in found.groups for photo in group]
        # Bare bytes and images are numbered by position, which need not be the telling's.
        self._by_id = {photo.id: photo for photo in given if isinstance(photo, Photo)}
        self._hashes: dict[Path | Photo, str | None] = {}
        if not given:
            self._hint = "--photos DIR, or photos= in Python, says where to look"
        elif found.skipped and not self._photos:
            self._hint = f"{found.skipped[0].photo}: {found.skipped[0].reason}"
        elif len(given) == 1 and isinstance(given[0], Path):
            self._hint = f"nor is it under {given[0]}"
        else:
            self._hint = "none of the photos given has its id or its content"

    def photo(self, moment: Moment) -> Photo:
        """Its id is its path, unless the caller gave it another."""
        assert moment.photo is not None
        file = moment.file
        was, cause = _still_at(file) if file else ([], "was given in memory, and has no file")
        name = Path(file or moment.photo).name
        namesakes = [photo for photo in self._photos if photo.name == name]
        if moment.sha256 is None and was + namesakes:
            return (was + namesakes)[0]
        for photo in (*was, *namesakes, *self._photos):
            if moment.sha256 and self.sha256(photo) == moment.sha256:
                return photo
        for photo in (*was, *namesakes):
            if moment.picture_sha256 and picture_sha256(photo) == moment.picture_sha256:
                return photo
        if moment.photo in self._by_id:
            return self._by_id[moment.photo]
        raise PhotoError(moment.photo, f"{cause}; {self._hint}")

    def sha256(self, photo: Photo) -> str | None:
        if (key := photo.path or photo) not in self._hashes:
            self._hashes[key] = None
            with suppress(PhotoError):
                self._hashes[key] = photo.sha256()
        return self._hashes[key]


def _still_at(file: str) -> tuple[list[Photo], str]:
    """The photo there, if any, and what to say if it is not the one."""
    photo = Photo(file, Path(file))
    try:
        if not is_file(file):
            return [], "is not there"
        photo.open().close()
    except OSError as error:
        return [], str(error.strerror).lower()
    except PhotoError as error:
        return [], error.reason
    return [photo], "has changed since the story was told"


def found_at(moment: Moment, file: str) -> Moment:
    """The moment with its photo's new place. A caller's id stays."""
    return replace(moment, path=file) if moment.in_memory else replace(moment, photo=file)


def found_again(story: Story, photos: Photos | None) -> Story:
    """The story with its photos' paths as they are now."""
    finder = Finder(photos)

    def moved(m: Moment) -> Moment:
        if m.photo is None or not (photo := finder.photo(m)).path:
            return m
        # One that was found by its id may have other content.
        return replace(found_at(m, str(photo.path)), sha256=m.sha256 and finder.sha256(photo))

    return replace(story, moments=tuple(map(moved, story.moments)))


def with_changes_accepted(story: Story, finder: Finder) -> Story:
    """A photo that has changed is taken as it is now, and one that is gone leaves its sentence."""

    def accepted(m: Moment) -> Moment:
        try:
            if m.photo is not None and not m.imagined:
                finder.photo(m)
            return m
        except PhotoError:
            if there := _still_at(m.file or "")[0]:
                _log.warning(f"{m.photo}: has changed, and is shown as it is now")
                sha256, picture = finder.sha256(there[0]), picture_sha256(there[0])
                return replace(m, sha256=sha256, picture_sha256=picture, shows=(), description=None)
            _log.warning(f"{m.photo}: is not there, and is left out")
            return Moment(None, m.text, edited=m.edited, chapter=m.chapter)

    moments = (m for m in map(accepted, story.moments) if m.photo or m.text)
    return replace(story, moments=tuple(moments))
