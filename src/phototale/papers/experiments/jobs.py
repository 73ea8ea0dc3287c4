"""Training runs and telling their test stories, several at once and up to a deadline."""

import logging
import os
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from phototale.papers.beam_search.settings import Search
from phototale.papers.scoring.predictions import write_predictions
from phototale.papers.training.loop import Diverged, train
from phototale.papers.training.predict import Request, predict
from phototale.papers.training.recipe import Recipe
from phototale.papers.training.run import Run
from phototale.papers.training.setup import Inputs
from phototale.progress import Progress, silent

Test = tuple[str, int]
"""A search, and the number of photos hidden. The search is `same` (the papers' plain one), `rule`
(that, against repetition) or `own`."""

_RULE = {"repeated_word": 3.0}


def search_of(run: Run, name: str) -> Search:
    presets = run.description.presets
    own = presets.get("own", presets["benchmark"])
    return {"same": Search(), "rule": Search().changed(_RULE), "own": own}[name]


def stories_file(run: Run, name: str, hidden: int) -> Path:
    """Searches that are alike share a file."""
    benchmark = run.description.preset("benchmark")
    alike = {Search(): "same", benchmark.changed(_RULE): "fresh", benchmark: "plain"}
    return run.folder / f"test-{alike.get(search_of(run, name), name)}-hide{hidden}.jsonl"


class _Late(Exception):
    pass


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    inputs: Inputs
    folder: Path
    request: Request
    tests: Sequence[Test]
    """A trial of a rate has none, and may diverge."""

    def do(self, deadline: float, progress: Progress = silent) -> None:
        def watched(_stage: str, done: int, total: int) -> None:
            if time.time() >= deadline:
                raise _Late
            progress(self.folder.name, done, total)

        with suppress(_Late, *[Diverged] * (not self.tests)):
            if time.time() >= deadline:
                return
            logging.getLogger("phototale").info(f"{self.folder}")
            run = train(self.recipe, self.inputs, self.folder, watched)
            for name, hidden in self.tests:
                if not (path := stories_file(run, name, hidden)).exists():
                    search = tuple(asdict(search_of(run, name)).items())
                    request = replace(self.request, changes=search, hidden=hidden)
                    told = predict(str(self.folder), request, watched)[0]
                    write_predictions(path, told, "jsonl", self.folder.name)

    def result(self) -> Run | None:
        """The run, once it is trained and all its stories are told."""
        if not (self.folder / "model.json").exists():
            return None
        run = Run.open(self.folder)
        told = [stories_file(run, *test).exists() for test in self.tests]
        return run if (all(told) if told else run.finished) else None


def do_all(jobs: Sequence[Job], at_once: int, deadline: float, progress: Progress) -> None:
    """They begin in their order. One that fails does not stop the others that are side by side."""
    if at_once == 1 or time.time() >= deadline:
        for job in jobs:
            job.do(deadline, progress)
        return
    threads = os.environ.get("OMP_NUM_THREADS") or str(max(1, (os.cpu_count() or 1) // at_once))
    # CUDA does not survive a fork. A process for each run, since only its end frees all its memory.
    pool = ProcessPoolExecutor(at_once, get_context("spawn"), max_tasks_per_child=1)
    with patch.dict(os.environ, OMP_NUM_THREADS=threads), ExitStack() as closing:
        closing.callback(pool.shutdown, cancel_futures=True)
        futures = [pool.submit(job.do, deadline) for job in jobs]
        for done, _ in enumerate(as_completed(futures), 1):
            progress("Runs", done, len(jobs))
    for future in futures:
        future.result()
