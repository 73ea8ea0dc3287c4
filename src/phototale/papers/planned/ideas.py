"""Putting a part's central idea, and each photo, into a few words."""

from collections.abc import Sequence

import numpy as np

from phototale.papers.planned.composing import Composition
from phototale.papers.planned.model import Model
from phototale.story import Idea
from phototale.vision.vectors import unit


def nearest_words(model: Model, sentences: list[str], idea: np.ndarray) -> dict[str, float]:
    """HLST's figure 4: the cosine between the memory and each content word of the story."""
    vocabulary = model.vocabulary
    ids = [i for i in vocabulary.known(set(" ".join(sentences).split())) if vocabulary.content[i]]
    vectors = model.word_vectors[ids].astype(np.float32)
    if vectors.shape[1] != len(idea):  # a carrying decoder's embeddings have a width of their own
        return {}
    cosines = unit(vectors) @ unit(idea)
    return {vocabulary.words[ids[i]]: float(cosines[i]) for i in np.argsort(-cosines)}


def ideas_of(model: Model, spans: Sequence[range], composition: Composition) -> tuple[Idea, ...]:
    """With a bridge, an idea's words are its photos' words, weighted by the attention on each.

    An idle memory is not consulted: every slot then weighs the same.
    """
    ideas, idle = [], model.description.memory_idle
    for span, work in zip(spans, composition.work, strict=True):
        if "attention" not in work or "idea" not in work or (idle and not model.bridge):
            return ()
        slots = slice(span.start, span.stop)
        weights = work["attention"].mean(0)[: len(span)]
        if idle:
            weights = np.full_like(weights, 1 / len(span))
        if model.bridge:
            words = composition.cues.likeliest(weights @ composition.cues.chances[slots], 5)
        else:
            words = tuple(nearest_words(model, composition.sentences[slots], work["idea"]))[:5]
        ideas.append(Idea(words, tuple(round(float(weight), 3) for weight in weights)))
    return tuple(ideas)
