"""Relevance: how near a story is to its photos' human captions, as MiniLM judges it."""

from collections.abc import Sequence

import numpy as np

from phototale.runtime.downloads.pretrained import Pretrained, read_tokenizer
from phototale.runtime.graph import Graph
from phototale.runtime.sessions import Runtime

MINILM = Pretrained(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91
)
_MAX_PIECES = 256  # as in the model's sentence_bert_config.json


class Judge:
    def __init__(self) -> None:
        runtime = Runtime(precision="float32")
        self._session = runtime.open(runtime.prepared("minilm", MINILM.revision, _build))
        self._tokenizer = read_tokenizer(MINILM.folder() / "tokenizer.json")
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_PIECES)
        self._known: dict[str, np.ndarray] = {}

    def vector(self, text: str) -> np.ndarray:
        if text not in self._known:
            tokens = np.array([self._tokenizer.encode(text).ids], np.int64)
            mean = self._session(tokens, np.arange(tokens.size, dtype=np.int64))[0][0].mean(0)
            self._known[text] = mean / np.linalg.norm(mean)
        return self._known[text]

    def relevance(self, story: str, captions: Sequence[Sequence[str]]) -> float:
        """Each photo is judged by its last caption. A model that is fed captions gets the first."""
        return float(self.vector(story) @ self.vector(" ".join(each[-1] for each in captions)))


def _build(graph: Graph) -> None:
    """BERT, six layers of twelve heads."""
    weights = MINILM.weights()

    def pair(name: str) -> tuple[np.ndarray, np.ndarray]:
        return weights(f"{name}.weight"), weights(f"{name}.bias")

    def linear(name: str, x: str) -> str:
        return graph.linear(name, x, *pair(name))

    def added(name: str, x: str, y: str) -> str:
        total = graph.op("Add", x, y)
        return graph.op("LayerNormalization", total, *pair(f"{name}.LayerNorm"), epsilon=1e-12)

    words, places, kinds = (
        weights(f"embeddings.{name}_embeddings.weight")
        for name in ("word", "position", "token_type")
    )
    x = added(
        "embeddings",
        graph.op("Gather", words, graph.input("tokens", np.int64, [1, "n"])),
        graph.op("Gather", places + kinds[0], graph.input("positions", np.int64, ["n"])),
    )
    for name in (f"encoder.layer.{index}" for index in range(6)):
        parts = [linear(f"{name}.attention.self.{part}", x) for part in ("query", "key", "value")]
        mixed = graph.op("MultiHeadAttention", *parts, num_heads=12)
        x = added(f"{name}.attention.output", x, linear(f"{name}.attention.output.dense", mixed))
        wide = graph.op("Gelu", linear(f"{name}.intermediate.dense", x))
        x = added(f"{name}.output", x, linear(f"{name}.output.dense", wide))
    graph.output("states", x)
