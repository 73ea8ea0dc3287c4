"""A story's slots: its photos, hidden or seen, what lies between them, and the chapters."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

from phototale.album.chapters import LONGEST_PART, SHORTEST_PART, day_starts, part_starts, ranges
from phototale.album.choosing import Sight, scores
from phototale.album.days import day_of
from phototale.album.decoding import picture_sha256
from phototale.album.photo import origin
from phototale.english.facts import as_sentence
from phototale.errors import OptionError
from phototale.options import Options
from phototale.outline import Outline, Slot
from phototale.plurals import counted
from phototale.story import Moment, Skipped


@dataclass(frozen=True)
class Layout:
    slots: Sequence[Slot]
    moments: Sequence[Moment]
    """One a slot, waiting for its sentence. Only these know which photo is hidden."""
    skipped: Sequence[Skipped] = ()
    notices: Sequence[str] = ()
    left_out: Sequence[Skipped] = ()
    """The album's other files, and why. It may name private ones, so no story holds it."""

    @classmethod
    def of(cls, places: Sequence[tuple[Moment, Sight | None]]) -> Self:
        """A moment's sentence, if it has one, is fixed. A hidden photo's sight is dropped."""
        slots = [
            Slot(None if m.imagined else sight, m.note, m.text or None, m.caption or None)
            for m, sight in places
        ]
        return cls(slots, [moment for moment, _ in places])

    @property
    def told(self) -> list[Slot]:
        """The slots that a narrator gets: all but those of silent photos."""
        return [slot for slot, m in zip(self.slots, self.moments, strict=True) if not m.silent]


def check_places(options: Options, count: int) -> None:
    said, captioned = ([number for number, _ in each] for each in (options.say, options.captions))
    for verb, numbers in (("hide", options.hide), ("speak for", said), ("caption", captioned)):
        for number in numbers:
            if not 1 <= number <= count:
                raise OptionError(
                    f"cannot {verb} photo {number}: the story has photos 1 to {count}"
                )
    for number, _ in options.notes:
        if not 0 <= number <= count:
            raise OptionError(
                f"cannot put a note after photo {number}: the story has {counted(count, 'photo')}"
            )


def arrange(shown: Sequence[tuple[Sight, bool]], options: Options) -> Layout:
    """From each photo, with whether it is silent. The options' numbers count the others."""
    count = sum(not silent for _, silent in shown)
    check_places(options, count)
    places: list[tuple[Moment, Sight | None]] = []
    number, said, captions = 0, dict(options.say), dict(options.captions)

    def add_between() -> None:
        notes = [Moment(None, as_sentence(n), note=n) for at, n in options.notes if at == number]
        gap = [Moment(None, "", imagined=True)] * (options.interpolate and 0 < number < count)
        places.extend((moment, None) for moment in notes or gap)

    # What follows a photo waits for the silent ones of its own day, and for no others.
    dawns, waiting = day_starts([sight for sight, _ in shown]), True
    for index, (sight, silent) in enumerate(shown):
        if waiting and (not silent or index in dawns):
            add_between()
        waiting = not silent or (waiting and index not in dawns)
        number += not silent
        photo, at = sight.shot.photo, 0 if silent else number
        file = origin(photo)
        file |= {"sha256": sight.sha256, "picture_sha256": picture_sha256(photo)}
        moment = Moment(photo.id, said.get(at, ""), at in options.hide, silent=silent, **file)
        places.append((replace(moment, edited=at in said, caption=captions.get(at)), sight))
    if waiting:
        add_between()
    return Layout.of(places)


def with_cover(layout: Layout, album: Sequence[Sight], named: Collection[str] = ()) -> Layout:
    """With each visible photo's score. The cover is the best, or the best of those `named`."""
    seen = {index: slot.sight for index, slot in enumerate(layout.slots) if slot.sight}
    hidden = {moment.photo for moment in layout.moments if moment.imagined}
    if named and hidden.issuperset(named):
        raise OptionError("a hidden photo cannot be the cover")
    if not seen:
        return layout
    album = [sight for sight in album if sight.shot.photo.id not in hidden] or list(seen.values())
    worth = dict(zip(seen, scores(list(seen.values()), album), strict=True))
    best = max(worth, key=lambda index: (layout.moments[index].photo in named, worth[index]))
    moments = [
        replace(m, score=worth.get(n), cover=n == best) for n, m in enumerate(layout.moments)
    ]
    return replace(layout, moments=moments)


def in_chapters(layout: Layout) -> Layout:
    """A chapter a day. Undated photos have a chapter for each part."""
    sights, starts = [slot.sight for slot in layout.slots], []
    for day in ranges(day_starts(sights), len(sights)):
        starts.append(day.start)
        if not any(sight and day_of(sight.shot) for sight in sights[day.start : day.stop]):
            told = [index for index in day if not layout.moments[index].silent]
            starts += [told[start] for start in part_starts([sights[n] for n in told])[1:]]
    moments = [replace(m, chapter=bisect_right(starts, n)) for n, m in enumerate(layout.moments)]
    return replace(layout, moments=moments)


def outline_of(slots: Sequence[Slot], options: Options, numbers: Sequence[int] = ()) -> Outline:
    """`numbers` has each slot's chapter. The narrator takes very short ones together, since it
    writes poorly with no neighbours."""
    each = ranges(
        [n for n in range(len(numbers)) if not n or numbers[n] != numbers[n - 1]], len(slots)
    )
    starts = [0]
    if len(slots) > LONGEST_PART or all(len(chapter) >= SHORTEST_PART for chapter in each):
        for chapter in each[1:]:
            if max(chapter.start - starts[-1], len(chapter)) >= SHORTEST_PART:
                starts.append(chapter.start)
    chapters, sights = ranges(starts, len(slots)), [slot.sight for slot in slots]
    parts = [c.start + n for c in chapters for n in part_starts(sights[c.start : c.stop])]
    return Outline(slots, ranges(parts, len(slots)), options, chapters=chapters)
