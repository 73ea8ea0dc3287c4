"""How the search is set."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from phototale.errors import OptionError
from phototale.papers.corpus.manner import CUES

Weight = Annotated[float, Meta(ge=-1e6, le=1e6)]  # so neither infinite nor NaN


@dataclass(frozen=True)
class Search:
    """The defaults are the papers' plain beam search."""

    beam: Annotated[int, Meta(ge=1)] = 3
    length_power: Annotated[float, Meta(ge=-10, le=10)] = 1.0
    shortest: int = 1
    """The fewest tokens in a sentence."""
    repeated_word: Weight = 0.0
    """Taken off a content word's log-probability for each earlier use in the story."""
    repeated_opening: Weight = 0.0
    repeated_phrase: Weight = 0.0
    chance: Weight = 0.0
    """Noise on the words' scores, seeded by the photos, so that like albums are worded apart."""
    guidance: Weight = 0.0
    """How far to push away from what the model writes with every photo hidden."""
    cues: Annotated[int, Meta(ge=0, le=CUES)] = 0
    """Cue words a slot."""
    cued: bool = False
    """Ask a guided model to use at least one of them."""
    grounding: Weight = 0.0
    """Added to the words for what a photo shows."""
    doubt: Weight = 0.0
    """Taken off the words for visible things that it does not show."""
    plainness: Weight = 0.0
    """Taken off words that fit any photo."""
    safe: bool = False
    """No crude word, nothing cheerful in a sombre story, and no sentence twice."""
    vivid: bool = False
    """Ask a guided model for long, specific sentences."""
    finished: bool = False
    """Safe, and for a reader: one voice and tense, whole sentences, no invented facts."""
    margin: Annotated[float, Meta(ge=0)] = 0.0
    """Drop a draft that falls this far behind the best, to save time. 0 drops none."""
    consensus: Weight = 0.0
    """How far to favour the phrases that human stories of such photos share."""
    divisor: Annotated[float, Meta(ge=0, le=1e6)] = 0.0
    """A word's probability is divided by 1 + this x its uses in the story, as in GLAC Net."""
    unique_pairs: bool = False
    """No pair of words twice in a story."""
    punctuated: bool = False
    """A sentence ends only after a full stop, ? or !."""
    wrap_up: Annotated[int, Meta(ge=0)] = 0
    """Past this many tokens, a full stop, ! or ; ends the sentence. 0 never does."""

    def changed(self, changes: Mapping[str, object]) -> "Search":
        if unknown := [name for name in changes if name not in vars(self)]:
            raise OptionError(
                f"no search setting {unknown[0]!r}; there are {', '.join(vars(self))}"
            )
        try:
            return msgspec.convert({**vars(self), **changes}, Search)
        except msgspec.ValidationError as error:
            raise OptionError(f"a search setting is wrong: {error}") from error


def parse_change(change: str) -> dict[str, Any]:
    """`a.b=1` as `{"a": {"b": 1}}`."""
    key, equals, text = change.partition("=")
    if not equals:
        raise OptionError(f"{change!r} is not SETTING=VALUE")
    try:
        value: Any = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # a word without quotes
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return value
