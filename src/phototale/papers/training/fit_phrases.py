"""Fitting the chances of common phrases, for the search's `consensus`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from phototale.papers.beam_search.beam import WordIds
from phototale.papers.beam_search.consensus import MAX_PHRASE_WORDS, Phrases
from phototale.papers.corpus.readers import Example
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.corpus.vocabulary import END, UNKNOWN, Vocabulary
from phototale.vision.bridge import Bridge

_RAREST = 15  # stories that must hold a phrase, so that none gives a story away
_MOST = 16_000
_TOPICS = 48
_EPOCHS, _BATCH, _RATE = 4, 256, 0.02


def fit_phrases(
    stories: Sequence[Example], store: FeatureStore, vocabulary: Vocabulary, bridge: Bridge | None
) -> Phrases:
    stories = [story for story in stories if story.photos]
    texts = [tuple(vocabulary.encode(" ".join(story.sentences))) for story in stories]
    counts = Counter(use for text in texts for use in _uses(text))
    common = [use for use, count in counts.most_common(_MOST) if count >= _RAREST]
    rows = {use: row for row, use in enumerate(common)}
    held = [[rows[use] for use in _uses(text) if use in rows] for text in texts]
    shares = torch.tensor([counts[use] / (len(texts) + 1) for use in common])

    def mean(story: Example) -> np.ndarray:
        vectors = store.read(story.photos).astype(np.float32)
        from_text = store.features.source == "captions"
        return (bridge.cross(vectors, from_text) if bridge else vectors).mean(0)

    vectors = torch.from_numpy(np.array([mean(story) for story in stories]))
    topics, weights, bias = _regress(vectors, held, shares)
    words = [phrase + (END,) * (MAX_PHRASE_WORDS - len(phrase)) for phrase, _ in common]
    return Phrases(
        np.array(words, np.int32).reshape(-1, MAX_PHRASE_WORDS),
        np.array([earlier for _, earlier in common], np.int32),
        shares.numpy(),
        topics.half().contiguous().numpy(),
        weights.half().numpy(),
        bias.numpy(),
    )


def _regress(x: Tensor, held: Sequence[list[int]], shares: Tensor) -> list[Tensor]:
    """The topics start as the vectors' main axes, and the bias as each phrase's share."""
    topics = torch.linalg.eigh(x.T @ x).eigenvectors[:, -_TOPICS:]
    topics = (topics / (x @ topics).square().mean().sqrt()).requires_grad_()
    weights = torch.zeros(topics.shape[1], len(shares), requires_grad=True)
    bias = shares.logit().requires_grad_()
    optimiser = torch.optim.AdamW([bias], _RATE, weight_decay=0)
    optimiser.add_param_group({"params": [weights], "weight_decay": 0.3})
    optimiser.add_param_group({"params": [topics], "lr": _RATE / 20})
    generator = torch.Generator().manual_seed(0)
    orders = (torch.randperm(len(x), generator=generator) for _ in range(_EPOCHS))
    batches = [batch.tolist() for order in orders for batch in order.split(_BATCH)]
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for batch in batches:
        logits = x[batch] @ topics @ weights + bias
        errors = logits.detach().sigmoid()  # less the truth, this is the cross-entropy's gradient
        for row, story in enumerate(batch):
            errors[row, held[story]] -= 1
        logits.backward(errors)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return [topics.detach(), weights.detach(), bias.detach()]


def _uses(text: WordIds) -> list[tuple[WordIds, int]]:
    """Each phrase of a story, with the number of its earlier uses."""
    sizes = range(1, MAX_PHRASE_WORDS + 1)
    counts = Counter(text[at : at + n] for n in sizes for at in range(len(text) - n + 1))
    return [(p, k) for p, count in counts.items() if UNKNOWN not in p for k in range(count)]
