"""BLEU and CIDEr, as pycocoevalcap defines them, from one count of every n-gram."""

from collections.abc import Sequence

import numpy as np

ORDERS = 4
SIGMA = 6.0


def ngram_statistics(
    stories: Sequence[str], references: Sequence[Sequence[str]]
) -> tuple[np.ndarray, np.ndarray]:
    """For each story: BLEU's matches (4), n-grams (4), length and reference length; and CIDEr."""
    count = len(stories)
    texts = [text.split() for text in (*stories, *(t for each in references for t in each))]
    reference_counts = np.array([len(each) for each in references])
    item = np.concatenate(
        [np.arange(count), np.repeat(np.arange(count), reference_counts)]
    )  # of each text
    lengths = np.array([len(words) for words in texts])
    ids: dict[str, int] = {}
    words = np.array([ids.setdefault(w, len(ids)) for words in texts for w in words], np.int64)
    text = np.repeat(np.arange(len(texts)), lengths)  # of each word
    left = np.cumsum(lengths)[text] - np.arange(len(words))  # words from each to its text's end

    matches, similarity = np.zeros((count, ORDERS)), np.zeros(len(texts))
    starts, grams = np.arange(len(words)), words
    for n in range(ORDERS):
        if n:
            longer = left[starts] > n
            starts, grams = starts[longer], grams[longer]
            grams = np.unique(grams * len(ids) + words[starts + n], return_inverse=True)[1]
        if len(grams):
            matches[:, n], cosines = _compare(grams, text[starts], item, count)
            similarity += cosines

    mine = lengths[item]
    nearest = np.full(count, np.iinfo(np.int64).max)
    # The closest reference length, and the shorter of two as close.
    np.minimum.at(nearest, item[count:], (np.abs(lengths - mine) << 32 | lengths)[count:])
    totals = (lengths[:count, None] - np.arange(ORDERS)).clip(0)
    bleu = np.column_stack([matches, totals, lengths[:count], nearest & 0xFFFFFFFF])

    gap = (lengths - 1).clip(0) - (mine - 1).clip(0)  # the field's code counts length in bigrams
    similarity *= np.exp(-(gap**2) / (2 * SIGMA**2))
    cider = 10 * np.bincount(item[count:], similarity[count:], count) / ORDERS / reference_counts
    return bleu, cider


def bleu(totals: np.ndarray, order: int) -> np.ndarray:
    """From statistics summed over stories. The small constants are pycocoevalcap's."""
    precisions = (totals[..., :order] + 1e-15) / (totals[..., ORDERS : ORDERS + order] + 1e-9)
    ratio = (totals[..., -2] + 1e-15) / (totals[..., -1] + 1e-9)
    return precisions.prod(-1) ** (1 / order) * np.exp((1 - 1 / ratio).clip(max=0))


def _compare(
    grams: np.ndarray, texts: np.ndarray, item: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For one order: each story's clipped matches, and each text's cosine to its item's story."""
    kinds = int(grams.max()) + 1
    pairs, uses = np.unique(texts * kinds + grams, return_counts=True)
    text, gram = np.divmod(pairs, kinds)
    shared, slot = np.unique(item[text] * kinds + gram, return_inverse=True)
    human = text >= count
    in_story, in_references = np.zeros((2, len(shared)), np.int64)
    in_story[slot[~human]] = uses[~human]
    np.maximum.at(in_references, slot[human], uses[human])
    matches = np.bincount(shared // kinds, np.minimum(in_story, in_references), count)

    frequency = np.bincount(shared[in_references > 0] % kinds, minlength=kinds)
    weight = (np.log(count) - np.log(frequency.clip(1)))[gram] ** 2
    norms = np.sqrt(np.bincount(text, weight * uses**2, len(item)))
    dots = np.bincount(text, weight * np.minimum(in_story[slot], uses) * uses, len(item))
    sizes = norms * norms[item]
    return matches, dots / np.where(sizes > 0, sizes, 1)
