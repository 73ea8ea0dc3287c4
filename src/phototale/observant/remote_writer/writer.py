"""The writer that asks a server: a request for the occasion, for each part and for each title."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any
from unicodedata import category

from phototale.english import facts
from phototale.errors import ModelError
from phototale.narrators.base import Partial, Sentence
from phototale.observant.draft import Draft
from phototale.observant.guard import Guard
from phototale.observant.names import words_of
from phototale.observant.remote_writer import request
from phototale.observant.remote_writer.client import Server, TooLong, Unusable
from phototale.observant.remote_writer.connection import TRIES
from phototale.progress import Progress, silent

_LINE_CHARACTERS = 400
_REPLY_CHARACTERS = 20_000
_OVERVIEW = 24  # photos from which a long story's occasion or title is found
_AVOIDED = 8  # wordings that the model is shown. All are checked.


class NoUsableReply(ModelError):
    """Every try had a fault."""


class ServerWriter:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._heading = lru_cache(64)(self._ask_heading)  # each rewording needs the same mood

    def load(self, progress: Progress = silent) -> object:
        return self._server.context

    def occasion(self, draft: Draft) -> tuple[str, bool]:
        wanted = ["occasion"] * (not draft.occasion) + ["sombre"] * (draft.options.tone == "auto")
        found = self._headed(draft, draft.whole, wanted) if wanted else {}
        return found.get("occasion", draft.occasion), found.get("sombre", False)

    def title(self, draft: Draft, slots: range) -> str:
        try:
            return str(self._headed(draft, slots, ["title"])["title"]).strip('."')
        except NoUsableReply:  # the story is written, and not worth losing for this
            return facts.capitalised(draft.occasion)

    def sentences(self, draft: Draft, part: range) -> Iterator[Partial | Sentence]:
        """As many at once as fit. After a faulty one, the rest are asked for again."""
        most, faults = len(part), dict[int, list[str]]()
        while unwritten := [index for index in part if index not in draft.texts]:
            first = unwritten[0]
            start = max(part.start, min(first, part.stop - most))
            slots = range(start, min(part.stop, start + most))
            wanted = [index for index in unwritten if index in slots]
            album = _part(draft, slots, wanted) | {"fault": faults.get(first, [""])[-1]}
            fits = self._server.fits(request.messages(album))
            if not fits and most > 1:
                most -= 1
                continue
            try:
                seed = draft.options.seed and draft.options.seed + len(faults.get(first, ()))
                yield from self._written(draft, album, seed, fits)
            except TooLong:
                if most == 1 or first in draft.texts:
                    raise
                most //= 2
            except Unusable as fault:
                stuck = next((index for index in wanted if index not in draft.texts), first)
                faults.setdefault(stuck, []).append(str(fault))
                if len(faults[stuck]) == TRIES:
                    raise self._given_up(fault) from None

    def _written(
        self, draft: Draft, album: dict[str, Any], seed: int, fits: bool
    ) -> Iterator[Partial | Sentence]:
        """Sentences come as they are written, unless the request may turn out to be cut short."""
        for key, text, complete in self._values(album, seed, wait=not fits):
            index, guard = int(key) - 1, draft.guard_for(int(key) - 1)
            if not complete:
                if text.isprintable() and not guard.banned(text):
                    yield Partial(index, text)
                continue
            _check(text, guard)
            if words_of(text) in map(words_of, (*draft.texts.values(), *draft.outline.avoided)):
                raise Unusable(f"this has been used already: {text}")
            names, place = draft.required(index)
            lacking = [n for n in (*names, place) if n and not facts.mentions(text, n)]
            if lacking and guard.english:  # another language may inflect them
                raise Unusable(f"sentence {key} must have, spelt just so: {'; '.join(lacking)}")
            yield Sentence(index, facts.as_sentence(text))

    def _headed(self, draft: Draft, slots: range, wanted: list[str]) -> dict[str, Any]:
        titling = "title" in wanted
        told = [{"text": draft.texts[index]} for index in slots] if titling else []
        scenes = draft.overview(slots, _OVERVIEW)
        brief = (replace(scene, descriptions=scene.descriptions[:2]) for scene in scenes)
        album = {
            "slots": told[:: 1 + len(told) // _OVERVIEW] or list(map(request.slot, brief)),
            "language": draft.options.language or "English",
            "occasion": draft.occasion,
            "sombre": draft.guard.sombre if titling else None,
            "avoid": draft.titles[-_AVOIDED:],
            "wanted": wanted,
        }
        return self._heading(json.dumps(album), draft.guard, draft.options.seed if titling else 0)

    def _ask_heading(self, asked: str, guard: Guard, seed: int) -> dict[str, Any]:
        album, tries = json.loads(asked), 0
        while True:
            try:
                if len(album["slots"]) > 1 and not self._server.fits(request.messages(album)):
                    raise TooLong
                values = self._values(album, seed and seed + tries, wait=True)
                found = {key: value for key, value, _ in values}
                for key in found.keys() - {"sombre"}:
                    _check(found[key], replace(guard, title=key == "title"))
                return found
            except TooLong:
                if len(album["slots"]) == 1:
                    raise
                album["slots"] = album["slots"][::2]
            except Unusable as fault:
                album["fault"], tries = str(fault), tries + 1
                if tries == TRIES:
                    raise self._given_up(fault) from None

    def _values(
        self, album: dict[str, Any], seed: int, wait: bool
    ) -> Iterator[tuple[str, Any, bool]]:
        """Each wanted key in turn, with its value so far and whether that is complete."""
        wanted, reply = list(album["wanted"]), ""
        settings: dict[str, Any] = {"response_format": request.response_format(wanted)}
        settings |= {"seed": seed % 2**31} if seed else {}

        def news() -> Iterator[tuple[str, Any, bool]]:
            found = request.fields(reply)
            while wanted and (key := wanted[0]) in found:
                value, complete = found[key]
                if isinstance(value, bool) != (key == "sombre"):
                    raise Unusable(f'"{key}" cannot be {json.dumps(value)}')
                yield key, value, complete
                if not complete:
                    return
                wanted.pop(0)

        for reply in self._server.reply(request.messages(album), **settings):
            # What does not open as JSON may be thinking, with drafts in it.
            is_json = reply.lstrip().startswith(("{", "`"))
            values = request.fields(reply).values() if is_json else ()
            runs_on = any(len(str(value)) > _LINE_CHARACTERS for value, _ in values)
            if runs_on or reply.endswith(" " * 100) or len(reply) > _REPLY_CHARACTERS:
                raise Unusable(f"no text may have over {_LINE_CHARACTERS} characters")
            if is_json and not wait:
                yield from news()
        yield from news()
        if wanted:
            raise Unusable(f'the reply must be JSON with "{wanted[0]}", and was: {reply[:100]}')

    def _given_up(self, fault: Unusable) -> NoUsableReply:
        return NoUsableReply(self._server.said(f"no usable reply in {TRIES} tries", fault))


def _part(draft: Draft, slots: range, wanted: Sequence[int]) -> dict[str, Any]:
    """What changes from try to try comes last, so that the server need not read the rest again."""
    listed = []
    for index in slots:
        names, place = draft.required(index) if index in wanted else ((), None)
        required = {key: value for key, value in (("names", names), ("place", place)) if value}
        known = request.slot(draft.scenes[index], draft.texts.get(index))
        listed.append({"number": index + 1} | known | required)
    return {
        "slots": listed,
        "language": draft.options.language or "English",
        "voice": draft.options.voice,
        "occasion": draft.occasion,
        "sombre": draft.guard.sombre,
        "chapter": draft.position(slots),
        "before": draft.texts.get(slots.start - 1),
        "avoid": draft.outline.avoided[-_AVOIDED:],
        "wanted": [str(index + 1) for index in wanted],
    }


def _check(text: str, guard: Guard) -> None:
    codes = any(category(character) in ("Cc", "Cs") for character in text)
    if codes or len(text) > _LINE_CHARACTERS or not any(map(str.isalnum, text)):
        raise Unusable(f"each text must be plain words, of {_LINE_CHARACTERS} characters at most")
    if banned := sorted(guard.banned(f"{text}\n")):
        raise Unusable(f"these words or names may not be used: {', '.join(banned)}")
