"""The writer in PyTorch: its frozen weights, and its adapters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from phototale.files import read_json
from phototale.observant.teaching.frozen import EightBits, OnGpu
from phototale.progress import Progress, silent
from phototale.runtime.downloads.pretrained import Pretrained
from phototale.runtime.llama_graph import MATRICES, Shape, stacked

Tokens = tuple[Sequence[int], Sequence[Sequence[tuple[int, bool]]]]
"""An album's question, and its answers. Each token of those says whether it is to be learnt."""


class Matrix(nn.Module):
    """A frozen matrix, with a low-rank adapter unless `rank` is 0."""

    def __init__(self, weight: np.ndarray, rank: int = 0, fine: bool = False) -> None:
        super().__init__()
        self.frozen = OnGpu(weight) if torch.cuda.is_available() else EightBits(weight, fine)
        self.rank = rank
        if rank:
            outputs, inputs = weight.shape
            self.down = nn.Parameter(torch.randn(inputs, rank) * 1.5 / inputs**0.5)
            self.up = nn.Parameter(torch.zeros(rank, outputs))

    def forward(self, x: Tensor, adapted: bool = False) -> Tensor:
        y: Tensor = self.frozen(x)
        return torch.addmm(y, x @ self.down, self.up) if adapted and self.rank else y


class WriterNetwork(nn.Module):
    """Its `state_dict` holds the adapters alone, under the names of the graph's inputs."""

    table: Tensor
    norms: Tensor
    turns: Tensor

    def __init__(
        self, base: Pretrained, adapted: Sequence[int], rank: int, progress: Progress = silent
    ) -> None:
        super().__init__()
        self.shape = shape = Shape.of(base.name, read_json(base.folder() / "config.json"))
        read = base.weights()

        def weights(name: str) -> np.ndarray:
            return read(f"model.{name}")

        for layer in range(shape.layers):
            progress("Quantising", layer, shape.layers)
            own = rank if layer in adapted else 0
            matrices = {name: Matrix(stacked(weights, layer, name), own) for name in MATRICES}
            self.add_module(str(layer), nn.ModuleDict(matrices))
        kinds = ("input_layernorm", "post_attention_layernorm")
        norms = [f"layers.{layer}.{kind}" for layer in range(shape.layers) for kind in kinds]
        table = weights("embed_tokens.weight")
        for name, array in {
            "table": table.astype(np.float16),
            "norms": np.stack([weights(f"{name}.weight") for name in [*norms, "norm"]]),
            "turns": np.tile(shape.rotary_tables(), 2),
        }.items():
            self.register_buffer(name, torch.from_numpy(array), persistent=False)
        head = table if shape.tied else read("lm_head.weight")
        # Eight bits would round the gradient of every word with a chance under 0.4% to nothing.
        self.head = Matrix(head - head.mean(0), fine=True)

    def loss(self, albums: Sequence[Tokens]) -> Tensor:
        """The summed loss of the learnt tokens. Each question is read once, without the adapters
        and so without gradients, and each of its answers sees it and itself."""
        asked = [
            (token, at, album)
            for album, (question, _) in enumerate(albums)
            for at, token in enumerate(question)
        ]
        rows = [
            (answer[at][0], len(question) + at, album, telling, *answer[at + 1])
            for album, (question, answers) in enumerate(albums)
            for telling, answer in enumerate(answers)
            for at in range(len(answer) - 1)
        ]
        device = self.table.device
        tokens, positions, asker = torch.tensor(asked, device=device).T
        past: list[Tensor] = []
        with torch.no_grad():
            sees = (asker[:, None] == asker) & (positions[:, None] >= positions)
            self._layers(tokens, positions, sees, past)
        tokens, positions, album, telling, targets, learnt = torch.tensor(rows, device=device).T
        own = (album[:, None] == album) & (telling[:, None] == telling)
        sees = torch.cat([album[:, None] == asker, own & (positions[:, None] >= positions)], 1)
        x = self._norm(-1, self._layers(tokens, positions, sees, past)[learnt > 0])
        return F.cross_entropy(self.head(x), targets[learnt > 0], reduction="sum")

    def _layers(
        self, tokens: Tensor, positions: Tensor, sees: Tensor, past: list[Tensor]
    ) -> Tensor:
        """With an empty `past`, this reads the questions and fills it."""
        shape, answering = self.shape, bool(past)
        x = self.table[tokens].float()  # (n, width)
        cos, sin = self.turns[:, positions]
        for index in range(shape.layers):
            layer: Any = self.get_submodule(str(index))
            packed = layer["qkv"](self._norm(2 * index, x), answering)
            packed = packed.view(len(x), -1, shape.size).transpose(0, 1)  # (all heads, n, size)
            both, value = packed.split([shape.heads + shape.kv_heads, shape.kv_heads])
            if shape.rotary[index]:
                first, second = both.chunk(2, -1)
                both = both * cos + torch.cat([-second, first], -1) * sin
            query, key = both.split([shape.heads, shape.kv_heads])
            entries = torch.stack([key, value])
            if answering:
                entries = torch.cat([past[index], entries], 2)
            else:
                past.append(entries)
            keys, values = entries.repeat_interleave(shape.heads // shape.kv_heads, 1)[:, None]
            with torch.autocast("cuda", torch.bfloat16, enabled=x.is_cuda):
                mixed = F.scaled_dot_product_attention(query[None], keys, values, sees)
            x = x + layer["out"](mixed[0].transpose(0, 1).flatten(1).float(), answering)
            gate, up = layer["wide"](self._norm(2 * index + 1, x), answering).chunk(2, -1)
            x = x + layer["narrow"](F.silu(gate) * up, answering)
        return x

    def _norm(self, index: int, x: Tensor) -> Tensor:
        return F.rms_norm(x, x.shape[-1:], self.norms[index], self.shape.epsilon)
