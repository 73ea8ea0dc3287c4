"""An observant model's folder, and the graphs that it runs on."""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from phototale.errors import DataError, ModelError
from phototale.files import check_format, read_json, write_file, write_json
from phototale.observant.captioner import OPENINGS, build_caption_decoder, build_caption_tower
from phototale.observant.describer import ASKED, build_vision_tower
from phototale.runtime.content_cache import ContentCache
from phototale.runtime.downloads.pretrained import Pretrained
from phototale.runtime.llama import build_llama
from phototale.runtime.llama_graph import MATRICES
from phototale.runtime.resources import require_resources
from phototale.runtime.sessions import Runtime
from phototale.vision.siglip import SIGLIP

_log = logging.getLogger("phototale")

FORMAT = 1
_GRAPHS = 2  # raise it when a graph changes
_ADAPTERS = "adapters.safetensors"


@dataclass(frozen=True)
class Model:
    name: str
    describer: Pretrained
    writer: Pretrained
    adapted: tuple[int, ...]
    """The writer's layers that have adapters."""
    captioner: Pretrained | None = None
    """A second opinion on each photo."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / "model.json"
        try:
            saved = read_json(path)
            check_format(path, saved.get("format"), FORMAT)
            describer, writer = (_pretrained(saved[part]) for part in ("describer", "writer"))
            captioner = _pretrained(saved["captioner"]) if saved.get("captioner") else None
            return cls(str(saved["name"]), describer, writer, tuple(saved["adapted"]), captioner)
        except DataError as error:
            raise ModelError(str(error)) from error
        except (KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{path}: not an observant model (at {error})") from error

    def save(self, folder: Path, adapters: dict[str, np.ndarray]) -> None:
        write_file(folder / _ADAPTERS, save({k: v.astype(np.float16) for k, v in adapters.items()}))
        described = {"format": FORMAT, "narrator": "observant", **asdict(self)}
        write_json(folder / "model.json", described)


def load_adapters(folder: Path) -> dict[str, np.ndarray]:
    try:
        adapters = load_file(folder / _ADAPTERS)
    except (SafetensorError, OSError) as error:
        raise ModelError(f"{folder / _ADAPTERS}: damaged or missing") from error
    names = product(Model.load(folder).adapted, MATRICES, ("down", "up"))
    if set(adapters) != {f"{layer}.{matrix}.{half}" for layer, matrix, half in names}:
        raise ModelError(f"{folder / _ADAPTERS}: not the adapters of the model.json beside it")
    return adapters


def _pretrained(saved: dict[str, Any]) -> Pretrained:
    return Pretrained(**{**saved, "files": tuple(saved["files"])})


def _key(base: Pretrained) -> str:
    return f"{base.name} {base.revision} {_GRAPHS}"


class Graphs:
    """The describer and the captioner are two graphs each, a vision tower and a language model.
    The writer is one."""

    DESCRIBER = ("eyes", "describer")  # the names under which users' caches hold them
    CAPTIONER = ("caption-tower", "caption-decoder")

    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._runtime = runtime
        self._parts: dict[str, tuple[Pretrained, str, Any]] = {}
        builds = build_vision_tower, build_llama, build_caption_tower, build_caption_decoder
        bases = model.describer, model.describer, model.captioner, model.captioner
        for part, base, build in zip(self.DESCRIBER + self.CAPTIONER, bases, builds, strict=True):
            if base:
                self._parts[part] = base, _key(base), build
        self.looking = tuple(self._parts)
        build_writer = partial(build_llama, adapted=model.adapted)
        self._parts["writer"] = model.writer, f"{_key(model.writer)} {model.adapted}", build_writer
        self.all = tuple(self._parts)
        second = f" {_key(model.captioner)} {OPENINGS}" if model.captioner else ""
        identity = f"{_key(model.describer)} {runtime.levels} {ASKED}{second}"
        self.descriptions = ContentCache("descriptions", identity)

    def path(self, part: str) -> Path:
        """Downloads and builds it, unless that is done."""
        base, key, _ = self._parts[part]
        if not self._runtime.has(part, key):
            # The published weights are not kept, so every graph that needs them is built now.
            with base.temporary() as source:
                for each in (each for each in self.all if self._parts[each][0] == base):
                    self._prepared(each, source)
        return self._prepared(part, lambda: base)

    def _prepared(self, part: str, source: Callable[[], Pretrained]) -> Path:
        _, key, build = self._parts[part]
        forget = self.descriptions.forget if part in self.looking else lambda: None
        return self._runtime.prepared(part, key, lambda g: build(g, base=source()), forget=forget)

    def lacking(self, parts: tuple[str, ...]) -> list[Pretrained]:
        """The published models from which some of these are still to be built."""
        unbuilt = (part for part in parts if not self._runtime.has(part, self._parts[part][1]))
        return list(dict.fromkeys(self._parts[part][0] for part in unbuilt))

    def prepare(self, parts: tuple[str, ...], name: str) -> None:
        """Say what a first run will cost, and refuse it before it starts if there is no room."""
        lacking = self.lacking(parts)
        ratio = 0.6 if self._runtime.levels else 2.1  # of a graph's size to its published weights'
        downloads = [base.missing_megabytes() for base in lacking]
        encoder = SIGLIP.missing_megabytes() if any(downloads) else 0
        graphs = [ratio * (base.megabytes or 0) for base in lacking]
        download, kept = encoder + sum(downloads), encoder + sum(graphs)
        # The last is built first, and each download is deleted before the next begins.
        disk = max([kept, *(size + sum(graphs[n:]) for n, size in enumerate(downloads))])
        if self._runtime.keep_downloads:
            disk = kept = kept + sum(downloads)
        largest = max(self._parts[part][0].megabytes or 0 for part in parts)
        memory = 0.57 if self._runtime.levels else 2.1  # of the peak to the largest's weights
        require_resources(disk, memory * largest, name)
        if lacking:
            first = f"downloads {download / 1000:.1f} GB and " if download else ""
            _log.info(
                f"The first run of {name} {first}prepares its weights, which needs "
                f"{disk / 1000:.1f} GB of disk and keeps at most {kept / 1000:.1f} GB. "
                "--model fluent is the light choice."
            )
        for part in reversed(parts):  # the largest download first, while the disk is emptiest
            if self._runtime.keep_downloads:
                self._parts[part][0].folder()
            self.path(part)
