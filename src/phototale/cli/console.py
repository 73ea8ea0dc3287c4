"""What commands say on standard error: progress, warnings and errors."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from phototale.progress import Progress


def say(message: str) -> None:
    if sys.stderr is None:  # closed, and `print` would take standard output in its place
        return
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:  # nobody is listening, which is no reason to lose the work
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def warn(message: str) -> None:
    say(f"warning: {message}")


class Saying(logging.Handler):
    """Looks standard error up each time, so that a line goes above a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        (warn if record.levelno >= logging.WARNING else say)(record.getMessage())


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar a stage with the time left on a terminal; elsewhere a line now and then."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield _Lines()
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, TaskID
    from rich.progress import Progress as Bars

    def report(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=total, completed=done)
        bars.update(tasks[stage], completed=done, total=total, visible=done < total)
        bars.start()

    tasks: dict[str, TaskID] = {}
    # On the same terminal, what is printed meanwhile must go above the bars.
    shared = bool(sys.stdout and sys.stdout.isatty()) and os.path.sameopenfile(1, 2)
    columns = *Bars.get_default_columns(), MofNCompleteColumn()
    console = Console(stderr=True, soft_wrap=True)
    bars = Bars(*columns, console=console, transient=True, redirect_stdout=shared)
    try:
        yield report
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
        if first < done == total:
            self._began[stage] = began, done
            say(f"{stage}: {done}/{total}")
        elif now - self._spoke > 30 and done > first:
            self._spoke = now
            left = (now - began) / (done - first) * (total - done)
            say(f"{stage}: {done}/{total}, {left / 60:.0f} min left")
