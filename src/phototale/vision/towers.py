"""SigLIP's two towers as ONNX graphs, built from its makers' weights."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from phototale.runtime.graph import Graph
    from phototale.runtime.weights import Weights

SIDE = 224
TOKENS = 64
_PATCH = 16
_WIDTH = 768
_HEADS = 12
_LAYERS = 12


def build_photo_tower(graph: Graph, weights: Weights) -> None:
    """`pixels` (224, 224, 3) from 0 to 255, to `vector` (1, 768)."""
    tower = Tower(graph, weights, "vision_model")
    x = tower.patches(SIDE, _PATCH, _LAYERS)
    matrix = tower.weight("head.attention.in_proj_weight")
    bias = tower.weight("head.attention.in_proj_bias")
    query = tower.weight("head.probe") @ matrix[:_WIDTH].T + bias[:_WIDTH]
    both = graph.linear("head.kv", x, matrix[_WIDTH:], bias[_WIDTH:])
    key, value = graph.ops("Split", 2, both, axis=-1, num_outputs=2)
    x = graph.op("MultiHeadAttention", query, key, value, num_heads=_HEADS)
    x = tower.linear("head.attention.out_proj", x)
    x = graph.op("Add", x, tower.mlp("head.mlp", tower.norm("head.layernorm", x)))
    graph.output("vector", graph.op("Reshape", x, [1, _WIDTH]))


def build_text_tower(graph: Graph, weights: Weights) -> None:
    """`tokens` (1, 64) to `vector` (1, 768). The padding does work: none can be left off."""
    tower = Tower(graph, weights, "text_model")
    table = tower.weight("embeddings.token_embedding.weight").astype(np.float16)
    x = graph.op("Gather", table, graph.input("tokens", np.int64, [1, TOKENS]))
    x = graph.op("Cast", x, to=1)
    x = graph.op("Add", x, tower.weight("embeddings.position_embedding.weight"))
    for index in range(_LAYERS):
        x = tower.layer(index, x, last_only=index == _LAYERS - 1)
    x = tower.linear("head", tower.norm("final_layer_norm", x))
    graph.output("vector", graph.op("Reshape", x, [1, _WIDTH]))


class Tower:
    """With `calibrated`, its products take the graph's peaks. Without, they need none."""

    def __init__(
        self,
        graph: Graph,
        weights: Weights,
        prefix: str,
        heads: int = _HEADS,
        calibrated: bool = True,
    ) -> None:
        self.graph, self._heads = graph, heads
        self.weight: Weights = lambda name: weights(f"{prefix}.{name}")
        self._product = graph.linear if calibrated else lambda _, *rest: graph.rotated(*rest)

    def patches(self, side: int, patch: int, layers: int) -> str:
        """The input `pixels` (side, side, 3) from 0 to 255, to (1, patches, width)."""
        graph, grid = self.graph, side // patch
        x = graph.op("Cast", graph.input("pixels", np.uint8, [side, side, 3]), to=1)
        x = graph.op("Div", x, np.array(127.5, np.float32))
        x = graph.op("Sub", x, np.array(1, np.float32))
        x = graph.op("Reshape", x, [grid, patch, grid, patch, 3])
        x = graph.op("Reshape", graph.op("Transpose", x, perm=[0, 2, 4, 1, 3]), [1, grid**2, -1])
        kernel, bias = (self.weight(f"embeddings.patch_embedding.{p}") for p in ("weight", "bias"))
        x = graph.linear("patches", x, kernel.reshape(len(kernel), -1), bias)
        x = graph.op("Add", x, self.weight("embeddings.position_embedding.weight"))
        for index in range(layers):
            x = self.layer(index, x)
        return self.norm("post_layernorm", x)

    def layer(self, index: int, x: str, last_only: bool = False) -> str:
        graph, name = self.graph, f"encoder.layers.{index}"
        normed = self.norm(f"{name}.layer_norm1", x)
        matrix, bias = (
            np.concatenate([self.weight(f"{name}.self_attn.{p}_proj.{kind}") for p in "qkv"])
            for kind in ("weight", "bias")
        )
        packed = self._product(f"{name}.qkv", normed, matrix, bias)
        query, key, value = graph.ops("Split", 3, packed, axis=-1, num_outputs=3)
        if last_only:
            x, query = (graph.op("Gather", item, [TOKENS - 1], axis=1) for item in (x, query))
        mixed = graph.op("MultiHeadAttention", query, key, value, num_heads=self._heads)
        x = graph.op("Add", x, self.linear(f"{name}.self_attn.out_proj", mixed))
        return graph.op("Add", x, self.mlp(f"{name}.mlp", self.norm(f"{name}.layer_norm2", x)))

    def mlp(self, name: str, x: str) -> str:
        return self.linear(f"{name}.fc2", self.graph.op("FastGelu", self.linear(f"{name}.fc1", x)))

    def linear(self, name: str, x: str) -> str:
        matrix, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self._product(name, x, matrix, bias)

    def norm(self, name: str, x: str) -> str:
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.graph.op("LayerNormalization", x, scale, bias, epsilon=1e-6)
