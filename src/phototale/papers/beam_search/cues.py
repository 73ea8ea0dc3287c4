"""What each slot of a story is to speak of: its cue words, and a lean toward or away from words."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from phototale.english import lexicon
from phototale.english.tokens import tokenise
from phototale.options import Options
from phototale.papers.beam_search.beam import BANNED, WordIds
from phototale.papers.beam_search.settings import Search
from phototale.papers.beam_search.slot_vectors import SlotVectors
from phototale.papers.beam_search.variety import RECENT
from phototale.papers.corpus.manner import CUES
from phototale.papers.corpus.vocabulary import END, Vocabulary
from phototale.vision.bridge import Bridge
from phototale.vision.word_check import confirmed

_USED_CUE_DECAY = 0.3  # what is left of a cue's appeal after each recent use
_MIN_APPEAL_SHARE = 0.3  # a cue's least appeal, as a share of the slot's best
_MIN_CUE_CHANCE = 0.08  # on real photos, under a quarter of lesser ones are right
_FULL_GROUNDING = 0.7  # the share of the slot's best chance that earns all of `grounding`
_NO_DOUBT_CHANCE = 0.05  # the chance that earns none of `doubt`
_COMMON_RANK, _RARE_RANK = 400, 2000  # places in the vocabulary, which is in order of frequency
_EARLY_CLOSING_COST = 3.0  # for a closing word before the last sentence
_SEED_WORDS = 24
_SOMBRE_CHANCE = 0.2  # the mean chance of mourning words, over an album's photos


class Cues:
    def __init__(
        self,
        sequence: SlotVectors,
        bridge: Bridge | None,
        vocabulary: Vocabulary,
        search: Search,
        options: Options,
    ) -> None:
        self.sequence, self._bridge, self._vocabulary = sequence, bridge, vocabulary
        self._search, self._seed = search, options.seed
        self.chances = np.zeros((len(sequence), len(vocabulary)), np.float32)
        if bridge and (search.cues or search.grounding or search.doubt or search.safe):
            seen = sequence.visible
            self.chances[seen] = bridge.chances(sequence.vectors[seen], sequence.from_text[seen])
            photos = seen & ~sequence.from_text
            self.chances[photos] = confirmed(
                self.chances[photos], sequence.vectors[photos], vocabulary.ids
            )
        self._anywhere = self.chances.max(0)
        written = {slot: tokenise(note).split() for slot, note in sequence.notes.items()}
        self._noted = {slot: self._content(words) for slot, words in written.items()}
        title = tokenise(options.title or "").split()
        mournful = self._looks_sombre([title, *written.values()])
        sombre = options.tone == "sombre" or (options.tone == "auto" and mournful)
        self._always = np.zeros(len(vocabulary), np.float32)
        self._always[vocabulary.known(lexicon.EMPTY | lexicon.STOCK)] = -search.plainness
        self._always[vocabulary.known(lexicon.PADDING)] = -search.plainness / 2
        self._always[vocabulary.known(lexicon.GUESSED)] = -search.doubt
        # Relatives and names are the user's to give, and a title or a note gives them.
        given = set(title).union(*written.values())
        if search.finished:
            unsaid = lexicon.RELATIVES | lexicon.NAMES | lexicon.DATES | lexicon.BEREAVED
            if not (mournful or sombre):  # one plaque in a holiday album is no grave
                unsaid |= lexicon.MOURNING
            self._always[vocabulary.known(unsaid - given)] = BANNED
        if search.safe:
            unfit = lexicon.CRUDE | (lexicon.CHEERFUL if sombre else frozenset())
            self._always[vocabulary.known(unfit)] = 5 * BANNED  # no other rule can outweigh it
        self._allowed = self._always > BANNED / 2  # as a cue
        self._allowed[vocabulary.known(lexicon.VAGUE)] = False

    def cues(self, told: Sequence[WordIds]) -> np.ndarray:
        """The cue words of the slot after `told`."""
        slot, cues = len(told), np.full(CUES, END, np.int64)
        if not self._search.cues or self._bridge is None:
            return cues
        chances = self.chances[slot]
        appeal = self._appeal(chances)
        first = int(appeal.argmax())  # END, when the slot is hidden
        appeal *= chances >= min(_MIN_CUE_CHANCE, chances[first])
        least = _MIN_APPEAL_SHARE * _USED_CUE_DECAY * appeal.max()
        np.multiply.at(
            appeal, self._vocabulary.stems[list(sum(told[-RECENT:], ()))], _USED_CUE_DECAY
        )
        if self._seed:
            rng = np.random.default_rng([self._seed, slot, 1])
            appeal *= rng.uniform(0.4, 1, len(appeal))
        best: list[int] = []
        for _ in range(self._search.cues):
            word = int(appeal.argmax())
            if appeal[word] > least:
                best.append(word)
                least = max(least, _MIN_APPEAL_SHARE * appeal[word])
            appeal[word] = 0
        chosen = self._noted.get(slot) or best or [first]  # with no cue, it would invent a subject
        cues[: len(chosen[-CUES:])] = chosen[-CUES:]
        return cues

    def bias(self, told: Sequence[WordIds]) -> np.ndarray:
        """A score for every word, for the slot after `told`."""
        slot, search, bias = len(told), self._search, self._always.copy()
        if self._bridge and (search.grounding or search.doubt):
            chances, stems = self.chances[slot], self._vocabulary.stems
            sure = np.clip(
                _FULL_GROUNDING * (chances * self._allowed).max(), 1.5 * _MIN_CUE_CHANCE, 1
            )
            bias += search.grounding * (chances / sure).clip(max=1)[stems]
            # A thing in another photo of the album may be spoken of, but is no safe guess.
            support = np.maximum(chances, 0.2 * self._anywhere) if chances.any() else self._anywhere
            bias -= search.doubt * (self._risk * (1 - support / _NO_DOUBT_CHANCE).clip(0))[stems]
        if self.sequence.visible[slot] and not self.sequence.from_text[slot]:
            bias[self._vocabulary.known(lexicon.COLOURS)] -= search.doubt
        if search.finished and slot < len(self.sequence) - 1:
            bias[self._vocabulary.known(lexicon.CLOSING)] -= _EARLY_CLOSING_COST
        bias[self._noted.get(slot, [])] = 3.0
        return bias

    def seed(self, slot: int) -> list[int]:
        """From the album's likeliest words, to which a hidden photo adds nothing."""
        return [slot, *np.argsort(-self._anywhere, kind="stable")[:_SEED_WORDS].tolist()]

    def likeliest(self, chances: np.ndarray, count: int) -> tuple[str, ...]:
        if self._bridge is None:
            return ()
        appeal = self._appeal(chances)
        best = np.argsort(-appeal, kind="stable")[:count]
        return tuple(self._vocabulary.words[word] for word in best if appeal[word] > 0)

    @cached_property
    def _risk(self) -> np.ndarray:
        """How far each word makes a claim that a photo could belie. Rare words count too, or the
        search would get round a doubted "beer" with a "whiskey" that no caption holds."""
        assert self._bridge is not None
        places = np.log1p(np.arange(len(self._vocabulary)))
        rare = (
            np.interp(places, np.log([_COMMON_RANK, _RARE_RANK]), [0, 0.5])
            * self._vocabulary.content
        )
        return np.maximum((self._bridge.tellable / 0.1).clip(max=1), rare)

    def _appeal(self, chances: np.ndarray) -> np.ndarray:
        """Being there counts for more than in training, where the cues are known to be true."""
        assert self._bridge is not None
        return self._bridge.appeal(chances, 0.15) * self._allowed

    def _content(self, words: Sequence[str]) -> list[int]:
        """The words of a note that the model can, and may, write."""
        ids, unfit = self._vocabulary.ids, lexicon.CRUDE | lexicon.MASKS | lexicon.PRESENT
        kept = (w for w in words if w in ids and lexicon.is_content(w) and w not in unfit)
        return [ids[word] for word in dict.fromkeys(kept)]

    def _looks_sombre(self, texts: Sequence[Sequence[str]]) -> bool:
        if any(lexicon.MOURNING.intersection(words) for words in texts):
            return True
        mourning = self.chances[:, self._vocabulary.known(lexicon.MOURNING)].sum(1).clip(max=1)
        return bool(mourning.sum() > _SOMBRE_CHANCE * max(1, self.sequence.visible.sum()))
