"""A photo, wherever it is kept."""

import hashlib
import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from phototale.errors import PhotoError

MOST_BYTES = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo with the caller's own id, which the story gives back in place of a path."""

    id: str
    source: bytes | Image.Image | Path

    @property
    def path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.id

    def open(self) -> BinaryIO:
        assert not isinstance(self.source, Image.Image)
        if isinstance(self.source, bytes):
            size = len(self.source)
        else:
            try:
                size = self.source.stat().st_size
            except OSError as error:
                raise PhotoError(self.id, str(error.strerror).lower()) from error
        if not 0 < size <= MOST_BYTES:
            limit = f"larger than the limit of {MOST_BYTES // 10**6:,} MB"
            raise PhotoError(self.id, limit if size else "the file is empty")
        try:
            return (
                io.BytesIO(self.source)
                if isinstance(self.source, bytes)
                else self.source.open("rb")
            )
        except OSError as error:
            raise PhotoError(self.id, str(error.strerror).lower()) from error

    def sha256(self) -> str:
        """The hash of the file, or of a Pillow image's pixels."""
        if isinstance(self.source, Image.Image):
            image = self.source
            form = image.mode, image.size, image.getpalette(), image.getexif().get(0x0112)
            return hashlib.sha256(repr(form).encode() + image.tobytes()).hexdigest()
        with self.open() as file:
            try:
                return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            except OSError as error:
                raise PhotoError(self.id, str(error.strerror).lower()) from error


PhotoLike = str | os.PathLike[str] | bytes | Image.Image | Photo
