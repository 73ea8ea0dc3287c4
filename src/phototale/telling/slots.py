"""Deciding a story's slots: which photos are told, which are hidden, and what lies between."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from phototale.album.choosing import Sight, choose
from phototale.album.shots import Shot
from phototale.errors import OptionError

TOLD_WHOLE = 12
"""An album of up to this many photos is told whole unless the user asks otherwise."""
SELECTION = 10


@dataclass(frozen=True)
class Slot:
    sight: Sight | None = None
    hidden: bool = False
    note: str | None = None
    text: str | None = None
    """A sentence to keep as it is."""

    @property
    def visible(self) -> bool:
        return bool(self.note) or (self.sight is not None and not self.hidden)


def matching(shots: Sequence[Shot], patterns: Sequence[Any], option: str) -> set[str]:
    """The ids of the photos named by id, path, file name or a pattern such as `IMG_12*`."""

    def plain(text: str) -> str:
        return unicodedata.normalize("NFC", text).casefold()

    found: set[str] = set()
    for pattern in map(os.fspath, patterns):
        wanted, path = plain(pattern), Path(pattern).absolute()
        names = [(s.photo, plain(s.photo.id), plain(s.photo.name)) for s in shots]
        exact = {
            p.id for p, *known in names if wanted in known or (p.path and p.path.absolute() == path)
        }
        ids = exact or {p.id for p, *known in names if any(fnmatchcase(n, wanted) for n in known)}
        if not ids:
            raise OptionError(f"{pattern}: given to {option}, but no photo of the album matches it")
        found |= ids
    return found


def select(
    sights: Sequence[Sight], kept: set[str], options: Mapping[str, Any]
) -> tuple[list[Sight], list[str]]:
    """The photos to tell, and what the user should know of the choice."""
    wanted = options.get("sentences")
    if options.get("all") or (wanted is None and len(sights) <= TOLD_WHOLE):
        return list(sights), []
    keep = [index for index, sight in enumerate(sights) if sight.shot.photo.id in kept]
    if wanted is not None and len(keep) > wanted:
        raise OptionError(f"{len(keep)} photos to keep do not fit in {wanted} sentences")
    chosen = [sights[index] for index in choose(sights, wanted or SELECTION, keep)]
    notices = []
    if wanted is None:
        notices.append(
            f"Telling {len(chosen)} of {len(sights)} photos. "
            "--sentences N chooses another number, and --all tells every one."
        )
    elif len(chosen) < wanted:
        notices.append(
            f"Telling {len(chosen)} photos, not {wanted}: the album has no more, "
            "apart from any near-duplicates, screenshots and receipts."
        )
    return chosen, notices


def check_places(options: Mapping[str, Any], count: int) -> None:
    for number in options.get("hide", ()):
        if not 1 <= number <= count:
            raise OptionError(f"cannot hide photo {number}: the story has photos 1 to {count}")
    for number, _ in options.get("notes", ()):
        if not 0 <= number <= count:
            raise OptionError(
                f"cannot put a note after photo {number}: the story has {count} photos"
            )


def arrange(sights: Sequence[Sight], options: Mapping[str, Any]) -> list[Slot]:
    check_places(options, len(sights))
    slots = []
    for number in range(len(sights) + 1):
        if number:
            slots.append(Slot(sights[number - 1], hidden=number in options.get("hide", ())))
        between = [Slot(note=text) for after, text in options.get("notes", ()) if after == number]
        if not between and options.get("interpolate") and 0 < number < len(sights):
            between = [Slot()]
        slots += between
    return slots
