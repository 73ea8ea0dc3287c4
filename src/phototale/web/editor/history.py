"""A story's states in a row, and which of them it is in. Each is a copy of the story file."""

import json
import sqlite3
import zlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from phototale.story import story_of
from phototale.web.editor.draft import Draft, Memory


@dataclass(frozen=True)
class UndoStep:
    label: str
    """What the Undo button calls it."""
    topic: str = ""
    continues: bool = False
    """It only adds to what the last step did, and joins that step if the topic is the same."""


State = tuple[str, bytes, str]
"""A row's `ids`, `file` and `memory`."""


def state_of(draft: Draft, file: bytes) -> State:
    ids = json.dumps([*draft.told, *draft.aside])
    return ids, zlib.compress(file, 1), json.dumps(draft.memory, default=vars)


class History:
    """For use within one transaction."""

    def __init__(self, db: sqlite3.Connection, story: str) -> None:
        self._db, self._story = db, story
        self._place = db.execute("SELECT place FROM stories WHERE id = ?", [story]).fetchone()[0]

    def draft(self, path: Path, offset: int = 0) -> Draft | None:
        if not (row := self._row("ids, file, memory", offset)):
            return None
        story = story_of(json.loads(zlib.decompress(row[1])), path)
        return Draft.keyed(story, json.loads(row[0]), msgspec.convert(json.loads(row[2]), Memory))

    def labels(self) -> tuple[str | None, str | None]:
        """Of the step to undo, and of the step to redo."""
        back, ahead = self._row("label", 0), self._row("label", 1)
        return back[0] if back and self._place else None, ahead[0] if ahead else None

    def record(self, step: UndoStep | int, state: State) -> None:
        """As a new step. A number moves so many places, and replaces the state there."""
        if isinstance(step, int):
            self._place += step
            step = UndoStep(*self._row("label, topic", 0) or [""])
        else:
            query = "SELECT max(place) FROM states WHERE story = ?"
            last = self._db.execute(query, [self._story]).fetchone()[0]
            if last > self._place and (present := self._row("ids, file, memory", 0)):
                # What was undone is not thrown away: going back becomes a step of its own.
                self._place = last + 1
                self._put(UndoStep("Go back"), present)
            self._place += not (step.continues and self._row("topic", 0) == (step.topic,))
        self._put(step, state)
        self._db.execute("UPDATE stories SET place = ? WHERE id = ?", [self._place, self._story])

    def _row(self, columns: str, offset: int) -> tuple | None:
        query = f"SELECT {columns} FROM states WHERE story = ? AND place = ?"
        return self._db.execute(query, [self._story, self._place + offset]).fetchone()

    def _put(self, step: UndoStep, state: State) -> None:
        row = self._story, self._place, step.label, step.topic, *state
        self._db.execute("INSERT OR REPLACE INTO states VALUES (?, ?, ?, ?, ?, ?, ?)", row)
