"""Where a draft's moments stand: their order, their chapters, and which are set aside.

A moment keeps its chapter's number through every change, so moving one never shifts another.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from math import inf

from phototale.album.ordering import GUESSED
from phototale.errors import Conflict, Missing
from phototale.story import Moment
from phototale.web.editor.draft import Draft, Moments


def with_notes(moments: Moments) -> dict[str | None, dict[str, Moment]]:
    """Each photo with the notes and gaps after it. Those before the first photo are under None."""
    groups: dict[str | None, dict[str, Moment]] = {None: (group := {})}
    for key, moment in moments.items():
        if moment.photo is not None:
            group = groups[key] = {}
        group[key] = moment
    return groups


def inserted(draft: Draft, key: str, moment: Moment, after: str | None) -> Draft:
    items = list(draft.told.items())
    place = 0 if after is None else items.index((after, draft.moment(after))) + 1
    chapter = items[max(0, place - 1)][1].chapter if items else 1
    items.insert(place, (key, replace(moment, chapter=chapter)))
    return _rearranged(draft, dict(items), draft.aside)


def reordered(draft: Draft, keys: Sequence[str], chapters: Mapping[str, int]) -> Draft:
    """A moment that lands outside its chapter, or the one given for it, joins the one there."""
    if sorted(keys) != sorted(draft.told):
        raise Conflict("The story has changed. The order must name each of its moments once.")
    told = {key: draft.told[key] for key in keys}
    told |= {key: replace(draft.moment(key), chapter=n) for key, n in chapters.items()}
    if list(told.items()) == list(draft.told.items()):
        return draft
    by_chapter = sorted(keys, key=lambda key: told[key].chapter)
    blocks = SequenceMatcher(None, keys, by_chapter, autojunk=False).get_matching_blocks()
    unmoved = {key for start, _, size in blocks for key in keys[start : start + size]}
    return _rearranged(draft.with_story(notices=()), _fitted(told, unmoved), draft.aside)


def without(draft: Draft, keys: Collection[str]) -> Draft:
    """Photos go aside with their sentences and notes. A note or a gap by itself is gone."""
    groups, gone = with_notes(draft.told), {key: draft.moment(key) for key in keys}
    leaving = {k: m for key in gone for k, m in groups.get(key, {}).items()}
    told = {k: m for k, m in draft.told.items() if k not in gone and k not in leaving}
    draft = draft.remembering(order=tuple(_order(draft)))
    return _rearranged(draft, told, {**draft.aside, **leaving})


def brought_in(draft: Draft, keys: Collection[str], times: Mapping[str, float]) -> Draft:
    """Each returns to where it was. One that is new follows the photo taken last before it."""
    if any(key not in draft.aside or draft.aside[key].photo is None for key in keys):
        raise Missing("That photo is not set aside.")
    order, groups = _order(draft), with_notes(draft.aside) | with_notes(draft.told)
    fixed = {key for key in order if key in draft.told}
    for key in sorted(set(keys) - set(order), key=lambda key: (times.get(key, inf), key)):
        time = times.get(key, inf)
        earlier = [(times[k], n + 1) for n, k in enumerate(order) if times.get(k, inf) < time]
        order.insert(max(earlier, default=(0, 0))[1] if key in times else len(order), key)
        near = min(fixed & times.keys(), key=lambda k: abs(times[k] - time), default=None)
        if near:
            groups[key][key] = replace(groups[key][key], chapter=draft.told[near].chapter)
    wanted = [None, *(key for key in order if key in fixed or key in keys)]
    told = _fitted({k: m for key in wanted for k, m in groups[key].items()}, draft.told, keys)
    aside = {key: moment for key, moment in draft.aside.items() if key not in told}
    return _rearranged(draft.remembering(order=tuple(order)), told, aside)


def with_new_days(draft: Draft, new: Collection[str], days: Mapping[str, date]) -> Draft:
    """New photos at either end of a chapter get one of their own, if they are of another day."""
    chapters = {key: moment.chapter for key, moment in draft.told.items() if key in days}
    for keys in [list(each) for _, each in groupby(chapters, chapters.get)]:
        old = [place for place, key in enumerate(keys) if key not in new] or [0]
        for place, (before, key) in enumerate(pairwise(keys), 1):
            if days[before] != days[key] and not old[0] < place <= old[-1]:
                number = draft.told[key].chapter
                title = draft.headings.get(number)
                draft = divided(draft, key, opens=True)
                if place <= old[0]:  # the title stays with the photos that had it
                    draft = with_headings(draft, {number: None, number + 1: title})
    return draft


def swapped(draft: Draft, key: str, other: str) -> Draft:
    """The other photo takes its place and its notes, and any sentence that the user gave it."""
    old, new = draft.photo(key), draft.aside.get(other)
    if new is None or new.photo is None:
        raise Missing("That photo is not set aside.")
    new = replace(new, cover=old.cover)
    if not new.edited and not new.imagined:
        text = old.text if old.edited else "" if old.silent else new.text
        new = replace(new, text=text, edited=old.edited, silent=old.silent)
    order = [each for each in _order(draft) if each != other]
    order.insert(order.index(key) + 1, other)
    coming = with_notes(draft.aside)[other] | {other: new}
    coming = {each: replace(moment, chapter=old.chapter) for each, moment in coming.items()}
    told: dict[str, Moment] = {}
    for each, moment in draft.told.items():
        told |= coming if each == key else {each: moment}
    aside = {k: m for k, m in draft.aside.items() if k not in coming}
    aside[key] = replace(old, cover=False)
    return _rearranged(draft.remembering(order=tuple(order)), told, aside)


def marked(draft: Draft, keys: Collection[str], wanted: bool) -> Draft:
    """Records that the user put these photos in, or took them out."""
    moments = draft.everything
    hashes = {m.sha256: None for key in keys if (m := moments.get(key)) and m.sha256}
    lists = {
        name: [h for h in draft.listed(name) if h not in hashes] for name in ("kept", "removed")
    }
    lists["kept" if wanted else "removed"] += hashes
    return draft.with_options(**lists)


def divided(draft: Draft, key: str, opens: bool) -> Draft:
    """Starts a chapter at this moment, or joins the chapter that it starts to the one before."""
    keys, number = list(draft.told), draft.moment(key).chapter
    place = keys.index(key)
    before = draft.told[keys[place - 1]].chapter
    if place == 0 or (before != number) == opens:
        return draft
    if opens:
        later = {*keys[place:], *(k for k, m in draft.aside.items() if m.chapter > number)}
        draft = draft.each(lambda k, m: replace(m, chapter=m.chapter + 1) if k in later else m)
        old = draft.story.headings
        return draft.with_story(headings=(*old[:number], None, *old[number:]), ideas=())
    draft = draft.each(lambda _, m: replace(m, chapter=before) if m.chapter == number else m)
    joined = draft.headings.get(before) or draft.headings.get(number)
    return with_headings(draft, {before: joined, number: None}).with_story(ideas=())


def renamed(draft: Draft, key: str, title: str) -> Draft:
    """Gives the moment's chapter a title of the user's."""
    draft = with_headings(draft, {draft.moment(key).chapter: title})
    typed = {*draft.listed("typed_headings"), title}
    return draft.with_options(typed_headings=[h for h in draft.story.headings if h and h in typed])


def with_headings(draft: Draft, changes: Mapping[int, str | None]) -> Draft:
    titles = draft.headings | dict(changes)
    return draft.with_story(headings=tuple(map(titles.get, range(1, max(titles, default=0) + 1))))


def _order(draft: Draft) -> list[str]:
    """The told photos, each followed by those that stood after it until they left."""
    following: dict[str | None, list[str]] = {None: (group := [])}
    for key in draft.memory.order:
        if key in draft.told:
            group = following[key] = []
        elif key in draft.aside:
            group.append(key)
    photos = (key for key, moment in draft.told.items() if moment.photo is not None)
    return following[None] + [each for key in photos for each in (key, *following.get(key, ()))]


def _fitted(told: Moments, fixed: Collection[str], returning: Collection[str] = ()) -> Moments:
    """Each moment that is not `fixed` joins the chapter before it, unless the one after it is its
    own. One that is `returning` may also bring back a chapter that had left with it."""
    upcoming = [moment.chapter for key, moment in told.items() if key in fixed][::-1]
    fitted: dict[str, Moment] = {}
    number = 0
    for key, moment in told.items():
        own, following = moment.chapter, upcoming[-1] if upcoming else inf
        if key in fixed:
            number = upcoming.pop()
        elif own == following or (key in returning and number < own < following):
            number = own
        elif not number:
            number = upcoming[-1] if upcoming else own
        fitted[key] = moment if own == number else replace(moment, chapter=number)
    return fitted


def _rearranged(draft: Draft, told: Moments, aside: Moments) -> Draft:
    """The other notices were about the photos that the story had."""
    notices = tuple(notice for notice in draft.story.notices if notice.startswith(GUESSED))
    return replace(draft.with_story(ideas=(), notices=notices), told=told, aside=aside)
