"""What commands say on standard error: progress, warnings and errors."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from phototale.progress import Progress


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"warning: {message}")


class Saying(logging.Handler):
    """Looks standard error up each time, so that a line goes above a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        (warn if record.levelno >= logging.WARNING else say)(record.getMessage())


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar a stage with the time left on a terminal; elsewhere a line now and then."""
    if not sys.stderr.isatty():
        yield _Lines()
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, TaskID
    from rich.progress import Progress as Bars

    columns = (*Bars.get_default_columns(), MofNCompleteColumn())
    bars = Bars(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            bars.start()
            tasks[stage] = bars.add_task(stage, total=total, completed=done)
        bars.update(tasks[stage], completed=done, total=total, visible=done < total)

    try:
        yield show
    finally:
        bars.stop()


class _Lines:
    def __init__(self) -> None:
        self._began: dict[str, tuple[float, int]] = {}
        self._spoke = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage not in self._began:
            self._began[stage] = now, done
            self._spoke = now
            say(f"{stage}: {done}/{total}")
        began, first = self._began[stage]
        if now - self._spoke > 30 and done > first:
            self._spoke = now
            left = (now - began) / (done - first) * (total - done)
            say(f"{stage}: {done}/{total}, {left / 60:.0f} min left")
