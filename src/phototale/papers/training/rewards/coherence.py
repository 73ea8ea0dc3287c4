"""ReCo-RL's coherence (Hu et al., AAAI 2020): BERT's chance that a sentence follows the last."""

from itertools import pairwise

import torch
from torch import Tensor

from phototale.errors import ModelError
from phototale.networks.decoders.base import Sentences
from phototale.papers.training.batches import Batch, Batches
from phototale.papers.training.rewards import Reward, by_slot
from phototale.runtime.torch_weights import transformers_folder

_CHUNK = 32  # pairs at a time


class Coherence(Reward):
    """`model` is a Hugging Face name or a folder. A first sentence follows an empty one."""

    def __init__(
        self,
        batches: Batches,
        model: str = "google-bert/bert-base-uncased",
        revision: str = "main",
    ) -> None:
        from transformers import AutoModelForNextSentencePrediction, AutoTokenizer

        folder = transformers_folder(str(model), str(revision))
        try:
            self._bert, loading = AutoModelForNextSentencePrediction.from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True
            )
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise ModelError(f"{model}: not a next-sentence model ({cause})") from error
        if loading["missing_keys"]:  # transformers would fill them at random
            raise ModelError(f"{model}: has no weights for {min(loading['missing_keys'])}")
        self._vocabulary = batches.vocabulary

    @torch.no_grad()
    def score(self, batch: Batch, written: Sentences) -> Tensor:
        stories = written.texts(self._vocabulary.words)
        pairs = [pair for story in stories for pair in pairwise(["", *story])]
        # Each pair once, and like lengths together: BERT is nearly all of a step's time.
        distinct = sorted(dict.fromkeys(pairs), key=lambda pair: " ".join(pair).count(" "))
        bert = self._bert.to(written.words.device)
        chances: dict[tuple[str, str], float] = {}
        for start in range(0, len(distinct), _CHUNK):
            chunk = distinct[start : start + _CHUNK]
            firsts, seconds = map(list, zip(*chunk, strict=True))
            inputs = self._tokenizer(
                firsts, seconds, padding=True, truncation=True, return_tensors="pt"
            )
            follows = bert(**inputs.to(bert.device)).logits.float().softmax(-1)[:, 0]
            chances.update(zip(chunk, follows.tolist(), strict=True))
        return by_slot(torch.tensor([chances[pair] for pair in pairs]), written)
