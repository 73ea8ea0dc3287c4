"""BLIP on ONNX Runtime: a photo to two short captions. Its mistakes are not the describer's."""

from __future__ import annotations

import re
import shutil
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from phototale.files import read_json
from phototale.runtime.downloads.pretrained import Pretrained, read_tokenizer
from phototale.runtime.sessions import Runtime, Session

if TYPE_CHECKING:
    from phototale.runtime.graph import Graph

OPENINGS = ("a photo of", "")
"""It was taught each with other captions, so the two differ where it is unsure."""
_BEAMS = 3
_MOST_TOKENS = 22
_MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
_SPREAD = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)
_KINDS = ("key", "value")
_UNSEEN = np.float32(-1e9)
_FILLER = re.compile(
    r"^(there|this|they) (is|are) (an? (image|picture) of )?|\b(that (is|are)|araf\w*) "
    r"| (that|which) (says?|reads?)\b.*"
)
"""It misreads signs, and "arafed" is no word."""
_NAMED = re.compile(
    r"\b(grand canyon|golden gate|statue of liberty|times square|great wall|space needle|big ben"
    r"|tower bridge|central park|half dome|empire state|red square|death valley|monument valley)\b"
)
"""It writes no capitals, and a dictionary cannot tell that these are names."""

Tokens = tuple[int, ...]


def build_caption_tower(graph: Graph, base: Pretrained) -> None:
    """`pixels` (side, side, 3) to the keys and values that each layer of the decoder attends to."""
    config = read_json(base.folder() / "config.json")
    vision, text = config["vision_config"], config["text_config"]
    own, decoder = _Layers(graph, base, "vision_model."), _Layers(graph, base, "text_decoder.bert.")
    side, patch, heads = vision["image_size"], vision["patch_size"], vision["num_attention_heads"]
    grid = side // patch
    x = graph.op("Cast", graph.input("pixels", np.uint8, [side, side, 3]), to=1)
    x = graph.op("Div", graph.op("Sub", x, 255 * _MEAN), 255 * _SPREAD)
    x = graph.op("Reshape", x, [grid, patch, grid, patch, 3])
    x = graph.op("Reshape", graph.op("Transpose", x, perm=[0, 2, 4, 1, 3]), [1, grid**2, -1])
    kernel, bias = own.both("embeddings.patch_embedding")
    x = graph.linear("patches", x, kernel.reshape(len(kernel), -1), bias)
    x = graph.op("Concat", own.weight("embeddings.class_embedding"), x, axis=1)
    x = graph.op("Add", x, own.weight("embeddings.position_embedding"))
    for layer in range(vision["num_hidden_layers"]):
        name = f"encoder.layers.{layer}"
        packed = own.linear(f"{name}.self_attn.qkv", own.norm(f"{name}.layer_norm1", x, 1e-5))
        parts = graph.ops("Split", 3, packed, axis=-1, num_outputs=3)
        mixed = graph.op("MultiHeadAttention", *parts, num_heads=heads)
        x = graph.op("Add", x, own.linear(f"{name}.self_attn.projection", mixed))
        wide = own.gelu(f"{name}.mlp.fc1", own.norm(f"{name}.layer_norm2", x, 1e-5))
        x = graph.op("Add", x, own.linear(f"{name}.mlp.fc2", wide))
    x = own.norm("post_layernorm", x, 1e-5)
    for layer, kind in product(range(text["num_hidden_layers"]), _KINDS):
        seen = decoder.linear(f"encoder.layer.{layer}.crossattention.self.{kind}", x)
        seen = graph.op("Reshape", seen, [1, grid**2 + 1, text["num_attention_heads"], -1])
        graph.output(f"{kind}{layer}", graph.op("Transpose", seen, perm=[0, 2, 1, 3]))


def build_caption_decoder(graph: Graph, base: Pretrained) -> None:
    """Tokens, their positions, a mask, and each layer's past and photo, to the longer past and the
    next token's log probabilities."""
    for file in "config.json", "tokenizer.json":
        shutil.copyfile(base.folder() / file, graph.folder / file)
    text = read_json(base.folder() / "config.json")["text_config"]
    own, heads = _Layers(graph, base, "text_decoder."), text["num_attention_heads"]

    def added(name: str, x: str, change: str) -> str:
        return own.norm(
            f"{name}.LayerNorm", graph.op("Add", x, own.linear(f"{name}.dense", change))
        )

    def embedded(kind: str) -> str:
        table = own.weight(f"bert.embeddings.{kind}_embeddings.weight").astype(np.float16)
        rows = graph.op("Gather", table, graph.input(f"{kind}s", np.int64, [1, "n"]))
        return graph.op("Cast", rows, to=1)

    x = graph.op("Add", embedded("word"), embedded("position"))
    x = own.norm("bert.embeddings.LayerNorm", x)
    mask = graph.input("mask", np.float32, [1, 1, "n", "all"])
    for layer in range(text["num_hidden_layers"]):
        name, said, seen = f"bert.encoder.layer.{layer}", [], []
        for kind in _KINDS:
            past = graph.input(f"past_{kind}{layer}", np.float32, [1, "past", text["hidden_size"]])
            new = own.linear(f"{name}.attention.self.{kind}", x)
            said.append(graph.op("Concat", past, new, axis=1))
            graph.output(f"all_{kind}{layer}", said[-1])
            seen.append(graph.input(f"{kind}{layer}", np.float32, [1, heads, "patches", "size"]))
        for part, others in ("attention", [*said, "", "", mask]), ("crossattention", seen):
            query = own.linear(f"{name}.{part}.self.query", x)
            mixed = graph.op("MultiHeadAttention", query, *others, num_heads=heads)
            x = added(f"{name}.{part}.output", x, mixed)
        x = added(f"{name}.output", x, own.gelu(f"{name}.intermediate.dense", x))
    x = own.gelu("cls.predictions.transform.dense", x)
    x = own.norm("cls.predictions.transform.LayerNorm", x)
    table = own.weight("bert.embeddings.word_embeddings.weight")
    logits = graph.rotated(x, table, own.weight("cls.predictions.bias"))
    graph.output("chances", graph.op("LogSoftmax", logits))


