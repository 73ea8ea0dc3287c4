"""What no line may say, whichever writer writes it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from phototale.english import lexicon
from phototale.english.tact import tactless
from phototale.observant.names import Names, words_of


@dataclass(frozen=True)
class Guard:
    """Called with a line's beginning at each token, it says whether the line may go on so."""

    own: frozenset[str] = frozenset()
    """The user's words, which are never banned."""
    names: Names = field(default_factory=Names)
    english: bool = True
    """No word of another language is judged."""
    sombre: bool = False
    voice: str = "we"
    title: bool = False
    denied: frozenset[str] = frozenset()
    """What the user says that the photo does not show."""
    taken: frozenset[tuple[str, ...]] = frozenset()
    """Beginnings that other sentences have used."""

    def __call__(self, text: str) -> bool:
        if words_of(text) in self.taken or re.search(r"[\x00-\x09\x0b-\x1f\x7f]|\n.*\S", text):
            return False
        return not self.banned(text)

    def banned(self, text: str) -> set[str]:
        """The words that make it unfit to show. A repeated beginning is only poor style."""
        if not self.english:
            return set()
        words, banned = words_of(text), tactless(text)
        if self.sombre:
            banned |= lexicon.CHEERFUL.intersection(words)
        if self.voice == "they":
            banned |= (lexicon.SINGULAR | lexicon.PLURAL).intersection(words)
        banned = {phrase for phrase in banned if not self.own.issuperset(words_of(phrase))}
        return banned | self.denied.intersection(words) | self.names.unsourced(text, self.title)


def beginnings(sentences: Iterable[str], length: int) -> frozenset[tuple[str, ...]]:
    return frozenset(words_of(sentence)[:length] for sentence in sentences)
