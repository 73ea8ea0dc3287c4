"""SigLIP on ONNX Runtime: photos and text to unit vectors in one space."""

import shutil
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from safetensors.numpy import load_file

from phototale.runtime.downloads.pretrained import Pretrained, read_tokenizer
from phototale.runtime.sessions import Runtime, Session
from phototale.vision import towers
from phototale.vision.vectors import unit, vector_cache

if TYPE_CHECKING:
    from phototale.runtime.graph import Graph

SIGLIP = Pretrained(
    "google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", megabytes=816
)
_GRAPHS = 1  # raise it when the towers or their peaks change


class Siglip:
    """Each tower loads when first needed.

    A call runs one item on one thread, and callers bring the threads. So no vector depends on
    what else was in its batch, though eight-bit ranges are chosen for each call.
    """

    name = SIGLIP.name
    side = towers.SIDE
    width = 768

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.identity = f"{SIGLIP.name} {SIGLIP.revision} {_GRAPHS} {runtime.levels}"
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    def photo(self, image: Image.Image) -> np.ndarray:
        """The vector of an upright RGB image. Safe to call from many threads."""
        pixels = np.asarray(image.resize((self.side, self.side), Image.Resampling.BICUBIC))
        return unit(self._session("photo")(pixels)[0][0])

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width). Words past the 64th token are not read."""
        session = self._session("text")
        with ThreadPoolExecutor(self.runtime.workers) as pool:
            vectors = list(pool.map(lambda text: session(self.tokens(text))[0][0], texts))
        return unit(np.array(vectors).reshape(-1, self.width))

    def tokens(self, text: str) -> np.ndarray:
        self._session("text")
        return np.array([self._tokenizer.encode(text).ids], np.int64)

    def prepare(self, tower: str) -> Path:
        """Fetch and build the `photo` or `text` tower, unless that is done."""

        def build(graph: "Graph") -> None:
            write = towers.build_photo_tower if tower == "photo" else towers.build_text_tower
            write(graph, SIGLIP.weights())
            shutil.copyfile(SIGLIP.folder() / "tokenizer.json", graph.folder / "tokenizer.json")

        peaks = Path(__file__).with_name(f"{tower}-peaks.safetensors")
        forget = vector_cache(self.identity).forget if tower == "photo" else lambda: None
        name = f"siglip-{tower}"
        return self.runtime.prepared(name, self.identity, build, lambda: load_file(peaks), forget)

    def unload(self) -> None:
        with self._lock:
            self._sessions.clear()

    def _session(self, tower: str) -> Session:
        with self._lock:
            if tower not in self._sessions:
                path = self.prepare(tower)
                if tower == "text":
                    self._tokenizer = read_tokenizer(path.with_name("tokenizer.json"))
                    self._tokenizer.enable_truncation(towers.TOKENS)
                    self._tokenizer.enable_padding(pad_id=1, length=towers.TOKENS)
                self._sessions[tower] = self.runtime.open(path, threads=1)
            return self._sessions[tower]
