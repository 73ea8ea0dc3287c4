"""A story being edited. Each edit gives a new draft, so a failed one changes nothing.

A sentence belongs to its moment's id, never to a position, so it cannot land on another photo.
An edit blanks only the sentences that it outdates, and the model writes only into blanks.
"""

import secrets
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from phototale.english.facts import as_sentence
from phototale.errors import Missing, OptionError
from phototale.render.pictures import found_at
from phototale.story import Moment, Story

Moments = Mapping[str, Moment]
UNSEEN: dict[str, Any] = {"shows": (), "description": None, "file_caption": None}
"""A moment's fields without what the model saw."""


@dataclass(frozen=True)
class Memory:
    """What the editor keeps in a story's history, and not in its file."""

    order: tuple[str, ...] = ()
    """Every photo that is or was in the story, so that one can return to its place."""
    shelved: Mapping[str, Moment] = field(default_factory=dict)
    """Each hidden or silent photo as it was before."""
    events: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """The name and the photos of each event that is offered as a story of its own."""
    spare: bool = False
    """True until the user has seen that some photos were set aside."""
    dismissed: tuple[str, ...] = ()
    """Notices."""
    upload: str | None = None
    """The folder of the upload under way."""


@dataclass(frozen=True)
class Draft:
    story: Story
    """All but the moments."""
    told: Moments = field(default_factory=dict)
    aside: Moments = field(default_factory=dict)
    """Photos, each followed by the notes and gaps that left the story with it."""
    memory: Memory = Memory()

    @classmethod
    def keyed(cls, story: Story, ids: Sequence[str], memory: Memory) -> Self:
        items = list(zip(ids, (*story.moments, *story.aside), strict=True))
        told, aside = items[: len(story.moments)], items[len(story.moments) :]
        return cls(replace(story, moments=(), aside=()), dict(told), dict(aside), memory)

    @classmethod
    def of(cls, story: Story, like: "Draft") -> Self:
        """A moment that `like` has too keeps its id."""
        known = {m.sha256 or m: key for key, m in like.everything.items()}
        ids: dict[str, None] = {}
        for m in (*story.moments, *story.aside):
            key = known.get(m.sha256 or m) or (m.sha256 and photo_id(m.sha256))
            ids[key if key and key not in ids else new_id()] = None
        return cls.keyed(story, list(ids), like.memory)

    def as_story(self) -> Story:
        moments, aside = tuple(self.told.values()), tuple(self.aside.values())
        return replace(self.story, moments=moments, aside=aside)

    def as_read(self) -> Story:
        """As it is written and exported."""
        return replace(self.story, moments=tuple(self.spoken.values()))

    @property
    def everything(self) -> Moments:
        return {**self.told, **self.aside}

    @property
    def spoken(self) -> Moments:
        """What is told, without any empty note."""
        return {k: m for k, m in self.told.items() if m.photo or m.imagined or m.note or m.text}

    @property
    def blanks(self) -> list[str]:
        return [key for key, m in self.spoken.items() if not (m.text or m.silent)]

    @property
    def headings(self) -> dict[int, str | None]:
        """By chapter."""
        return dict(enumerate(self.story.headings, 1))

    def listed(self, name: str) -> list[str]:
        """`removed` and `kept` have the hashes of photos that the user took out or put in, which
        no choice may undo. `typed_headings` has the chapter titles that are the user's."""
        return list(self.story.options.get(name, ()))

    def differs(self, other: "Draft") -> bool:
        """Equal mappings may still be in another order."""
        return self != other or list(self.told) != list(other.told)

    def moment(self, key: str) -> Moment:
        if key not in self.told:
            raise Missing("That moment is no longer in the story.")
        return self.told[key]

    def photo(self, key: str) -> Moment:
        if self.moment(key).photo is None:
            raise OptionError("That can only be done to a photo.")
        return self.told[key]

    def with_story(self, **changes: Any) -> Self:
        return replace(self, story=replace(self.story, **changes))

    def with_options(self, **changes: Any) -> Self:
        options = {**self.story.options, **changes}
        return self.with_story(options={name: value for name, value in options.items() if value})

    def noticing(self, notices: Iterable[str]) -> Self:
        return self.with_story(notices=tuple(dict.fromkeys([*self.story.notices, *notices])))

    def remembering(self, **changes: Any) -> Self:
        return replace(self, memory=replace(self.memory, **changes))

    def changed(self, key: str, **changes: Any) -> Self:
        return replace(self, told={**self.told, key: replace(self.moment(key), **changes)})

    def written(self, key: str, text: str | None) -> Self:
        """With no text, the sentence is the model's again. A note's is the note."""
        note = self.moment(key).note
        told = text or (as_sentence(note) if note else "")
        return self.changed(key, text=told, edited=bool(text), silent=False)

    def noted(self, key: str, note: str | None) -> Self:
        if self.moment(key).photo is not None:
            raise OptionError("A note goes between photos.")
        return self.changed(key, note=note, imagined=False).written(key, None)

    def captioned(self, key: str, caption: str | None) -> Self:
        """An empty caption overrules the one in the photo's file."""
        moment = self.photo(key)
        if caption == moment.caption:
            return self
        draft = self.with_options(captions=None)  # the command's record may repeat the old one
        return draft.changed(key, caption=caption, text=users_part(moment).text, **UNSEEN)

    def hidden(self, key: str, hidden: bool) -> Self:
        """All that is known of the photo goes with it, and comes back with it."""
        moment = self.photo(key)
        if moment.imagined == hidden:
            return self
        if hidden:
            draft = self._shelving(key).changed(key, imagined=True, silent=False, **UNSEEN)
            text = users_part(moment).text
            draft = draft.changed(key, text=text, caption=None, date=None, town=None)
            return draft.untitled([moment.chapter]).with_story(notices=())
        old = self.memory.shelved.get(key) or replace(moment, text="")
        seen = {name: getattr(old, name) for name in UNSEEN}
        draft = self.changed(key, imagined=False, caption=moment.caption or old.caption, **seen)
        if moment.edited:
            return draft
        return draft.changed(key, text=old.text, edited=old.edited, silent=old.silent)

    def silenced(self, key: str, silent: bool) -> Self:
        moment = self.photo(key)
        if moment.silent == silent:
            return self
        if moment.imagined:
            raise OptionError("A hidden photo needs its sentence. Show it, or remove it.")
        if silent:
            return self._shelving(key).changed(key, silent=True, text="", edited=False)
        old = self.memory.shelved.get(key)
        old = old if old and old.caption == moment.caption else moment
        return self.changed(key, silent=False, text=old.text, edited=old.edited)

    def with_cover(self, key: str) -> Self:
        if self.photo(key).imagined:
            raise OptionError("A hidden photo cannot be the cover.")
        draft = self.each(lambda _, m: replace(m, cover=False) if m.cover else m)
        return draft.changed(key, cover=True)

    def each(self, change: Callable[[str, Moment], Moment]) -> Self:
        """With `change(id, moment)` for every moment, wherever it is kept."""
        told, aside, shelved = (
            {key: change(key, moment) for key, moment in moments.items()}
            for moments in (self.told, self.aside, self.memory.shelved)
        )
        return replace(self, told=told, aside=aside).remembering(shelved=shelved)

    def cleared(self, but: Collection[str]) -> Self:
        """Without anything that the model wrote."""
        draft = self.each(lambda key, moment: moment if key in but else users_part(moment))
        return draft.untitled(self.headings).with_story(ideas=())

    def untitled(self, chapters: Collection[int]) -> Self:
        """Without the title and the occasion that the model chose, nor its titles of `chapters`."""
        story, typed = self.story, ["", *self.listed("typed_headings")]
        headings = self.headings.items()
        return self.with_story(
            title=None if story.title_generated else story.title,
            title_generated=False,
            occasion=story.options.get("about"),
            headings=tuple(h if h in typed or n not in chapters else None for n, h in headings),
        )

    def relocated(self, found: Mapping[str, tuple[str, str]]) -> Self:
        """With a new file and hash for some of its photos."""
        before = self.everything
        found = {
            key: now
            for key, now in found.items()
            if key in before and now != (before[key].file, before[key].sha256)
        }
        if not found:
            return self
        hashes = {before[key].sha256: sha256 for key, (_, sha256) in found.items()}
        lists = {
            name: [hashes.get(h, h) for h in self.listed(name)] for name in ("removed", "kept")
        }
        return self.with_options(**lists).each(
            lambda k, m: replace(found_at(m, found[k][0]), sha256=found[k][1]) if k in found else m
        )

    def with_files_of(self, later: "Draft") -> Self:
        """Undoing neither forgets where a photo has moved nor loses one that came later."""
        mine = self.everything
        photos = {key: m for key, m in later.everything.items() if m.photo and m.sha256}
        found = {k: (file, m.sha256 or "") for k, m in photos.items() if (file := m.file)}
        aside = {**self.aside, **{key: m for key, m in photos.items() if key not in mine}}
        draft = replace(self, aside=aside).with_story(skipped=later.story.skipped)
        kept = {name: getattr(later.memory, name) for name in ("dismissed", "upload", "spare")}
        return draft.remembering(**kept).relocated(found)

    def _shelving(self, key: str) -> Self:
        return self.remembering(shelved={**self.memory.shelved, key: self.told[key]})


def photo_id(sha256: str) -> str:
    return sha256[:16]


def new_id() -> str:
    return secrets.token_hex(8)


def users_part(moment: Moment) -> Moment:
    """Without its sentence, if that is the model's."""
    return moment if moment.edited or moment.note or not moment.text else replace(moment, text="")
