"""The stories that one server may open."""

import threading
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from phototale.errors import AlbumError, Conflict, Missing, OptionError
from phototale.narrators.folders import ModelLike
from phototale.telling.evidence import dated
from phototale.web.editor import choosing, intake
from phototale.web.editor.catalog import Catalog, Listing
from phototale.web.editor.editor import Editor
from phototale.web.editor.erasing import erase
from phototale.web.editor.models import Models
from phototale.web.editor.store import DraftStore

_NOT_HERE = "The phototale at this address does not have that story."


class Library:
    """It opens a story only when that is asked for, so several servers can run side by side."""

    def __init__(
        self,
        source: Path | None = None,
        save: Path | None = None,
        moved: Path | None = None,
        model: ModelLike = None,
        recursive: bool = False,
        threads: int | None = None,
        shared: bool = False,
    ) -> None:
        for given in (source, moved):
            if given is not None and not given.exists():
                raise AlbumError(f"{given}: no such file or folder")
        folder = source if source and source.is_dir() else None
        if save and source and not folder:
            raise OptionError(f"{source}: a story file is saved in place, so it takes no --save")
        if (path := save or (None if folder else source)) and path.suffix.lower() != ".json":
            raise OptionError(f"{path}: a story file's name must end in .json")
        self.models, self.catalog = Models(model, threads), Catalog()
        self._moved, self._lock = moved, threading.RLock()
        self.shared, self.alone = shared, shared and bool(source or save)
        """Whoever is given the link to one story does not get the others."""
        self.editors: dict[str, Editor] = {}
        self.given: Editor | None = None
        """The story of the command line."""
        if path := path or (folder and self.catalog.path_for(folder)):
            entry = self.catalog.entry_at(path, folder)
            try:
                self.given = self._open(entry, folder, recursive)
            except Conflict as error:
                raise Conflict(f"{source or save}: {error}") from error
            self.catalog.mark(entry.id, deleted=False)

    def entries(self) -> list[Listing]:
        return [e for e in self.catalog.entries() if not self.alone or e.id in self.editors]

    def entry(self, key: str) -> Listing:
        entry = self.catalog.entry(key)
        if entry is None or (self.alone and key not in self.editors):
            raise Missing(_NOT_HERE)
        return entry

    def editor(self, key: str) -> Editor:
        with self._lock:
            if key not in self.editors and not self.entry(key).path.is_file():
                raise Missing(_NOT_HERE)
            return self.editors.get(key) or self._open(self.entry(key))

    def new(self) -> Editor:
        """It has no file, and so is not listed, until something is put in it."""
        return self._open(self.catalog.entry_at(self._new_path()))

    def split(self, editor: Editor, chosen: Collection[int]) -> None:
        """A story for each of these events, told when it is first opened. With none, the photos
        make one story after all."""
        draft = editor.store.draft
        if draft.told or not set(chosen) <= set(range(len(draft.memory.events))):
            raise Conflict("Those events are no longer on offer.")
        if not chosen:
            with editor.activity.working() as progress:
                choosing.begin(editor, progress)
            return
        gone: set[str] = set()
        for _, keys in (draft.memory.events[number] for number in set(chosen)):
            shots = editor.photos.shots({key: draft.aside[key] for key in keys})
            aside = tuple(dated(draft.aside[key], shot) for key, shot in shots.items())
            story = replace(draft.story, aside=aside, skipped=(), notices=(), title=None)
            story.save(path := self._new_path())
            self.catalog.entry_at(path)
            gone.update(shots)
        left = tuple(event for n, event in enumerate(draft.memory.events) if n not in chosen)
        editor.store.amend(lambda draft: draft.remembering(events=left))
        if not (entry := self.entry(editor.store.id)).folder and entry.ours:
            # Uploads move to their event's story, so that erasing that story erases them.
            rest = {key: moment for key, moment in draft.aside.items() if key not in gone}
            editor.store.amend(lambda d: replace(d, aside=rest).with_story(title="Other photos"))
            editor.store.owned.release([Path(draft.aside[key].photo or "") for key in gone])
            if not rest:
                self.erase(entry.id)

    def look_in(self, editor: Editor, folder: Path, add: bool) -> None:
        """Find the story's lost photos there, and with `add` set the folder's others aside."""
        if self.shared:
            raise OptionError("A shared phototale opens no folder from the page.")
        if not folder.is_absolute() or not folder.is_dir():
            raise OptionError(f"{folder}: no such folder. Give its whole path.")
        with editor.activity.working() as progress:
            if add:
                intake.take(editor, folder, False, progress)
                return
            lost = set(editor.photos.lost)
            editor.photos.search([folder, *editor.photos.folders])
            if lost.isdisjoint(editor.photos.find(editor.store.draft.everything)):
                raise OptionError(f"None of the missing photos is in {folder}.")

    def erase(self, key: str) -> None:
        with self._lock:
            entry = self.entry(key)
            if self.alone:
                raise OptionError("This phototale serves one story only, and cannot erase it.")
            if editor := self.editors.pop(key, None):
                editor.store.close()
            erase(self.catalog, entry)

    def _new_path(self) -> Path:
        if self.alone:
            raise OptionError("This phototale serves one story only.")
        return self.catalog.new_path()

    def _open(self, entry: Listing, folder: Path | None = None, recursive: bool = False) -> Editor:
        store = DraftStore(self.catalog.database, entry.id, entry.path, self.models.default)
        editor = self.editors[entry.id] = Editor(store, self.catalog.identity, self.models)
        editor.photos.search([self._moved, entry.folder])
        threading.Thread(
            target=intake.open_story, args=(editor, folder, recursive), daemon=True
        ).start()
        return editor
