"""An observant model of the shipped one's shape, with a few thousand random weights."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phototale.observant import script
from phototale.observant.describer import ASKED
from phototale.observant.model import Model
from phototale.runtime.downloads.pretrained import Pretrained

CONTROL = ["<|im_start|>", "<|im_end|>", "<fake_token_around_image>", "<global-img>", "<image>"]
CONTROL += ["<end_of_utterance>", "<think>", "</think>"]
ADAPTED, RANK = (1, 2), 4
_TEXT = """Occasion: a day at the beach. Mood: light or sombre. Voice: we. Title: A Red Kite.
We joined the crowd on the grass, and a dog ran after a boat. Later the sun went down over a lake,
where children ate cake beside tall trees. Our walk took us past a bridge, a horse and some houses.
"""


@dataclass(frozen=True)
class Tiny:
    folder: Path
    """What `--model` takes."""
    cache: Path

    @property
    def model(self):
        return Model.load(self.folder)


class Thumbnails:
    """An encoder in SigLIP's place, which a cache of the tests' own does not hold."""

    name = identity = "thumbnails"
    side = 16

    def photo(self, image):
        vector = np.asarray(image.resize((16, 16)), np.float32).ravel() - 127.5
        return vector / np.linalg.norm(vector)


def make_tiny(folder):
    import torch
    import transformers

    torch.manual_seed(0)
    tokenizer = _tokenizer()
    text = {
        "vocab_size": tokenizer.get_vocab_size(),
        "hidden_size": 64,
        "intermediate_size": 96,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "initializer_range": 0.15,
        "pad_token_id": 1,
        "bos_token_id": 0,
        "eos_token_id": 1,
    }
    vision = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    vision |= {"num_hidden_layers": 2, "image_size": 32, "patch_size": 8}
    looks = transformers.Idefics3Config(
        vision_config=vision,
        text_config={**text, "model_type": "llama", "num_hidden_layers": 2},
        scale_factor=2,
        image_token_id=CONTROL.index("<image>"),
        pad_token_id=1,
        tie_word_embeddings=False,
    )
    writes = transformers.SmolLM3Config(**text, num_hidden_layers=3, no_rope_layers=[1, 0, 1])
    reads = {name: text[name] for name in ("vocab_size", "hidden_size", "num_attention_heads")}
    reads |= {"num_hidden_layers": 2, "intermediate_size": 96, "bos_token_id": 0, "sep_token_id": 1}
    captions = transformers.BlipConfig(text_config=reads, vision_config=vision)
    networks = {
        "describer": transformers.Idefics3ForConditionalGeneration(looks),
        "writer": transformers.SmolLM3ForCausalLM(writes),
        "captioner": transformers.BlipForConditionalGeneration(captions),
    }
    for weight in networks["captioner"].parameters():
        if weight.ndim > 1:  # its vision tower starts at almost nothing
            weight.data.normal_(0, 0.15)
    for name, network in networks.items():
        for weight in network.parameters():
            if weight.ndim == 1:  # ones and zeros would hide a norm or a bias that was left out
                weight.data += 0.2 * torch.randn_like(weight)
        network.to(torch.bfloat16).save_pretrained(folder / name)
        tokenizer.save(str(folder / name / "tokenizer.json"))

    rng, adapters = np.random.default_rng(0), {}
    sizes = {"qkv": (64, 128), "out": (64, 64), "wide": (64, 192), "narrow": (96, 64)}
    for layer in ADAPTED:
        for name, (inputs, outputs) in sizes.items():
            adapters[f"{layer}.{name}.down"] = rng.normal(0, 0.15, (inputs, RANK))
            adapters[f"{layer}.{name}.up"] = rng.normal(0, 0.15, (RANK, outputs))
    describer, writer, captioner = (Pretrained(str(folder / n), megabytes=1) for n in networks)
    Model("tiny", describer, writer, ADAPTED, captioner).save(folder / "tiny", adapters)
    return Tiny(folder / "tiny", folder / "cache")


def reference(base):
    """The same weights in transformers, in float32."""
    import torch
    import transformers

    kind = {
        "describer": "Idefics3ForConditionalGeneration",
        "writer": "SmolLM3ForCausalLM",
        "captioner": "BlipForConditionalGeneration",
    }[Path(base.name).name]
    network = getattr(transformers, kind).from_pretrained(base.name, dtype=torch.float32)
    return network.eval().requires_grad_(False)


def _tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=640,
        special_tokens=CONTROL,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    texts = [_TEXT, script.question([script.Scene()]), *map("".join, ASKED)]
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer
