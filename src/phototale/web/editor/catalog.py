"""The list of the user's stories, and which of them belongs to a folder."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from phototale.errors import AlbumError, DataError
from phototale.render.pictures import Finder
from phototale.story import Moment, Story
from phototale.web.editor.database import EditorDatabase
from phototale.web.editor.draft import new_id
from phototale.web.editor.history import History
from phototale.web.editor.identity import Identity
from phototale.web.editor.owned_files import OwnedFiles
from phototale.web.editor.store import path_digest

_SAMPLE = 8  # photos by which a folder is known


@dataclass(frozen=True)
class Listing:
    id: str
    path: Path
    folder: Path | None
    """The album that it was last opened on."""
    deleted: bool
    """True too when its file has gone, so that its history can still be erased."""
    ours: bool
    """True when the editor chose where its file is. Any other file is the user's."""


class Catalog:
    def __init__(self) -> None:
        self.database = database = EditorDatabase()
        self.identity = Identity(database)
        self._stories = database.home / "stories"

    def entries(self) -> list[Listing]:
        """With any story in the user's data folder that was not yet listed."""
        for path in set(self._stories.glob("*/story.json")) - {e.path for e in self._listed()}:
            self.entry_at(path)
        self._adopt_uploads()
        return self._listed()

    def entry(self, key: str) -> Listing | None:
        return next(iter(self._listed("WHERE id = ?", key)), None)

    def entry_at(self, path: Path, folder: Path | None = None) -> Listing:
        file = os.fsencode(path.resolve())
        self.database.run("INSERT OR IGNORE INTO stories (id, path) VALUES (?, ?)", new_id(), file)
        if folder:
            album = os.fsencode(folder.resolve())
            self.database.run("UPDATE stories SET folder = ? WHERE path = ?", album, file)
        self._adopt_uploads()
        return self._listed("WHERE path = ?", file)[0]

    def story(self, entry: Listing) -> Story:
        """As its file has it, or its history if the file is damaged or gone."""
        try:
            return Story.load(entry.path)
        except DataError:
            with self.database.transaction() as db:
                if not (draft := History(db, entry.id).draft(entry.path)):
                    raise
            return draft.as_story()

    def photos(self, entry: Listing) -> dict[Path, Moment]:
        story = self.story(entry)
        return {Path(m.file): m for m in (*story.moments, *story.aside) if m.file}

    def mark(self, key: str, deleted: bool) -> None:
        self.database.run("UPDATE stories SET deleted = ? WHERE id = ?", deleted, key)

    def new_path(self, name: str = "story") -> Path:
        return self._stories / f"{name}-{new_id()[:10]}" / "story.json"

    def path_for(self, folder: Path) -> Path:
        """A folder's story is known by the photos in it. It is kept apart, never in the album."""
        folder = folder.resolve()
        usual = self._stories / f"{folder.name}-{path_digest(folder)}" / "story.json"
        live = [entry for entry in self.entries() if entry.ours and not entry.deleted]
        here = [e for e in live if e.folder == folder or (e.folder is None and e.path == usual)]
        for entries, fits in ((here, self._still_in), (live, self._moved_to)):
            for entry in entries:
                with suppress(DataError):
                    photos = self.photos(entry).items()
                    own = {f: m for f, m in photos if not f.is_relative_to(self._stories)}
                    if fits(entry, own, folder):
                        return entry.path
        return self.new_path(folder.name) if usual.parent.exists() else usual

    def _still_in(self, _: Listing, photos: dict[Path, Moment], folder: Path) -> bool:
        """Whether any of them is there, under its old name or a new one."""
        there = ((f, m) for f, m in photos.items() if f.is_relative_to(folder))
        if not photos or any(self.identity.holds(str(f), m.sha256) for f, m in there):
            return True
        with suppress(AlbumError):
            finder = Finder(folder)
            for moment in list(photos.values())[:_SAMPLE]:
                with suppress(AlbumError):
                    if Path(finder.photo(moment).id).is_relative_to(folder):
                        return True
        return False

    def _moved_to(self, entry: Listing, photos: dict[Path, Moment], folder: Path) -> bool:
        """Whether most of them have left the story's folder, and are in this one."""
        if not (old := entry.folder):
            return False
        sample, moved, holds = list(photos.items())[:_SAMPLE], 0, self.identity.holds
        for file, moment in sample:
            root = next((each for each in (old, folder) if file.is_relative_to(each)), file.parent)
            was, now = (str(each / file.relative_to(root)) for each in (old, folder))
            moved += holds(now, moment.sha256) and not holds(was, moment.sha256)
        return 2 * moved > len(sample)

    def _adopt_uploads(self) -> None:
        """Once for each story, since it may have come with uploads, or share another's."""
        for entry in self._listed("WHERE NOT adopted"):
            with suppress(DataError):
                photos = self.photos(entry) if entry.path.is_file() else {}
                OwnedFiles(self.database, entry.id, entry.path).adopt(photos)
            self.database.run("UPDATE stories SET adopted = 1 WHERE id = ?", entry.id)

    def _listed(self, where: str = "", *values: object) -> list[Listing]:
        rows = self.database.run(f"SELECT id, path, folder, deleted FROM stories {where}", *values)
        entries = []
        for key, name, album, deleted in rows:
            path, folder = Path(os.fsdecode(name)), album and Path(os.fsdecode(album))
            deleted, ours = bool(deleted) or not path.is_file(), self._stories in path.parents
            entries.append(Listing(key, path, folder, deleted, ours))
        return entries
