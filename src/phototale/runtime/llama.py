"""A whole language model on ONNX Runtime: building it, its cache of keys and values, and a step."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phototale.files import read_json
from phototale.runtime.downloads.pretrained import Pretrained
from phototale.runtime.llama_graph import Layers, Shape, stacked
from phototale.runtime.sessions import Runtime

if TYPE_CHECKING:
    from phototale.runtime.graph import Graph

_SPARE = 32  # the cache grows by this many tokens at a time
_MOST_ROWS = 192  # in one call, which bounds its memory
_PIECES = 8
_MAPPED_WIDTH = 2048  # a model this wide has gigabytes of weights, and takes seconds to repack
_UNSEEN = np.float32(-1e9)


def build_llama(graph: Graph, base: Pretrained, adapted: Sequence[int] = ()) -> None:
    """The layers `adapted` take low-rank adapters as inputs, so one graph serves any of them."""
    config, read = read_json(base.folder() / "config.json"), base.weights()
    prefix = "model.text_model" if "text_config" in config else "model"
    config = config.get("text_config", config)
    shape = Shape.of(base.name, config)
    mapped = config["hidden_size"] >= _MAPPED_WIDTH
    (graph.folder / "config.json").write_text(json.dumps(config), "utf-8")
    shutil.copyfile(base.folder() / "tokenizer.json", graph.folder / "tokenizer.json")

    def weights(name: str) -> np.ndarray:
        return read(f"{prefix}.{name}")

    def product(layer: int, name: str, x: str) -> str:
        matrix = stacked(weights, layer, name)
        result = graph.rotated(x, matrix, mapped=mapped)
        if layer not in adapted:
            return result
        outputs, inputs = matrix.shape
        down = graph.input(f"{layer}.{name}.down", np.float32, [inputs, "rank"])
        up = graph.input(f"{layer}.{name}.up", np.float32, ["rank", outputs])
        fewer = layer == shape.layers - 1 and name != "qkv"  # only the wanted rows get this far
        own = graph.op("Gather", strength, wanted) if fewer else strength
        low = graph.op("Mul", graph.op("MatMul", x, down), own)
        return graph.op("Gemm", low, up, result)

    strength = graph.input("strength", np.float32, ["n", 1])  # 1 where the adapters work
    wanted = graph.input("wanted", np.int64, ["wanted"])
    x = graph.input("vectors", np.float32, ["n", config["hidden_size"]])
    x = Layers(graph, shape, weights, product)(x, wanted)
    table = weights("embed_tokens.weight")
    np.save(graph.folder / "tokens.npy", table.astype(np.float16))
    table = table if shape.tied else read("lm_head.weight")
    table -= table.mean(0)  # it adds the same to every logit, and would use up the eight bits
    # A matrix is in memory twice while it loads, so the largest goes in pieces.
    pieces = [graph.rotated(x, piece, mapped=mapped) for piece in np.array_split(table, _PIECES)]
    graph.output("logits", graph.op("Concat", *pieces, axis=-1))


class KeyValueCache:
    """The keys and values of the first `length` tokens. Lower `length` to forget the rest."""

    def __init__(self, shape: Shape | tuple[int, int, int]) -> None:
        """In place of a model's shape: twice its layers, its key-value heads, and their size."""
        count, heads, size = (
            (2 * shape.layers, shape.kv_heads, shape.size) if isinstance(shape, Shape) else shape
        )
        self.length = 0
        self.entries = [np.zeros((heads, _SPARE, size), np.float32) for _ in range(count)]

    @property
    def capacity(self) -> int:
        return int(self.entries[0].shape[1])

    def add(self, new: Sequence[np.ndarray]) -> None:
        end = self.length + new[0].shape[1]
        more = end + _SPARE - self.capacity if end > self.capacity else 0
        for index, entry in enumerate(new):
            if more:
                self.entries[index] = np.pad(self.entries[index], ((0, 0), (0, more), (0, 0)))
            self.entries[index][:, self.length : end] = entry
        self.length = end


class Llama:
    def __init__(
        self, runtime: Runtime, path: Path, adapters: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self.shape = Shape.of(str(path.parent), read_json(path.with_name("config.json")))
        self._session = runtime.open(path)
        self._table = path.with_name("tokens.npy")
        self._adapters = {
            k: np.ascontiguousarray(v, np.float32) for k, v in (adapters or {}).items()
        }
        self._outputs = ["logits", *(f"new{index}" for index in range(2 * self.shape.layers))]

    def vectors(self, tokens: Sequence[int] | np.ndarray) -> np.ndarray:
        # Mapped anew each time, or the pages round every row ever read would stay in memory.
        return np.array(np.load(self._table, mmap_mode="r")[np.asarray(tokens)], np.float32)

    def step(
        self,
        cache: KeyValueCache,
        vectors: np.ndarray,
        positions: np.ndarray,
        sees: np.ndarray,
        wanted: Sequence[int] | np.ndarray,
        adapted_from: int = 0,
    ) -> np.ndarray:
        """Add `n` tokens to the cache, and give the logits after those `wanted`.

        `sees` (n, cache.length + n) says which tokens, old and new, each one attends to. The
        adapters work from the position `adapted_from` on.
        """
        mask = np.full((len(vectors), cache.capacity + len(vectors)), _UNSEEN)
        mask[:, : cache.length][sees[:, : cache.length]] = 0
        mask[:, cache.capacity :][sees[:, cache.length :]] = 0
        logits, *new = self._session.run(
            self._outputs,
            {
                "vectors": vectors,
                "positions": np.asarray(positions, np.int64),
                "mask": mask,
                "wanted": np.asarray(wanted, np.int64),
                "strength": (positions[:, None] >= adapted_from).astype(np.float32),
                **{f"past{index}": entry for index, entry in enumerate(cache.entries)},
                **self._adapters,
            },
        )
        cache.add(new)
        return np.asarray(logits)

    def read(
        self, cache: KeyValueCache, tokens: Sequence[int], last: int = 1, adapted_from: int = 0
    ) -> np.ndarray:
        """Go on with one plain sequence, and give the logits after its `last` tokens."""
        parts = np.array_split(np.asarray(tokens), -(-len(tokens) // _MOST_ROWS))
        for part in parts:
            positions = cache.length + np.arange(len(part))
            sees = np.arange(positions[-1] + 1) <= positions[:, None]
            wanted = np.arange(len(part))[-last:]
            logits = self.step(cache, self.vectors(part), positions, sees, wanted, adapted_from)
        return logits
