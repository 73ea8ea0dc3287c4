"""SmolVLM on ONNX Runtime: a photo to a few literal descriptions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from phototale.files import read_json
from phototale.runtime.downloads.pretrained import Pretrained, read_tokenizer
from phototale.runtime.llama import KeyValueCache, Llama
from phototale.runtime.sessions import Runtime
from phototale.vision.towers import Tower

if TYPE_CHECKING:
    from phototale.runtime.graph import Graph

ASKED = (
    ("", "Provide a short, detailed caption for this photo.", " A photo of"),
    ("", "Describe this photo in one sentence.", ""),
    ("detail: ", "Describe this photo.", " The most striking thing is"),
    ("setting: ", "Describe this photo.", " The setting is"),
)
"""The label that each description is kept under, the question, and the answer's forced opening.
What the first two agree on is mostly true, and the rest bring the particulars. None names the
occasion, which would make them agree with a wrong one."""
BEFORE = "<|im_start|>User:<fake_token_around_image><global-img>"
PROMPTS = [
    f"<fake_token_around_image>{question}<end_of_utterance>\nAssistant:{opening}"
    for _, question, opening in ASKED
]
MOST_TOKENS = 22  # tokens: past them come made-up lettering and bystanders
_GUESSING = re.compile(
    r",? (likely|possibly|probably|perhaps|seemingly|which|creating|adding|suggesting|indicating"
    r"|indicated|evidenced|given|characterized)$"
)
"""What follows one of these words is a guess or a flourish."""
_PHRASE = re.compile(r",| (with|and|in|on|at|while|that|as|against|is|are)\b")
_DANGLING = re.compile(r"(,? (as|is|are|and|with|who|an?|the))+$")


def build_vision_tower(graph: Graph, base: Pretrained) -> None:
    """`pixels` (side, side, 3) to `vectors` (tokens, width), as the language half reads them."""
    config, weights = read_json(base.folder() / "config.json"), base.weights()
    vision, fold = config["vision_config"], config["scale_factor"]
    side, patch = vision["image_size"], vision["patch_size"]
    tower = Tower(graph, weights, "model.vision_model", vision["num_attention_heads"], False)
    x = tower.patches(side, patch, vision.get("num_hidden_layers", 12))
    grid = side // patch // fold  # each square of fold x fold patches becomes one token
    x = graph.op("Transpose", graph.op("Reshape", x, [grid, fold, grid, -1]), perm=[0, 2, 1, 3])
    projection = weights("model.connector.modality_projection.proj.weight")
    graph.output("vectors", graph.rotated(graph.op("Reshape", x, [grid**2, -1]), projection))


def finished(text: str, cut: bool) -> str:
    """A description without its stop, or the phrase in which it was `cut` off."""
    text, guessing = _GUESSING.subn("", " ".join(text.split()))
    if cut and not guessing and not text.endswith("."):
        text = text[: max((found.start() for found in _PHRASE.finditer(text)), default=None)]
    return _DANGLING.sub("", text.rstrip(".,"))


class Describer:
    def __init__(self, runtime: Runtime, vision: Path, language: Path) -> None:
        self._vision = runtime.open(vision, threads=1)
        self._llama = Llama(runtime, language)
        self._tokenizer = read_tokenizer(language.with_name("tokenizer.json"))
        self.side: int = self._vision.get_inputs()[0].shape[0]

    def see(self, image: Image.Image) -> np.ndarray:
        """An upright RGB image as vectors. It takes one thread, and many may call it at once."""
        pixels = np.asarray(image.resize((self.side, self.side), Image.Resampling.LANCZOS))
        return np.asarray(self._vision.run(None, {"pixels": pixels})[0])

    def describe(self, seen: Sequence[np.ndarray]) -> list[list[str]]:
        """For each photo, what follows each opening up to the end of a sentence.

        All are written at once, since reading the weights is most of a step's cost. Each sees
        its photo's prompt, which is read once, and its own words.
        """
        llama, cache = self._llama, KeyValueCache(self._llama.shape)
        before = llama.vectors(self._tokens(BEFORE))
        sees: list[np.ndarray] = []  # for each description, the places in the cache that it sees
        logits = []
        openings = list(map(self._tokens, PROMPTS))
        for vectors in seen:
            prompt = np.vstack([before, vectors])
            rows = np.vstack([prompt, *map(llama.vectors, openings)])
            owner = np.repeat(np.arange(len(openings) + 1), [len(prompt), *map(len, openings)])
            new = np.tri(len(rows), dtype=bool) & ((owner == 0) | (owner == owner[:, None]))
            ends = len(prompt) + np.cumsum([len(tokens) for tokens in openings]) - 1
            sees += [cache.length + np.flatnonzero(new[end]) for end in ends]
            mask = np.pad(new, ((0, 0), (cache.length, 0)))
            logits += list(llama.step(cache, rows, new.sum(1) - 1, mask, ends))

        written: list[list[int]] = [[] for _ in sees]
        going = list(range(len(sees)))
        while True:
            for index, scores in zip(going, logits, strict=True):
                written[index].append(int(scores.argmax()))
            going = [index for index in going if not self._ended(written[index])]
            if not going:
                break
            mask = np.zeros((len(going), cache.length + len(going)), bool)
            for row, index in enumerate(going):
                sees[index] = np.append(sees[index], cache.length + row)
                mask[row, sees[index]] = True
            rows = llama.vectors([written[index][-1] for index in going])
            logits = list(llama.step(cache, rows, mask.sum(1) - 1, mask, np.arange(len(going))))
        texts = [label + self._text(tokens) for (label, *_), tokens in zip(cycle(ASKED), written)]
        return [texts[at : at + len(ASKED)] for at in range(0, len(texts), len(ASKED))]

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _text(self, tokens: list[int]) -> str:
        return finished(self._tokenizer.decode(tokens), cut=len(tokens) >= MOST_TOKENS)

    def _ended(self, tokens: list[int]) -> bool:
        last = self._tokenizer.decode(tokens[-1:])  # empty for the end of the answer
        stops = not last or any(stop in last for stop in ".!?\n") or _GUESSING.search(last)
        return len(tokens) >= MOST_TOKENS or bool(stops)
