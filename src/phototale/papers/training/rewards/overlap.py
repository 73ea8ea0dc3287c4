"""Fixed rewards that count a sentence's n-grams against other sentences'."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import torch
from torch import Tensor

from phototale.english import lexicon
from phototale.networks.decoders.base import Sentences
from phototale.papers.scoring.ngrams import ORDERS, SIGMA
from phototale.papers.training.batches import Batch, Batches
from phototale.papers.training.rewards import Reward, by_slot

Words = Sequence[str]
Grams = Counter[tuple[str, ...]]
Vector = tuple[dict[tuple[str, ...], float], float]
"""One order's n-grams by tf-idf, and their norm."""

_POWERS = (0.4, 0.3, 0.2, 0.1)  # of each order's precision, in relevance
_SHORTEST = 5  # a reference counts as at least this long
_OPENERS = lexicon.DETERMINERS - {"this", "that", "her", "some"}  # those four also stand alone
_AS_NOUN = 0.05  # the share of its uses that makes a word one


class TextReward(Reward):
    def __init__(self, batches: Batches) -> None:
        self._vocabulary = batches.vocabulary

    def earned(self, sentence: str, earlier: Sequence[str], references: Sequence[str]) -> float:
        """`earlier` are its own story's sentences, and `references` its photo's human ones."""
        raise NotImplementedError

    def score(self, batch: Batch, written: Sentences) -> Tensor:
        stories = zip(written.texts(self._vocabulary.words), batch.references, strict=True)
        earned = [
            self.earned(sentence, story[:slot], references[slot])
            for story, references in stories
            for slot, sentence in enumerate(story)
        ]
        return by_slot(torch.tensor(earned), written)


class Cider(TextReward):
    """HSRL's. The scorer's CIDEr weighs an n-gram by the stories that it is given. A reward must
    not change with the batch, so here each training photo is a document."""

    def __init__(self, batches: Batches) -> None:
        super().__init__(batches)
        photos = batches.references.values()
        held: Grams = Counter()
        for sentences in photos:
            split = [sentence.split() for sentence in sentences]
            held.update({g for words in split for n in range(ORDERS) for g in ngrams(words, n + 1)})
        self._rarest = math.log(max(1, len(photos)))  # of an n-gram seen once or never
        self._rarity = {gram: math.log(len(photos) / n) for gram, n in held.items() if n > 1}
        self._vectors = lru_cache(4096)(self._weighed)  # a step's references are read again

    def earned(self, sentence: str, earlier: Sequence[str], references: Sequence[str]) -> float:
        total, own = 0.0, self._weighed(sentence)
        for reference in references:
            # The field's code counts a length in bigrams.
            gap = max(1, len(sentence.split())) - max(1, len(reference.split()))
            for (mine, a), (theirs, b) in zip(own, self._vectors(reference), strict=True):
                dot = sum(min(x, theirs[g]) * theirs[g] for g, x in mine.items() if g in theirs)
                total += dot / (a * b or 1) * math.exp(-(gap**2) / (2 * SIGMA**2))
        return 10 * total / ORDERS / len(references)

    def _weighed(self, sentence: str) -> list[Vector]:
        orders = (ngrams(sentence.split(), n + 1) for n in range(ORDERS))
        found = [{g: n * self._rarity.get(g, self._rarest) for g, n in o.items()} for o in orders]
        return [(vector, math.hypot(*vector.values())) for vector in found]


class Expressiveness(TextReward):
    """ReCo-RL's (Hu et al., AAAI 2020): 1 - BLEU-4 against the story so far. With NLTK's
    smoothing 3: the k-th order that has no match counts 1 / 2^k of one."""

    def earned(self, sentence: str, earlier: Sequence[str], references: Sequence[str]) -> float:
        words, said = sentence.split(), [text.split() for text in earlier]
        product, missed = 1.0, 0
        for order in range(1, 5):
            matches, own = clipped(words, said, order)
            if order == 1 and not matches:
                return 1.0
            missed += not matches
            product *= (matches.total() or 0.5**missed) / max(1, own.total())
        return 1 - product**0.25 * brevity(words, said)


class Relevance(TextReward):
    """ReCo-RL's: BLEU, in which an n-gram counts 1 + `emphasis` x its words' share of the
    nouns in the references."""

    def __init__(self, batches: Batches, emphasis: float = 5.0) -> None:
        super().__init__(batches)
        if not emphasis >= 0:
            raise ValueError(f"emphasis is 0 or more, not {emphasis}")
        self._emphasis = emphasis
        self.nouns = nouns_of(s for story in batches.stories for s in story.sentences)

    def earned(self, sentence: str, earlier: Sequence[str], references: Sequence[str]) -> float:
        words, *human = (
            [self.nouns.get(w, w) for w in text.split()] for text in (sentence, *references)
        )
        named = Counter(self.nouns[w] for s in references for w in s.split() if w in self.nouns)
        extra = {noun: self._emphasis * uses / named.total() for noun, uses in named.items()}

        def weighed(grams: Grams) -> float:
            return sum(n * (1 + sum(extra.get(w, 0) for w in gram)) for gram, n in grams.items())

        score = 1.0
        for order, power in enumerate(_POWERS, 1):
            matches, own = clipped(words, human, order)
            if order == 1 and not matches:
                return 0.0
            score *= ((weighed(matches) + 1) / (weighed(own) + 1)) ** power
        return score * brevity(words, human, _SHORTEST)


def nouns_of(sentences: Iterable[str]) -> dict[str, str]:
    """Each noun's stem. With no tagger, a noun is a content word that is often a whole phrase
    after an article or a possessive, as in "the cake was"."""
    uses: Counter[str] = Counter()
    framed: Counter[str] = Counter()
    for words in map(str.split, sentences):
        uses.update(words)
        for before, word, after in zip(words, words[1:], [*words[2:], "."], strict=False):
            if before in _OPENERS and not lexicon.is_content(after):
                framed[lexicon.stem(word)] += 1
    stems = {word: lexicon.stem(word) for word in uses if lexicon.is_content(word)}
    totals: Counter[str] = Counter()
    for word, stem in stems.items():
        totals[stem] += uses[word]
    return {word: stem for word, stem in stems.items() if framed[stem] >= _AS_NOUN * totals[stem]}


def ngrams(words: Words, order: int) -> Grams:
    return Counter(zip(*(words[start:] for start in range(order)), strict=False))


def clipped(words: Words, references: Sequence[Words], order: int) -> tuple[Grams, Grams]:
    """BLEU's matches, and all the sentence's n-grams."""
    own: Grams = ngrams(words, order)
    matches: Grams = Counter()
    for reference in references:
        matches |= own & ngrams(reference, order)
    return matches, own


def brevity(words: Words, references: Sequence[Words], least: int = 0) -> float:
    """BLEU's penalty, against the closest reference's length or `least`."""
    closest = min(map(len, references), key=lambda length: (abs(length - len(words)), length))
    return math.exp(min(0, 1 - max(closest, least) / len(words)))
