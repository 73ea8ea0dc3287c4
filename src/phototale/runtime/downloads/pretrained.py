"""Pretrained weights, from their makers' repositories or from the user's own folder."""

import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from phototale.errors import ModelError
from phototale.runtime.cache import cache_folder, repair_hint
from phototale.runtime.downloads import hub
from phototale.runtime.resources import require_resources
from phototale.runtime.weights import INDEX, Weights, read_tensor

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_log = logging.getLogger("phototale")
_FOR_TRANSFORMERS = re.compile(r"[^/\\]+\.(json|txt|model)|model[^/\\]*\.safetensors")


@dataclass(frozen=True)
class Pretrained:
    name: str
    """A Hugging Face repository, or a folder."""
    revision: str = "main"
    megabytes: int | None = None
    files: tuple[str, ...] = ("config.json", "tokenizer.json", "model.safetensors")

    def folder(self) -> Path:
        """The folder that holds `files`. The network is used only when one is missing."""
        if own := self._own():
            for file in self.files:
                if not (own / file).is_file():
                    raise ModelError(f"{own / file}: no such file, and {self.name} needs it")
            return own

        with hub.explained(self._title):
            for folder in hub.snapshots(self.name, self.revision):
                if not hub.missing(folder, self.files):
                    return folder
            return hub.keep(self.name, self.revision, self._begin(), self.files)

    @contextmanager
    def temporary(self) -> Iterator[Callable[[], "Pretrained"]]:
        """For building graphs: a function that gives the model. Whatever that has to download is
        deleted once the block has succeeded, and nothing else is."""
        if self._own() or not self.missing_megabytes():
            yield lambda: self
            return
        fetched: list[Pretrained] = []

        def model() -> Pretrained:
            if not fetched:
                with hub.explained(self._title):
                    folder = hub.fetch(self.name, self._begin(), self.files)
                fetched.append(replace(self, name=str(folder)))
            return fetched[0]

        with ExitStack() as stack:
            with hub.explained(self._title):
                stack.enter_context(hub.lock(self.name))
            yield model
            for each in fetched:
                shutil.rmtree(each.name, ignore_errors=True)

    def missing_megabytes(self) -> int:
        """How much is still to download: 0 only when all is on this machine. Uses no network."""
        own, here = self._own(), 0
        with hub.explained(self._title):
            scratch = hub.scratch(self.name, self.revision)
            for folder in [own] if own else [*hub.snapshots(self.name, self.revision), scratch]:
                missing = hub.missing(folder, self.files)
                if not missing and folder != scratch:
                    return 0
                sizes = ((folder / f).stat().st_size for f in self.files if f not in missing)
                here = max(here, sum(sizes))
        return max(1, round((self.megabytes or 0) - here / 1e6))

    def whole(self) -> Path:
        """The folder with all that transformers may want, whatever the model's files are called."""
        if own := self._own():
            return own

        from huggingface_hub import list_repo_files

        with hub.explained(self._title):
            known = hub.snapshots(self.name, self.revision)
            try:
                listed = list_repo_files(self.name, revision=self.revision)
            except Exception:  # with no network, what is on this machine has to do
                if usable := [folder for folder in known if any(folder.glob("*.safetensors"))]:
                    return usable[0]
                hub.commit_of(self.name, self.revision)  # waits for a busy hub
                listed = list_repo_files(self.name, revision=self.revision)
        return replace(self, files=tuple(filter(_FOR_TRANSFORMERS.fullmatch, listed))).folder()

    def weights(self) -> Weights:
        """A reader of single tensors, from one file or from the shards that an index lists."""
        return partial(read_tensor, self.name, self.folder(), INDEX in self.files)

    @property
    def _title(self) -> str:
        return f"{self.name} ({self.megabytes} MB)" if self.megabytes else self.name

    def _own(self) -> Path | None:
        if Path(self.name).is_dir():
            return Path(self.name)
        own = os.environ.get("PHOTOTALE_WEIGHTS")
        return Path(own).expanduser() / self.name.rpartition("/")[2] if own else None

    def _begin(self) -> str:
        """The commit. Says that a download begins, if the hub answers and the disk has space."""
        commit = hub.commit_of(self.name, self.revision)
        require_resources(self.missing_megabytes(), 0, f"Downloading {self.name}")
        _log.info(f"Downloading {self._title} to {cache_folder('downloads')}.")
        return commit


def read_tokenizer(path: Path) -> "Tokenizer":
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_buffer(path.read_bytes())
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}{repair_hint(path)}") from error
    except ValueError as error:
        raise ModelError(f"{path}: damaged, or not a tokenizer{repair_hint(path)}") from error
