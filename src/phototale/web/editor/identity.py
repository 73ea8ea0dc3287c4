"""Knowing a photo again after other programs have moved it or rewritten its metadata."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from phototale.album import archives
from phototale.album.decoding import decode
from phototale.album.photo import Photo
from phototale.errors import OutputError, PhotoError
from phototale.web.editor.database import EditorDatabase

_SIDE = 128  # of the reduced picture that stands for a photo's pixels


class Identity:
    def __init__(self, database: EditorDatabase) -> None:
        self._database = database
        self._hashes: dict[tuple[object, ...], str] = {}

    def sha256(self, file: str) -> str:
        try:
            zipped = archives.inside(Path(file))
            status = (zipped[0].path if zipped else Path(file)).stat()
        except OSError as error:
            raise PhotoError(file, "is not there") from error
        stamp = file, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if stamp not in self._hashes:
            self._hashes[stamp] = Photo(file, file).sha256()
        return self._hashes[stamp]

    def holds(self, file: str, sha256: str | None) -> bool:
        """Whether the file has the photo with that hash, or the same pixels as that had."""
        with suppress(PhotoError):
            if sha256 in (self.sha256(file), None):
                return True
            known = self._database.run("SELECT digest FROM pixels WHERE sha256 = ?", sha256)
            if known and known[0][0] == _pixels(file):
                self.record_pixels([(file, self.sha256(file))])
                return True
        return False

    def record_pixels(self, files: Iterable[tuple[str, str]]) -> None:
        """Note each photo's pixels, which a new rating or keyword leaves as they are."""
        with suppress(OutputError), self._database.transaction() as db:
            rows = []
            for file, sha256 in files:
                if not db.execute("SELECT 1 FROM pixels WHERE sha256 = ?", [sha256]).fetchall():
                    with suppress(PhotoError):
                        rows.append((sha256, _pixels(file)))
            db.executemany("INSERT OR IGNORE INTO pixels VALUES (?, ?)", rows)


def _pixels(file: str) -> str:
    image = decode(Photo(file, file), _SIDE)
    return hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()