class _Layers:
    def __init__(self, graph: Graph, base: Pretrained, prefix: str) -> None:
        self._graph, self._read, self._prefix = graph, base.weights(), prefix

    def weight(self, name: str) -> np.ndarray:
        return self._read(self._prefix + name)

    def both(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def linear(self, name: str, x: str) -> str:
        return self._graph.rotated(x, *self.both(name))

    def gelu(self, name: str, x: str) -> str:
        return self._graph.op("FastGelu", self.linear(name, x))

    def norm(self, name: str, x: str, epsilon: float = 1e-12) -> str:
        return self._graph.op("LayerNormalization", x, *self.both(name), epsilon=epsilon)


def plain(caption: str) -> str:
    caption = _FILLER.sub("", re.sub(r" (['-]) ", r"\1", caption))
    return _NAMED.sub(lambda name: name[0].title().replace(" Of ", " of "), caption)


class Captioner:
    def __init__(self, runtime: Runtime, tower: Path, decoder: Path) -> None:
        self._tower, self._decoder = (runtime.open(path, threads=1) for path in (tower, decoder))
        self._tokenizer = read_tokenizer(decoder.with_name("tokenizer.json"))
        self._config = read_json(decoder.with_name("config.json"))["text_config"]
        self.side: int = self._tower.get_inputs()[0].shape[0]

    def caption(self, image: Image.Image) -> list[str]:
        """Of an upright RGB image. It takes one thread, and many may call it at once.

        There is a beam search for each opening. They take their steps together, since reading the
        weights is most of a step's cost.
        """
        pixels = np.asarray(image.resize((self.side, self.side), Image.Resampling.BICUBIC))
        reading = _Reading(self._decoder, self._config["hidden_size"], self._tower(pixels))
        start, end = self._config["bos_token_id"], self._config["sep_token_id"]
        encoded = self._tokenizer.encode_batch(OPENINGS, add_special_tokens=False)
        openings = [(start, *each.ids) for each in encoded]
        beams = {opening: [(0.0, opening)] for opening in openings}
        ended: dict[Tokens, list[tuple[float, Tokens]]] = {opening: [] for opening in openings}
        for length in range(1, _MOST_TOKENS + 1):
            chances = reading.after([tokens for each in beams.values() for _, tokens in each])
            for opening, each in beams.items():
                longer = (
                    (score + chances[tokens][token], (*tokens, int(token)))
                    for score, tokens in each
                    for token in np.argpartition(-chances[tokens], _BEAMS)[:_BEAMS]
                )
                best = sorted(longer, reverse=True)[:_BEAMS]
                ended[opening] += [(s / length, t[len(opening) :]) for s, t in best if t[-1] == end]
                going = len(ended[opening]) < _BEAMS
                beams[opening] = [(s, t) for s, t in best if going and t[-1] != end]
            if not any(beams.values()):
                break
        # One that never ends is going round in circles.
        likeliest = (max(each, default=(0.0, ()))[1] for each in ended.values())
        return [plain(self._tokenizer.decode(list(tokens))) for tokens in likeliest]


class _Reading:
    """The decoder's cache for one photo. Captions that begin alike share their places in it."""

    def __init__(self, decoder: Session, width: int, seen: list[np.ndarray]) -> None:
        self._decoder, self._seen = decoder, seen
        self._past = [np.zeros((1, 0, width), np.float32)] * len(seen)
        self._places: dict[Tokens, int] = {}
        self._chances: dict[Tokens, np.ndarray] = {}

    def after(self, captions: list[Tokens]) -> dict[Tokens, np.ndarray]:
        """The log probability of each next token, after these and every earlier beginning."""
        every = dict.fromkeys(each[: n + 1] for each in captions for n in range(len(each)))
        new = [each for each in every if each not in self._places]
        if not new:
            return self._chances
        self._places |= {each: place for place, each in enumerate(new, len(self._places))}
        mask = np.full((len(new), len(self._places)), _UNSEEN)
        for row, each in enumerate(new):
            mask[row, [self._places[each[: n + 1]] for n in range(len(each))]] = 0
        tokens, positions = np.array([[(each[-1], len(each) - 1)] for each in new], np.int64).T
        layers = (array for pair in zip(self._past, self._seen, strict=True) for array in pair)
        *self._past, chances = self._decoder(tokens, positions, mask[None, None], *layers)
        self._chances |= zip(new, chances[0], strict=True)
        return self._chances
