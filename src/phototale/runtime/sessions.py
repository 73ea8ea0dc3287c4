"""ONNX Runtime sessions, and the graphs that are built once and kept."""

import hashlib
import platform
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime

from phototale.errors import ModelError, OptionError
from phototale.runtime import graph_folders
from phototale.runtime.cache import cache_folder, repair_hint
from phototale.runtime.cores import performance_cores
from phototale.runtime.quantising import BLOCKWISE
from phototale.runtime.resources import memory_errors, release_freed_memory

if TYPE_CHECKING:
    from phototale.runtime.graph import Graph

_CPU = "CPUExecutionProvider"


class Session(onnxruntime.InferenceSession):
    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """Inputs and outputs are in the graph's order."""
        names = (each.name for each in self.get_inputs())
        return self.run(None, dict(zip(names, inputs, strict=True)))

    def run(self, *arguments: Any, **named: Any) -> Any:
        try:
            return super().run(*arguments, **named)
        except Exception:
            with memory_errors("running the model"):
                raise


@dataclass(frozen=True)
class Runtime:
    """How networks run."""

    threads: int | None = None
    provider: str = "cpu"
    precision: str = "auto"
    """Of the weights: `float32`, or `int8`, which `auto` means on every provider."""
    verify: bool = False
    """Read each cached graph in full, even if nothing seems to have written to it."""
    keep_downloads: bool = False
    """Keep the published weights, from which another kind of processor can build its graphs."""

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise OptionError(f"threads must be 1 or more, not {self.threads}")
        if self.precision not in ("auto", "int8", "float32"):
            raise OptionError(f"precision is auto, int8 or float32, not {self.precision!r}")
        self._providers()

    @property
    def workers(self) -> int:
        return self.threads or min(performance_cores(), 8)

    @property
    def levels(self) -> int:
        """The largest quantised weight, or 0 for float32."""
        if self.precision == "float32":
            return 0
        return _levels() if self._providers()[0] == _CPU else BLOCKWISE

    def open(
        self, path: Path, threads: int | None = None, weights: dict[str, np.ndarray] | None = None
    ) -> Session:
        """`weights` fill in a graph that was saved without them. It gets float16 as float32."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or self.workers
        options.log_severity_level = 4
        # Several sessions take turns, and one that spins between calls would starve the next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        providers = self._providers()
        try:
            with memory_errors(f"loading {path}"):
                if weights:
                    graph = path.read_bytes()
                    used = {name: a for name, a in weights.items() if name.encode() in graph}
                    wide = [a.astype("f") if a.dtype == np.float16 else a for a in used.values()]
                    values = [onnxruntime.OrtValue.ortvalue_from_numpy(a) for a in wide]
                    options.add_external_initializers(list(used), values)
                # Its fallback prints the provider's error on standard output and takes the CPU.
                session = Session(path, options, providers=providers, enable_fallback=False)
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base
            if providers[0] != _CPU:
                replace(self, provider="cpu").open(path, 1, weights)  # raises if the file is why
                raise self._unusable(" ".join(str(error).split())) from error
            raise ModelError(f"{path}: {_fault(path)}") from error
        if providers[0] not in session.get_providers():
            raise self._unusable("its libraries or its device were not found")
        release_freed_memory()
        return session

    def prepared(
        self,
        name: str,
        key: str,
        build: Callable[["Graph"], None],
        peaks: Callable[[], dict[str, np.ndarray]] = dict,
        forget: Callable[[], None] = lambda: None,
    ) -> Path:
        """The graph that `build` writes, built on first use. `key` says what it depends on.

        A damaged one is built again, after `forget` has dropped whatever was cached from it.
        """

        def fill(folder: Path) -> None:
            from phototale.runtime.graph import Graph

            graph = Graph(folder, peaks() if self.levels else {}, self.levels)
            build(graph)
            graph.save()

        folder = self._folder(name, key)
        graph_folders.provide(folder, fill, forget, self.verify)
        return folder / "graph.onnx"

    def has(self, name: str, key: str) -> bool:
        """Whether `prepared` would find this graph built and undamaged."""
        return graph_folders.intact(self._folder(name, key), self.verify)

    def _folder(self, name: str, key: str) -> Path:
        digest = hashlib.sha256(f"{key} {self.levels}".encode()).hexdigest()[:12]
        return cache_folder("graphs") / f"{name}-{digest}"

    def _unusable(self, why: str) -> ModelError:
        return ModelError(f"the provider {self.provider!r} cannot start ({why}); try 'cpu'")

    def _providers(self) -> list[str]:
        have = {
            name.lower().removesuffix("executionprovider"): name
            for name in onnxruntime.get_available_providers()
        }
        wanted = self.provider.lower().removesuffix("executionprovider")
        if wanted not in have:
            raise OptionError(
                f"this ONNX Runtime has no provider {self.provider!r}; it has {', '.join(have)}"
            )
        return list(dict.fromkeys([have[wanted], _CPU]))


def _fault(path: Path) -> str:
    try:
        path.open("rb").close()
    except PermissionError as error:
        return str(error.strerror)
    except OSError:
        pass
    return f"damaged or missing{repair_hint(path)}"


@cache
def _levels() -> int:
    """Without VNNI, x86 adds pairs of products in 16 bits. 2 x 255 x 64 fits, and 127 does not."""
    found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    vnni = {"AVX512_CLX", "AVX512_ICL", "AVX512_SPR"} & set(found)
    return 127 if vnni or platform.machine().lower() in ("arm64", "aarch64") else 64
