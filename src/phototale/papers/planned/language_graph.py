"""`LanguageDecoder.read` as an ONNX graph, for models of the Llama family such as SmolLM2.

It is built on the user's machine from the makers' weights, with the adapters folded in.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phototale.files import read_json
from phototale.papers.corpus import word_table as table
from phototale.papers.planned.description import Description
from phototale.runtime.downloads.pretrained import Pretrained, read_tokenizer
from phototale.runtime.llama_graph import Layers, Shape, stacked
from phototale.runtime.sessions import Runtime
from phototale.runtime.weights import read_arrays

if TYPE_CHECKING:
    from phototale.runtime.graph import Graph

_GRAPHS = 2  # raise it when the graph changes


def llama_shape(base: Pretrained) -> Shape:
    return Shape.of(base.name, read_json(base.folder() / "config.json"))


def prepare_decoder(folder: Path, description: Description, runtime: Runtime) -> Path:
    """Fetch the language model and fold the adapters into it, unless that is done."""
    trained = read_arrays(folder / "weights.safetensors")
    # The output bias moves at every step of training, so it tells two sets of weights apart.
    bias = hashlib.sha256(trained["decoder.bias"].astype(np.float32).tobytes()).hexdigest()
    key = f"{_GRAPHS} {description.base} {bias}"
    return runtime.prepared("decoder", key, lambda graph: _build(graph, description, trained))


def _build(graph: Graph, description: Description, trained: Mapping[str, np.ndarray]) -> None:
    assert description.base is not None
    base = description.base.pretrained
    shape, weights = llama_shape(base), base.weights()
    own = {k.removeprefix("decoder."): v.astype(np.float32) for k, v in trained.items()}
    tokenizer = read_tokenizer(base.folder() / "tokenizer.json")
    tokens = table.pieces(
        description.words,
        lambda text: tokenizer.encode(text, add_special_tokens=False).ids,
        description.base.begin,
    )

    def word_table(name: str) -> np.ndarray:
        rows = table.word_table(tokens, weights(name))
        rows[table.corrected(description.words, tokens)] += (
            table.CORRECTION_GAIN * own["corrections"]
        )
        return rows

    def adapted(name: str) -> np.ndarray:
        up, down = (own[f"body.{name.removesuffix('weight')}{part}"] for part in ("up", "down"))
        return weights(f"model.{name}") + up @ down

    def product(layer: int, name: str, x: str) -> str:
        return graph.blockwise(x, stacked(adapted, layer, name))

    inputs = word_table("model.embed_tokens.weight")
    outputs = (inputs if shape.tied else word_table("lm_head.weight"))[: table.COLON]
    np.save(graph.folder / "words.npy", (outputs @ own["to_output"]).astype(np.float16))

    x = graph.op("Gather", inputs, graph.input("words", np.int64, ["n"]))
    cued = graph.op("Unsqueeze", graph.input("cued", np.float32, ["n"]), [1])
    context = graph.input("context", np.float32, ["n", own["to_input"].shape[1]])
    planned = graph.linear("to_input", context, table.INPUT_GAIN * own["to_input"])
    x = graph.op("Sum", x, graph.op("Mul", cued, own["cue_mark"]), planned)
    wanted = graph.input("wanted", np.int64, ["wanted"])
    x = Layers(graph, shape, lambda name: weights(f"model.{name}"), product)(x, wanted)
    context = graph.op("Gather", context, wanted)
    planned = graph.linear("to_output", context, table.OUTPUT_GAIN * own["to_output"])
    x = graph.op("Add", x, planned)
    # What all rows share adds the same to every logit, and would only use up the eight bits.
    logits = graph.blockwise(x, outputs - outputs.mean(0))
    logits = graph.op("Add", logits, table.BIAS_GAIN * own["bias"])
    graph.output("scores", graph.op("LogSoftmax", logits, axis=-1))
