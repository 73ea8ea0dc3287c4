"""The text that the writer reads and writes, which is the same in training and in telling.

    1. a crowd on the grass; a park; likely: a monument, a picnic                  the question
    2. (not seen)
    Perhaps: the Fourth of July, a fireworks display
    Occasion: a fireworks display                                                  the answer
    Mood: light
    Voice: we
    1. We joined the crowd on the grass, below the tall monument.
    2. We settled in to wait for the dark.
    Title: Waiting for the Dark

The adapters work on the answer alone, and the user's names and place are in it. So one reading of
the question serves every telling of those photos.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from phototale.english.facts import people
from phototale.english.tact import tactful

_QUESTION = (
    "<|im_start|>user\nTell this photo album as a short, true story, a sentence for each photo. "
    "A machine described each photo several times, with some mistakes.\n{}<|im_end|>\n"
    "<|im_start|>assistant\n<think>\n\n</think>\n"
)
_TEXT_BYTES = 200  # of a description, a name or an earlier sentence
_OWN_BYTES = 4000  # of a question's captions and notes together, so that it fits the window
OCCASION, MOOD, TITLE = "Occasion:", "Mood:", "Title:"
MOODS = ("light", "sombre")


@dataclass(frozen=True)
class Scene:
    """What is known of a slot. With nothing in it, it is hidden or a gap."""

    descriptions: tuple[str, ...] = ()
    note: str | None = None
    caption: str | None = None
    when: str | None = None
    """Such as "the next day", where that has changed."""
    town: str | None = None
    people: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    """What SigLIP takes the photo to show. Its mistakes are not the describer's."""
    vector: np.ndarray | None = field(default=None, compare=False, repr=False)
    """SigLIP's, against which the descriptions are weighed. None if the user gave them."""

    def line(self, own_bytes: int = _OWN_BYTES) -> str:
        if self.note:
            return f'(our own words) "{safe(self.note, own_bytes)}"'
        known = {"when": self.when, "town": self.town, "shows": ", ".join(self.people)}
        facts = [f"{name}: {safe(fact)}" for name, fact in known.items() if fact]
        facts += [f'caption: "{safe(self.caption, own_bytes)}"'] if self.caption else []
        seen = [safe(tactful(text)) for text in self.descriptions if text]
        seen += [safe(f"likely: {', '.join(self.subjects)}")] if self.subjects else []
        if self.descriptions == (self.caption,):
            seen = ["(as the caption says)"]
        told = "; ".join(seen) or "(not seen)"
        return f"[{'; '.join(facts)}] {told}" if facts else told


@dataclass(frozen=True)
class Telling:
    """How a chapter is to be told."""

    voice: str = "we"
    names: tuple[str, ...] = ()
    place: str | None = None
    part: str | None = None
    """`first`, `middle` or `last`, for a chapter of a longer story."""
    before: str | None = None
    """The last sentence of the chapter before."""

    def lines(self) -> list[tuple[str, str]]:
        given = {
            "Voice:": "I" if self.voice == "i" else self.voice,
            "With:": ", ".join(people(self.names, self.voice)),
            "Place:": self.place,
            "Chapter:": self.part,
            "Before:": self.before,
        }
        return [(label, text) for label, text in given.items() if text]


def question(scenes: Sequence[Scene], hints: Sequence[str] = ()) -> str:
    """`hints` are the occasions that SigLIP finds likely."""
    limit = own_limit(scenes) or _OWN_BYTES
    lines = [f"{n}. {scene.line(limit)}" for n, scene in enumerate(scenes, 1)]
    lines += [safe(f"Perhaps: {', '.join(hints)}")] if hints else []
    return _QUESTION.format("\n".join(lines))


def own_limit(scenes: Sequence[Scene]) -> int | None:
    """The bytes read of each caption and note, if they are too long to be read whole."""
    own = [text.encode(errors="replace") for s in scenes if (text := s.note or s.caption)]
    return _OWN_BYTES // len(own) if sum(map(len, own)) > _OWN_BYTES else None


def value(text: str) -> str:
    """What follows a label of the answer."""
    return f" {safe(text)}\n"


def safe(text: str, most_bytes: int = _TEXT_BYTES) -> str:
    """Foreign text on one line, with nothing that the tokenizer would take for a control token."""
    line = " ".join(text.replace("<", "‹").split())
    return line.encode(errors="replace")[:most_bytes].decode(errors="ignore")
