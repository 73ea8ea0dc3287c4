"""Deleting a story for good."""

import json
import zlib
from contextlib import suppress

from phototale.errors import DataError
from phototale.files import writing
from phototale.observant.scenes import erase_descriptions
from phototale.runtime import content_cache
from phototale.web.editor.catalog import Catalog, Listing
from phototale.web.editor.owned_files import OwnedFiles
from phototale.web.editor.store import lock_story


def erase(catalog: Catalog, entry: Listing) -> None:
    """Its history goes, with all that was worked out from photos that no other story has.
    So do its file and its uploads, unless the file is the user's."""
    database = catalog.database
    lock = lock_story(database, entry.path)
    try:
        _forget_photos(catalog, entry)
        if entry.ours:
            owned = OwnedFiles(database, entry.id, entry.path)
            with writing(entry.path):
                owned.release(owned.files())
                entry.path.unlink(missing_ok=True)
            for folder in (owned.folder, entry.path.parent):
                with suppress(OSError):
                    folder.rmdir()
        with database.transaction() as db:
            db.execute("DELETE FROM states WHERE story = ?", [entry.id])
            db.execute("DELETE FROM stories WHERE id = ?", [entry.id])
        database.run("VACUUM")  # or its text would stay in the file's free pages
    finally:
        lock.release()


def _forget_photos(catalog: Catalog, entry: Listing) -> None:
    database, hashes, abouts = catalog.database, _hashes(catalog, entry), set[str]()
    for (file,) in database.run("SELECT file FROM states WHERE story = ?", entry.id):
        saved = json.loads(zlib.decompress(file))  # many times quicker than making a Story of each
        hashes.update(m.get("sha256") for m in (*saved["moments"], *saved.get("aside", ())))
        abouts.add(saved.get("options", {}).get("about") or "")
    kept = (_hashes(catalog, other) for other in catalog.entries() if other.id != entry.id)
    gone = set(filter(None, hashes.difference(*kept)))
    content_cache.erase("vectors", gone)
    erase_descriptions(gone, filter(None, hashes - gone), abouts)
    with database.transaction() as db:
        db.executemany("DELETE FROM pixels WHERE sha256 = ?", zip(gone))


def _hashes(catalog: Catalog, entry: Listing) -> set[str | None]:
    with suppress(DataError):
        return {moment.sha256 for moment in catalog.photos(entry).values()}
    return set()
