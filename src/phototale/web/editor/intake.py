"""Taking a folder's photos into a story, whether it is the user's album or has been uploaded."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from phototale.album import archives
from phototale.album.choosing import Sight
from phototale.album.decoding import decode
from phototale.album.events import find_events
from phototale.album.ordering import GUESSED
from phototale.album.photo import Photo
from phototale.album.shots import Shot, read_album
from phototale.errors import PhotoError, PhototaleError
from phototale.progress import Progress
from phototale.render.headings import dates
from phototale.story import Moment, Skipped
from phototale.web.editor import choosing
from phototale.web.editor.draft import Draft, photo_id
from phototale.web.editor.editor import Editor
from phototale.web.editor.history import UndoStep


def open_story(editor: Editor, folder: Path | None, recursive: bool) -> None:
    """Find the story's photos, and take in and tell `folder`'s. It runs in the background."""
    store, photos = editor.store, editor.photos
    try:
        with editor.activity.working() as progress:
            gone = (k for k, m in store.draft.aside.items() if not archives.is_file(m.file or ""))
            photos.find([*store.draft.told, *gone])
            if folder:
                take(editor, folder, recursive, progress)
            now = store.version
            if not (now.draft.told or now.draft.memory.events or now.undo or now.redo):
                choosing.begin(editor, progress)
            photos.shots(store.draft.told)
            if folder:
                editor.writing.start()
    except PhototaleError as error:
        editor.album_errors[store.version.revision] = str(error)
    finally:
        editor.opened.set()
    with suppress(PhototaleError):
        photos.identity.record_pixels(photos.find(store.draft.told).values())


def take(
    editor: Editor, folder: Path, recursive: bool, progress: Progress, uploaded: bool = False
) -> None:
    """New photos are set aside. An empty story then chooses among them, or offers their events.
    Any other takes in a few that were `uploaded`."""
    store, photos = editor.store, editor.photos
    album = read_album([folder.resolve()], recursive=recursive)
    photos.known |= {shot.photo.id: shot for shot in album.shots}
    hashes, skipped = _hashed(editor, album.shots, progress)
    photos.search([*photos.folders, folder])
    photos.find(store.draft.everything if photos.lost else ())
    keys = _set_aside(editor, hashes, [*album.skipped, *skipped], uploaded)
    if not store.draft.told and not store.draft.listed("removed"):
        if keys and not _offer_events(editor, progress):
            choosing.begin(editor, progress)
    elif uploaded and len(keys) <= choosing.TAKEN_WHOLE:
        step = UndoStep("Add photos")
        store.edit(step, lambda d: choosing.added(editor, d, [k for k in keys if k in d.aside]))
    elif keys:
        store.amend(lambda draft: draft.remembering(spare=True))
    store.amend(lambda d: d.noticing(n for n in album.notices if not n.startswith(GUESSED)))


def _hashed(
    editor: Editor, shots: Sequence[Shot], progress: Progress
) -> tuple[dict[str, str], list[Skipped]]:
    draft, hashes, skipped = editor.store.draft, {}, []
    known = {moment.file for moment in draft.everything.values()}

    def read(photo: Photo) -> str:
        if draft.told and photo.id not in known:  # a first choice finds damage by itself
            decode(photo, 64)
        return editor.photos.identity.sha256(photo.id)

    with ThreadPoolExecutor(4) as pool:
        work = {s.photo.id: pool.submit(read, s.photo) for s in shots}
        for done, (file, future) in enumerate(work.items()):
            progress("Reading", done, len(work))
            try:
                hashes[file] = future.result()
            except PhotoError as error:
                skipped.append(Skipped(file, error.reason))
    return hashes, skipped


def _set_aside(
    editor: Editor, hashes: Mapping[str, str], skipped: list[Skipped], uploaded: bool
) -> list[str]:
    """Gives the ids of the photos that are new, or are uploaded again."""
    draft, keys, new = editor.store.draft, dict[str, None](), {}
    # A photo that was never used is whatever its file now holds.
    unused = {m.file: key for key, m in draft.aside.items() if not m.edited}
    changed = {unused[file]: (file, sha256) for file, sha256 in hashes.items() if file in unused}
    moments = dict(draft.relocated(changed).everything)
    known = {m.sha256: key for key, m in moments.items()}
    files = {moment.file for moment in moments.values()}
    for file, sha256 in hashes.items():
        if file in files:
            continue
        if (key := known.get(sha256)) is None:
            taken = photo_id(sha256) in moments  # by a photo whose file has since changed
            key = known[sha256] = photo_id(sha256[16:] if taken else sha256)
            new[key] = moments[key] = Moment(file, "", sha256=sha256)
        elif not uploaded or key in keys or key in draft.told:
            skipped.append(Skipped(file, f"a copy of {Path(moments[key].photo or '').name}"))
            continue
        keys[key] = None
    if uploaded:
        skipped = [Skipped(Path(each.photo).name, each.reason, in_memory=True) for each in skipped]

    def change(draft: Draft) -> Draft:
        """An album's own list of what is left out replaces its last, and an upload's adds to it."""
        earlier = (each for each in draft.story.skipped if uploaded or each.in_memory)
        draft = draft.with_story(skipped=tuple(dict.fromkeys([*earlier, *skipped])))
        return replace(draft, aside={**draft.aside, **new}).relocated(changed)

    editor.store.amend(change)
    return list(keys)


def _offer_events(editor: Editor, progress: Progress) -> bool:
    draft = editor.store.draft
    shots = editor.photos.shots(draft.aside)
    ids = {shot.photo.id: key for key, shot in shots.items()}

    def look(some: Sequence[Shot]) -> list[Sight]:
        keys = [ids[shot.photo.id] for shot in some]
        return list(editor.photos.sights(draft, keys, progress).values())

    events = []
    for event in find_events(list(shots.values()), look)[0]:
        days = [Moment(None, "", date=day.isoformat()) for day in (event.first, event.last)]
        name = " · ".join(filter(None, [dates(draft.story, days), event.town]))
        events.append((name, tuple(ids[shot.photo.id] for shot in event.shots)))
    editor.store.amend(lambda d: d.remembering(events=tuple(events) if events[1:] else ()))
    return bool(events[1:])
