"""Files from the Hugging Face hub.

Each arrives in a scratch folder, where it is checked. Those that are to stay then move to the
layout of the hub's own cache, with a manifest that says they are ours.
"""

import hashlib
import logging
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path

from phototale.errors import DownloadError, PhototaleError
from phototale.files import write_file
from phototale.progress import Progress, silent
from phototale.runtime.cache import SCRATCH, cache_folder
from phototale.runtime.manifest import Manifest

watcher: ContextVar[Progress] = ContextVar("watcher", default=silent)
"""Told a file's name, its bytes so far and its size, where no terminal shows the bar."""
_log = logging.getLogger("phototale")
_PAUSES = (1, 2, 4, 8, 8)  # seconds, as the hub's client waits


def snapshots(name: str, revision: str) -> list[Path]:
    """The folders that hold some of a model: in our cache, and in the user's own hub cache."""
    from huggingface_hub import constants, try_to_load_from_cache

    caches = cache_folder("downloads"), constants.HF_HUB_CACHE
    found = (try_to_load_from_cache(name, "config.json", each, revision) for each in caches)
    return [Path(file).parent for file in found if isinstance(file, str)]


def missing(folder: Path, files: Sequence[str]) -> list[str]:
    """A file that we fetched, and that has since been damaged, is removed."""
    for file in Manifest(folder).damaged():
        if (folder / file).exists():
            _log.warning(f"{folder / file} is damaged, and has to be downloaded again")
            (folder / file).unlink()
    return [file for file in files if not (folder / file).is_file()]


def commit_of(name: str, revision: str) -> str:
    return _metadata(name, revision, "config.json")[0]


def scratch(name: str, commit: str) -> Path:
    return _repository(name) / f"{commit}{SCRATCH}"


def snapshot(name: str, commit: str) -> Path:
    return _repository(name) / "snapshots" / commit


def lock(name: str) -> AbstractContextManager[object]:
    from filelock import FileLock

    return FileLock(_repository(name) / "phototale.lock")


def fetch(name: str, commit: str, files: Sequence[str]) -> Path:
    """The scratch folder, with `files` in it. The caller holds the lock."""
    folder = scratch(name, commit)
    for file in missing(folder, files):
        shutil.rmtree(folder / ".cache", ignore_errors=True)  # half a file, if a run was killed
        _download(name, commit, file, folder)
        Manifest(folder).add([file])
    return folder


def keep(name: str, revision: str, commit: str, files: Sequence[str]) -> Path:
    """The folder in the cache, with `files` in it."""
    folder = snapshot(name, commit)
    with lock(name):
        for file in missing(folder, files):
            folder.mkdir(parents=True, exist_ok=True)
            (fetch(name, commit, [file]) / file).replace(folder / file)
            Manifest(folder).add([file])
        shutil.rmtree(scratch(name, commit), ignore_errors=True)
    if revision != commit:
        write_file(_repository(name) / "refs" / revision, commit)
    return folder


@contextmanager
def explained(title: str) -> Iterator[None]:
    """Turns whatever stops a download into one line with its cause."""
    try:
        yield
    except (PhototaleError, MemoryError):
        raise
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise DownloadError(f"{title} was not downloaded: {_cause(error)}") from error


def _repository(name: str) -> Path:
    return cache_folder("downloads") / "--".join(["models", *name.split("/")])


def _metadata(name: str, revision: str, file: str) -> tuple[str, str]:
    """The commit, and the file's tag, which for a large file is its SHA-256."""
    import huggingface_hub as hub

    url = hub.hf_hub_url(name, file, revision=revision)
    about = hub.get_hf_file_metadata(url, retry_on_errors=True)
    return about.commit_hash or revision, about.etag or ""


def _download(name: str, commit: str, file: str, folder: Path) -> None:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import tqdm

    report = watcher.get()  # here, since the client may count on a thread of its own

    class Bar(tqdm):
        arrived = 0  # a bar that is not shown does not count

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            self.arrived += int(n or 0)
            report(file, self.arrived, self.total or 0)

    tag = _metadata(name, commit, file)[1]
    # The client retries a busy hub, but not a busy server that it was sent on to for the bytes.
    for pause in (*_PAUSES, None):
        try:
            hub.hf_hub_download(name, file, revision=commit, local_dir=folder, tqdm_class=Bar)
            break
        except HfHubHTTPError as error:
            if pause is None or error.response.status_code < 500:
                raise
            time.sleep(pause)
    if re.fullmatch("[0-9a-f]{64}", tag):
        with (folder / file).open("rb") as content:
            intact = hashlib.file_digest(content, "sha256").hexdigest() == tag
        if not intact:
            (folder / file).unlink()
            raise DownloadError(f"{file} of {name} arrived damaged; try again")


def _cause(error: BaseException) -> str:
    import httpx2
    from huggingface_hub import constants, errors

    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    host = constants.ENDPOINT.partition("://")[2].rpartition("@")[2]
    match error:
        case errors.HFValidationError():
            return "that is neither a folder nor a model's name"
        case _ if constants.HF_HUB_OFFLINE:
            return "HF_HUB_OFFLINE forbids it, and the first run needs it"
        case ImportError() if "socks" in str(error).lower():
            return "your proxy is a SOCKS proxy, which needs `pip install socksio`"
        case errors.HfHubHTTPError():
            return f"{host} answered {error.response.status_code}"
        case httpx2.ReadError() | httpx2.RemoteProtocolError():
            return f"the connection to {host} kept breaking; try again"
        case httpx2.TransportError():
            return f"{host} cannot be reached, and the first run needs it"
        # The HTTP library wraps the system's network errors, so a bare one comes from a file.
        case OSError() if error.strerror:
            return f"{error.strerror} in {cache_folder()}"
    return " ".join(str(error).split())
