"""A pretrained language model as the sentence decoder. It sees the sentences already written.

A story is laid out as `BEGIN cue cue cue : word word . END cue cue : word ...`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from phototale.networks.decoders.base import Decoder, Sentences
from phototale.networks.plan import Plan
from phototale.papers.beam_search.beam import Writer
from phototale.papers.corpus import word_table as table
from phototale.papers.corpus.vocabulary import END
from phototale.papers.planned.description import Base
from phototale.papers.planned.language_graph import llama_shape
from phototale.papers.planned.language_writer import LanguageWriter
from phototale.papers.planned.writers import Brief
from phototale.papers.training.adapter import adapt
from phototale.runtime.torch_weights import transformers_folder


class LanguageDecoder(Decoder):
    reads_whole_stories = True
    inputs: Tensor
    outputs: Tensor
    movable: Tensor

    def __init__(self, words: Sequence[str], width: int, base: Base, rank: int) -> None:
        super().__init__()
        self.base = base
        folder = transformers_folder(base.name, base.revision)
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(folder)
        encode = partial(tokenizer.encode, add_special_tokens=False)
        tokens = table.pieces(words, encode, base.begin)
        layers = {"inputs": model.get_input_embeddings(), "outputs": model.get_output_embeddings()}
        for name, layer in layers.items():
            rows = torch.from_numpy(table.word_table(tokens, layer.weight.detach().numpy()))
            self.register_buffer(name, rows, persistent=False)
        movable = torch.tensor(table.corrected(words, tokens))
        self.register_buffer("movable", movable, persistent=False)
        self.body = model.base_model
        adapt(self.body, rank)
        self.body.register_state_dict_post_hook(_keep_adapters)

        inner = self.inputs.shape[1]
        self.corrections = nn.Parameter(torch.zeros(len(self.movable), inner))
        self.bias = nn.Parameter(torch.zeros(len(words)))
        self.cue_mark = nn.Parameter(torch.zeros(inner))
        self.to_input = nn.Parameter(torch.zeros(inner, width))
        self.to_output = nn.Parameter(torch.zeros(inner, width))

    @classmethod
    def check(cls, settings: Mapping[str, Any], sampling: float) -> None:
        if not settings["base"]:
            raise ValueError("a language decoder needs `decoder.base`")
        if sampling:
            raise ValueError("a language decoder has no scheduled sampling: set sampling.most=0")

    @classmethod
    def find_base(cls, settings: Mapping[str, Any]) -> Base:
        """The pretrained model that it is built on, pinned for the life of a run."""
        name, revision = settings["base"], settings["revision"]
        folder = transformers_folder(name, revision)
        tokenizer = AutoTokenizer.from_pretrained(folder)
        size = sum(file.stat().st_size for file in folder.iterdir()) // 10**6
        begin = tokenizer.bos_token_id or tokenizer.eos_token_id or 0
        if folder.parent.name == "snapshots":  # the hub's cache names a folder by its commit
            return Base(name, folder.name, size, begin)
        return Base(str(folder.resolve()) if Path(name).is_dir() else name, revision, size, begin)

    def forward(self, plan: Plan, sentences: Sentences, sampling: float = 0.0) -> Tensor:
        words, slots, cued, scored = self._lay_out(sentences)  # each (stories, tokens)
        context = plan.context.gather(1, slots[..., None].expand(-1, -1, plan.context.shape[-1]))
        context = torch.cat([torch.zeros_like(context[:, :1]), context[:, 1:]], 1)
        # Padding is on the right, where a causal model's real tokens never look.
        x = self._embed(words, cued, context)[:, :-1]
        states = self.body(inputs_embeds=x, use_cache=False).last_hidden_state
        keep = scored[:, 1:]
        logits = self._logits(states[keep], context[:, :-1][keep])
        return cross_entropy(logits, words[:, 1:][keep], reduction="sum")

    def read(
        self,
        words: Tensor,
        cued: Tensor,
        context: Tensor,
        wanted: Tensor,
        positions: Tensor,
        mask: Tensor,
        *past: Tensor,
    ) -> list[Tensor]:
        """Read more tokens. See `LanguageStep` in `papers/planned/language_writer.py`."""
        cache = DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys[None], values[None], layer)
        states = self.body(
            inputs_embeds=self._embed(words, cued, context)[None],
            attention_mask=mask[None, None],
            position_ids=positions[None],
            cache=cache,
        ).last_hidden_state[0]
        kept = [part for layer in cache.layers for part in (layer.keys, layer.values)]
        new = [part[0, :, -len(words) :] for part in kept]
        return [*new, self._logits(states[wanted], context[wanted]).log_softmax(-1)]

    @torch.no_grad()
    def writer(self, on_arrays: Callable[[Callable], Callable]) -> Callable[[Brief], Writer]:
        cache = DynamicCache()
        self.body(inputs_embeds=self.inputs[None, :1], cache=cache)
        _, heads, _, size = cache.layers[0].keys.shape
        return partial(LanguageWriter, on_arrays(self.read), (2 * len(cache.layers), heads, size))

    def step_to_export(self) -> None:
        llama_shape(self.base.pretrained)  # refuses a model whose graph telling cannot build

    def word_vectors(self) -> Tensor:
        return self._moved(self.outputs)[: table.COLON] @ self.to_output

    def _embed(self, words: Tensor, cued: Tensor, context: Tensor) -> Tensor:
        x = self._moved(self.inputs)[words] + cued[..., None] * self.cue_mark
        return x + table.INPUT_GAIN * linear(context, self.to_input)

    def _logits(self, states: Tensor, context: Tensor) -> Tensor:
        states = states + table.OUTPUT_GAIN * linear(context, self.to_output)
        return linear(states, self._moved(self.outputs)[: table.COLON], table.BIAS_GAIN * self.bias)

    def _moved(self, rows: Tensor) -> Tensor:
        return rows.index_add(0, self.movable, table.CORRECTION_GAIN * self.corrections)

    def _lay_out(self, sentences: Sentences) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each token's word and slot, whether it is a cue, and whether it is to be predicted."""
        stories = []
        for story in zip(*(t.tolist() for t in vars(sentences).values()), strict=True):
            tokens = [(table.BEGIN, 0, 0, 0)]
            for slot, (words, size, cues) in enumerate(zip(*story, strict=True)):
                if size:
                    tokens += [(cue, slot, 1, 0) for cue in cues if cue != END]
                    tokens += [
                        (table.COLON, slot, 0, 0),
                        *((word, slot, 0, 1) for word in words[:size]),
                    ]
            stories.append(torch.tensor(tokens))
        laid = nn.utils.rnn.pad_sequence(stories, batch_first=True).to(sentences.words.device)
        return laid[..., 0], laid[..., 1], laid[..., 2].float(), laid[..., 3].bool()


def _keep_adapters(body: nn.Module, state: dict[str, Tensor], prefix: str, _: object) -> None:
    """The pretrained weights are never stored with ours."""
    for name in [n for n in state if n.startswith(prefix) and not n.endswith((".down", ".up"))]:
        del state[name]
