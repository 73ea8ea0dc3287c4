"""What slow work is going on, for the page to show."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from phototale.progress import Progress
from phototale.runtime.downloads import hub

WORKING = {"stage": "Working", "done": 0, "total": 0}


class Activity:
    def __init__(self) -> None:
        self._work: dict[object, dict[str, Any]] = {}

    @property
    def status(self) -> dict[str, Any] | None:
        """That of the newest work which has something to count."""
        work = list(self._work.copy().values())
        return next((each for each in work[::-1] if each["total"]), work[-1] if work else None)

    @contextmanager
    def working(self, alone: bool = False) -> Iterator[Progress]:
        """When one sentence is written `alone`, the count of the story's sentences is no guide."""

        def progress(stage: str, done: int, total: int) -> None:
            total = 0 if alone and stage == "Writing" else total
            self._work[progress] = {"stage": stage, "done": done, "total": total}

        def downloading(file: str, done: int, total: int) -> None:
            if done < total:
                progress("Downloading", done // 10**6, max(1, total // 10**6))
            else:
                progress("Preparing the model", 0, 0)

        self._work[progress] = WORKING
        watching = hub.watcher.set(downloading)
        try:
            yield progress
        finally:
            hub.watcher.reset(watching)
            del self._work[progress]
