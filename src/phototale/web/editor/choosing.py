"""Which of an album's photos are in the story, and which of those have a sentence."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from phototale.album.choosing import Sight, choose, passed_over
from phototale.album.days import day_of
from phototale.album.ordering import doubt
from phototale.options import Options
from phototale.progress import Progress
from phototale.telling.layout import Layout, in_chapters, with_cover
from phototale.telling.selecting import select
from phototale.web.editor import arranging
from phototale.web.editor.draft import Draft
from phototale.web.editor.editor import Editor
from phototale.web.editor.store import Change

TAKEN_WHOLE = 24
"""So many photos were picked by hand, and all go in. From more, the editor chooses."""
_NEARBY, _DAY = 12, 86_400  # photos, and seconds


def _brought_in(editor: Editor, draft: Draft, keys: Collection[str]) -> Draft:
    moments = {key: m for key, m in draft.everything.items() if key in draft.told or key in keys}
    shots, new = editor.photos.shots(moments), set(keys) - set(draft.memory.order)
    draft = arranging.brought_in(draft, keys, editor.photos.times(moments))
    days = {key: day for key, shot in shots.items() if (day := day_of(shot))}
    return editor.photos.dated(arranging.with_new_days(draft, new, days), keys)


def added(editor: Editor, draft: Draft, keys: Collection[str]) -> Draft:
    """Brought in by the user, so that no later choice takes them out."""
    return arranging.marked(_brought_in(editor, draft, keys), keys, wanted=True)


def nearby(editor: Editor, key: str) -> dict[str, float | None]:
    """The photos set aside that were taken nearest, and the seconds after this one of each."""
    draft = editor.store.draft
    pool = {key: draft.photo(key), **draft.aside}
    times, shots = editor.photos.times(pool), editor.photos.shots(pool)
    own, timed = times.pop(key, 0), {k for k, shot in shots.items() if shot.time is not None}
    nearest = sorted(times, key=lambda other: abs(times[other] - own))[:_NEARBY]
    nearest = [other for other in nearest if abs(times[other] - own) < _DAY] or nearest
    return {k: round(times[k] - own) if {k, key} <= timed else None for k in times if k in nearest}


def begin(editor: Editor, progress: Progress) -> None:
    """The first choice of photos, with its chapters."""
    seen = _sights(editor, editor.store.draft, editor.store.draft.aside, progress)
    keys, sights = list(seen), list(seen.values())
    left = passed_over(sights)
    chosen = [key for index, key in enumerate(keys) if index not in left]
    if len(chosen) > TAKEN_WHOLE:
        best = {id(sight) for sight in select(sights, set(), Options())[0]}
        chosen = [key for key in keys if id(seen[key]) in best]

    def change(draft: Draft) -> Draft:
        damaged = editor.photos.damaged
        aside = {key: m for key, m in draft.aside.items() if m.edited or m.photo not in damaged}
        skipped = tuple(dict.fromkeys([*draft.story.skipped, *damaged.values()]))
        draft = replace(draft, aside=aside).with_story(skipped=skipped)
        if draft.told or not chosen:
            return draft
        draft = arranging.brought_in(draft, chosen, {key: n for n, key in enumerate(chosen)})
        draft = editor.photos.dated(draft, chosen)
        layout = Layout.of([(moment, seen.get(key)) for key, moment in draft.told.items()])
        moments = with_cover(in_chapters(layout), sights).moments
        draft = replace(draft, told=dict(zip(draft.told, moments, strict=True)))
        guess = doubt([seen[key].shot.capture for key in chosen])
        draft = draft.remembering(spare=bool(draft.aside), events=())
        return draft.noticing(filter(None, [guess]))

    editor.store.amend(change)


def resize(editor: Editor, photos: int | None, sentences: int | None, progress: Progress) -> Change:
    """What is in the story stays when more is asked for, and so does the user's own work."""
    before, removed = editor.store.draft, editor.store.draft.listed("removed")
    spare = [key for key, m in before.aside.items() if photos and m.sha256 not in removed]
    seen = _sights(editor, before, [*before.told, *spare], progress)

    def change(draft: Draft) -> Draft:
        if photos:
            now = [key for key, moment in draft.told.items() if moment.photo]
            there = {key: sight for key, sight in seen.items() if key in draft.everything}
            wanted = _resized(there, now, _held(draft), photos)
            draft = arranging.without(draft, set(now) - wanted)
            draft = _brought_in(editor, draft, wanted - set(now)).remembering(spare=False)
        if sentences:
            shown = {key: seen[key] for key in seen if key in draft.told}
            now = [key for key, m in draft.told.items() if m.photo and not m.silent]
            wanted = _resized(shown, now, [key for key in now if _own(draft, key)], sentences)
            for key in shown:
                draft = draft.silenced(key, key not in wanted)
        return draft

    return change


def _sights(
    editor: Editor, draft: Draft, keys: Iterable[str], progress: Progress
) -> dict[str, Sight]:
    """In the order in which they were taken."""
    seen = editor.photos.sights(draft, keys, progress)
    moments = editor.store.draft.everything
    return {key: seen[key] for key in editor.photos.times({key: moments[key] for key in seen})}


def _held(draft: Draft) -> list[str]:
    """The photos that the user wrote on, hid, added, or put a note after."""
    groups, kept = arranging.with_notes(draft.told), draft.listed("kept")
    photos = ((key, len(group) > 1) for key, group in groups.items() if key)
    return [k for k, noted in photos if noted or _own(draft, k) or draft.told[k].sha256 in kept]


def _own(draft: Draft, key: str) -> bool:
    moment = draft.told[key]
    return moment.edited or moment.imagined or bool(moment.caption)


def _resized(
    seen: Mapping[str, Sight], now: Sequence[str], held: Sequence[str], count: int
) -> set[str]:
    """`count` photos: some of those there are `now`, or all of those and more."""
    stay = {*(now if count >= len(now) else held), *(key for key in now if key not in seen)}
    keys = [key for key in seen if count >= len(now) or key in now]
    room = count - len(stay - seen.keys())
    if room >= len(keys):
        return {*stay, *keys}
    keep = [index for index, key in enumerate(keys) if key in stay]
    return stay | {keys[index] for index in choose([seen[key] for key in keys], room, keep)}
