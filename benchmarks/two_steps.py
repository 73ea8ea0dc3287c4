"""The baseline for `observant`: its two steps on the same weights, through transformers.

python benchmarks/two_steps.py float32|bfloat16 MODEL PHOTO...

Each photo goes through the vision tower once, and all descriptions are written in one batch.
It is spared our work on the occasion.
"""

import sys

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForCausalLM, AutoModelForImageTextToText, DynamicCache

from phototale.narrators.folders import model_folder
from phototale.observant import describer, script
from phototale.observant.model import Model, load_adapters
from phototale.runtime.downloads.pretrained import read_tokenizer
from phototale.runtime.llama_graph import MATRICES

kind, folder, photos = getattr(torch, sys.argv[1]), model_folder(sys.argv[2]), sys.argv[3:]
model = Model.load(folder)
torch.set_grad_enabled(False)


def describe() -> list[script.Scene]:
    network = AutoModelForImageTextToText.from_pretrained(model.describer.folder(), dtype=kind)
    tokenizer = read_tokenizer(model.describer.folder() / "tokenizer.json")
    size = (network.config.vision_config.image_size,) * 2
    images = [Image.open(p).convert("RGB").resize(size, Image.Resampling.LANCZOS) for p in photos]
    pixels = torch.tensor(np.array(images) / 127.5 - 1, dtype=kind).permute(0, 3, 1, 2)
    seen = network.model.connector(network.model.vision_model(pixels).last_hidden_state)

    def embed(text: str) -> torch.Tensor:
        tokens = tokenizer.encode(text, add_special_tokens=False).ids
        return network.get_input_embeddings()(torch.tensor(tokens))

    rows = [
        torch.cat([embed(describer.BEFORE), vectors, embed(prompt)])
        for vectors in seen
        for prompt in describer.PROMPTS
    ]
    inputs, mask = (
        torch.nn.utils.rnn.pad_sequence(each, batch_first=True, padding_side="left")
        for each in (rows, [torch.ones(len(row), dtype=torch.long) for row in rows])
    )
    stops = [number for piece, number in tokenizer.get_vocab().items() if "." in piece]
    written = network.generate(
        inputs_embeds=inputs,
        attention_mask=mask,
        max_new_tokens=describer.MOST_TOKENS,
        do_sample=False,
        eos_token_id=stops,
        pad_token_id=stops[0],  # the config names one past its vocabulary
    )
    texts = iter(tokenizer.decode_batch(written.tolist()))
    return [
        script.Scene(
            tuple(label + describer.finished(next(texts), False) for label, *_ in describer.ASKED)
        )
        for _ in photos
    ]


def write(scenes: list[script.Scene]) -> None:
    network = AutoModelForCausalLM.from_pretrained(model.writer.folder(), dtype=kind)
    tokenizer = read_tokenizer(model.writer.folder() / "tokenizer.json")
    cache = DynamicCache()

    def read(tokens: list[int]) -> int:
        logits = network(torch.tensor([tokens]), cache=cache, logits_to_keep=1).logits
        return int(logits[0, -1].argmax())

    def encode(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False).ids

    read(encode(script.question(scenes)))
    # The adapters work on the answer alone, so they are folded in once the question is read.
    adapters = {name: torch.tensor(array).to(kind) for name, array in load_adapters(folder).items()}
    for layer in model.adapted:
        for name, parts in MATRICES.items():
            weights = [network.model.layers[layer].get_submodule(part).weight for part in parts]
            ups = adapters[f"{layer}.{name}.up"].split([len(weight) for weight in weights], 1)
            for weight, up in zip(weights, ups, strict=True):
                weight.addmm_(up.T, adapters[f"{layer}.{name}.down"].T)
    labels = [
        script.OCCASION,
        script.MOOD,
        *(f"{n + 1}." for n in range(len(scenes))),
        script.TITLE,
    ]
    labels[2] = "Voice: we\n1."
    line: list[int] = []
    for label in labels:
        line = [read(line[-1:] + encode(label))]
        while "\n" not in tokenizer.decode(line) and len(line) < 48:
            line.append(read(line[-1:]))
        print(tokenizer.decode(line).strip())


write(describe())
