"""A photo, wherever it is kept."""

import hashlib
import io
import os
import stat
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

from PIL import Image

from phototale.album import archives
from phototale.album.capture import Capture
from phototale.album.facts import NO_FACTS, Facts, given_facts, given_time
from phototale.album.formats.quiet import quietly
from phototale.errors import PhotoError
from phototale.story import Skipped

MOST_PHOTO_BYTES = 1_000_000_000
_loading = threading.Lock()  # one image may be given twice, and Pillow loads it in place

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Image.Image


@dataclass(frozen=True, eq=False, init=False)
class Photo:
    """A photo with the caller's own id, which the story gives back, as text, in place of a path.

    `source` is a path, a file's bytes, a Pillow image, or a binary stream. A stream is read at
    once, from its start, and left open. The other arguments overrule what the file says: `time` is
    a datetime, a date or ISO text, `coordinates` are (latitude, longitude), and `rating` is 0 to 5
    stars, or -1 for a rejected photo.
    """

    id: str
    source: bytes | Image.Image | Path
    _capture: Capture | None = field(repr=False)
    _facts: Facts = field(repr=False)

    def __init__(
        self,
        id: object,
        source: Source,
        *,
        time: date | str | None = None,
        place: str | None = None,
        coordinates: tuple[float, float] | None = None,
        caption: str | None = None,
        people: Iterable[str] | None = None,
        rating: int | None = None,
    ) -> None:
        object.__setattr__(self, "id", id if isinstance(id, str) else str(id))
        object.__setattr__(self, "source", _held(source))
        object.__setattr__(self, "_capture", given_time(self.id, time))
        facts = place, coordinates, caption, people, rating
        some = any(fact is not None for fact in facts)
        object.__setattr__(self, "_facts", given_facts(self.id, *facts) if some else NO_FACTS)

    @property
    def path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.id

    def open(self) -> BinaryIO:
        if isinstance(self.source, bytes):
            _check_size(self.id, len(self.source), MOST_PHOTO_BYTES)
            return io.BytesIO(self.source)
        if not isinstance(self.source, Path):
            raise PhotoError(self.id, _unusable(self.source))
        return open_file(self.id, self.source, MOST_PHOTO_BYTES)

    def sha256(self) -> str:
        """The hash of the file, or of a Pillow image's pixels."""
        if isinstance(self.source, Image.Image):
            image = loaded(self, self.source)
            form = image.mode, image.size, image.getpalette(), exif_of(image).get(0x0112)
            return hashlib.sha256(repr(form).encode() + image.tobytes()).hexdigest()
        with self.open() as file:
            try:
                return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            except OSError as error:
                raise PhotoError(self.id, str(error.strerror).lower()) from error
            except Exception as error:  # from unpacking it
                raise unreadable(self, error) from error


PhotoLike = Source | Photo
Photos = PhotoLike | Iterable[PhotoLike]


def given(photo: Photo) -> tuple[Capture | None, Facts]:
    """What the caller said of it."""
    return photo._capture, photo._facts


def open_file(id: str, path: str | Path, most_bytes: int) -> BinaryIO:
    """A file on disk or in an archive."""
    try:
        try:
            status = os.stat(path)  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            if packed := _open_packed(id, Path(path), most_bytes):
                return packed
            if Path(path).is_symlink():
                raise PhotoError(id, "a broken link") from None
            raise
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for a writer
            raise PhotoError(id, "not a file")
        _check_size(id, status.st_size, most_bytes)
        return open(path, "rb")  # noqa: PTH123
    except OSError as error:
        raise PhotoError(id, str(error.strerror).lower()) from error


def _open_packed(id: str, path: Path, most_bytes: int) -> BinaryIO | None:
    try:
        if not (found := archives.inside(path)):
            return None
        archive, name = found
        if name not in archive.members:
            raise PhotoError(id, "not in the zip file")
        _check_size(id, archive.members[name].file_size, most_bytes)
        return archive.open(name)
    except PhotoError as error:
        raise PhotoError(id, error.reason) from error
    except Exception as error:
        raise PhotoError(id, "damaged in the zip file") from error


def _check_size(id: str, size: int, most: int) -> None:
    if not 0 < size <= most:
        limit = f"larger than the limit of {most // 10**6:,} MB"
        raise PhotoError(id, limit if size else "the file is empty")


def origin(photo: Photo) -> dict[str, Any]:
    """The fields of a `Moment` that say whether its `photo` is an id, and where the file is."""
    if Path(photo.id) == photo.path:
        return {"in_memory": False}
    return {"in_memory": True, "path": photo.path and str(photo.path)}


def skipped(photo: Photo, reason: str) -> Skipped:
    return Skipped(photo.id, reason, origin(photo)["in_memory"])


@quietly()
def loaded(photo: Photo, image: Image.Image) -> Image.Image:
    """The caller's own image, with its pixels read."""
    with _loading:
        try:
            image.load()
        except Exception as error:
            file = getattr(image, "fp", None)
            if file is None or getattr(file, "closed", False):
                raise PhotoError(photo.id, "the Pillow image, or its file, is closed") from error
            raise unreadable(photo, error) from error
    return image


def unreadable(photo: Photo, error: Exception) -> PhotoError:
    """Decoders raise many kinds of error on a damaged file, and two on a sound one."""
    if isinstance(error, MemoryError):
        return PhotoError(photo.id, "there is not enough memory to decode it")
    if isinstance(error, Image.DecompressionBombError):
        return PhotoError(photo.id, str(error))
    return PhotoError(photo.id, "damaged or incomplete, or else an unusual kind of its format")


@quietly()
def exif_of(image: Image.Image) -> Image.Exif:
    """Damaged EXIF is no EXIF: the picture is still good."""
    try:
        return image.getexif()
    except Exception:
        return Image.Exif()


def _held(source: object) -> object:
    """What cannot be used is kept as it is, to be skipped like any other unreadable photo."""
    if isinstance(source, str | os.PathLike):
        return source if isinstance(source, Path) else Path(source)
    if isinstance(source, bytearray | memoryview):
        return bytes(source)
    if hasattr(source, "read"):
        with suppress(AttributeError, OSError, ValueError):
            source.seek(0)  # type: ignore[attr-defined]
        with suppress(OSError, TypeError, ValueError):
            content = io.BytesIO()
            while content.tell() <= MOST_PHOTO_BYTES and (part := source.read(2**20)):
                content.write(part)
            return content.getvalue()
    return source


def _unusable(source: object) -> str:
    if hasattr(source, "read"):
        return "the stream is closed, or cannot be read as bytes"
    return f"a {type(source).__name__}, not a path, bytes, a stream or an image"
