"""Where a draft is kept. A change is in the story file before it is acknowledged.

The story file is the truth. If another program has changed it, that becomes a step like any other.
"""

import hashlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from phototale.errors import Conflict, DataError, Missing, OptionError, OutputError
from phototale.files import read_json, writing
from phototale.story import Story, story_of
from phototale.web.editor.database import EditorDatabase
from phototale.web.editor.draft import Draft
from phototale.web.editor.history import History, State, UndoStep, state_of
from phototale.web.editor.owned_files import OwnedFiles

Change = Callable[[Draft], Draft]
_OUTSIDE = UndoStep("Change made outside the editor")
OUTDATED = "The story was changed elsewhere, so that was not done. It is now shown as it stands."


@dataclass(frozen=True)
class Version:
    draft: Draft
    revision: int
    """Rises with each change that a reader could see."""
    changed_at: int
    """The revision of the user's last change. Since then, the model has only filled blanks."""
    undo: str | None = None
    redo: str | None = None


class DraftStore:
    def __init__(self, database: EditorDatabase, key: str, path: Path, model: str) -> None:
        self.id, self.path, self._database = key, path, database
        self.owned, self._lock = OwnedFiles(database, key, path), threading.Lock()
        self._unrecorded: list[tuple[UndoStep | int, State]] = []
        self.history_error: str | None = None
        """Why the last changes are in the file and not yet in the history."""
        self._file_lock = lock_story(database, path)
        try:
            self._open(Draft(Story((), model=model)))
        except BaseException:
            self.close()
            raise

    @property
    def draft(self) -> Draft:
        return self.version.draft

    def edit(self, step: UndoStep, change: Change, base: int | None = None) -> None:
        """A change of the user's, made on a page that showed revision `base`."""
        with self._lock:
            self._require(base)
            if (draft := change(self.draft)).differs(self.draft):
                self._commit(draft, step)

    def amend(self, change: Change, visible: bool = True) -> None:
        """A change that nobody would undo, such as a blank that the model has filled."""
        with self._lock:
            self._require(None)
            if (draft := change(self.draft)).differs(self.draft):
                self._commit(draft, visible=visible)

    def undo_or_redo(self, offset: int, base: int | None = None) -> None:
        """Undo with -1, and redo with 1."""
        with self._lock:
            self._require(base)
            self._record(self.version.revision, self.version.changed_at)
            with self._database.transaction() as db:
                draft = History(db, self.id).draft(self.path, offset)
            if draft is None:
                raise OptionError(f"There is nothing to {'undo' if offset < 0 else 'redo'}.")
            self._commit(draft.with_files_of(self.draft), offset)

    def close(self) -> None:
        with self._lock:
            self._file_lock.release()

    def _open(self, empty: Draft) -> None:
        with self._database.transaction() as db:
            history = History(db, self.id)
            query = "SELECT revision, changed_at, digest FROM stories WHERE id = ?"
            revision, changed_at, self._digest = db.execute(query, [self.id]).fetchone()
            last, labels = history.draft(self.path), history.labels()
        self.version = Version(last or empty, revision, changed_at, *labels)
        there = self._file() is not None
        if last is None:
            self._commit(Draft.of(Story.load(self.path), empty) if there else empty, save=False)
        elif self._digest and not there:
            self._commit(empty, _OUTSIDE, save=False)
        self._require(None)

    def _require(self, base: int | None) -> None:
        if not self._file_lock.is_locked:
            raise Missing("That story has been deleted.")
        # A file that has gone is simply written again.
        if (file := self._file()) is not None and _digest(file) != self._digest:
            self._take(file)
        if base is not None and not self.version.changed_at <= base <= self.version.revision:
            raise Conflict(OUTDATED)

    def _take(self, file: bytes) -> None:
        """A file that is no longer JSON is put to one side, and written again from the history."""
        try:
            saved = read_json(self.path)
        except DataError:
            copy = self.path.with_name(f"{self.path.name}.{(_digest(file) or '')[:8]}.damaged")
            self.owned.write(copy, file)
            notice = (
                "The story's file was damaged, and has been restored from its history. "
                f"What was in it is kept as {copy.name}."
            )
            self._commit(self.draft.noticing([notice]))
        else:
            draft = Draft.of(story_of(saved, self.path), like=self.draft)
            self._commit(draft, _OUTSIDE, save=False)

    def _commit(
        self, draft: Draft, step: UndoStep | int = 0, visible: bool = True, save: bool = True
    ) -> None:
        """`step` is as `History.record` takes it. With 0, the change is not the user's."""
        revision = self.version.revision + visible
        changed_at = revision if step else self.version.changed_at
        if save:
            draft.as_story().save(self.path)
        file = self._file()
        self._digest, content = _digest(file), file or draft.as_story().to_json().encode()
        self._unrecorded.append((step, state_of(draft, content)))
        labels = self.version.undo, self.version.redo
        try:
            labels = self._record(revision, changed_at)
        except OutputError as error:  # the change is saved all the same, and is recorded later
            self.history_error = str(error)
        self.version = Version(draft, revision, changed_at, *labels)

    def _record(self, revision: int, changed_at: int) -> tuple[str | None, str | None]:
        with self._database.transaction() as db:
            history = History(db, self.id)
            for step, state in self._unrecorded:
                history.record(step, state)
            query = "UPDATE stories SET revision = ?, changed_at = ?, digest = ? WHERE id = ?"
            db.execute(query, [revision, changed_at, self._digest, self.id])
            labels = history.labels()
        self._unrecorded, self.history_error = [], None
        return labels

    def _file(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise DataError(f"{self.path}: {error.strerror}") from error


def lock_story(database: EditorDatabase, path: Path) -> FileLock:
    """A second server on the same file would write over this one's edits."""
    lock = FileLock(database.home / "locks" / path_digest(path), timeout=0, thread_local=False)
    with writing(database.home):
        try:
            lock.acquire()
        except Timeout as error:
            said = "That story is open in another `phototale serve`. Use that one, or stop it."
            raise Conflict(said) from error
    return lock


def path_digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:10]


def _digest(file: bytes | None) -> str | None:
    return None if file is None else hashlib.sha256(file).hexdigest()
