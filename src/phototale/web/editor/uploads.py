"""Files sent from the page. They gather in a folder, which is then taken in as an album."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from phototale.album.clutter import HIDDEN, LIBRARY, reason_in_name
from phototale.album.decoding import decode
from phototale.album.finding import MOST_PHOTOS, role
from phototale.album.names import ARCHIVES, RAW
from phototale.album.photo import Photo
from phototale.errors import AlbumError, PhotoError
from phototale.files import private_folder
from phototale.story import Skipped
from phototale.web.editor import intake
from phototale.web.editor.draft import Draft, new_id
from phototale.web.editor.editor import Editor
from phototale.web.guard import MOST_UPLOAD_BYTES

AWAITED = "the upload did not finish; add it again"
_NEVER_CAME = "it did not arrive; add it again"


def announce(editor: Editor, files: Sequence[tuple[str, int]]) -> list[int]:
    """The places of those worth sending. Each photo counts as left out until it has arrived.
    Sidecars come first, so that no photo is here without the one that may hide it."""
    paths = [_safe(name) for name, _ in files]
    sidecars = [n for n, path in enumerate(paths) if role(path) == "sidecar"]
    entries = map(_as_left_out, paths, (size for _, size in files))
    left_out = {n: entry for n, entry in enumerate(entries) if entry}
    photos = [n for n, entry in left_out.items() if entry.reason == AWAITED]
    if len(photos) + len(editor.store.draft.everything) > MOST_PHOTOS:
        raise AlbumError(f"That is past the limit of {MOST_PHOTOS:,} photos a story.")
    names = {each.photo for each in left_out.values()}

    def change(draft: Draft) -> Draft:
        earlier = [
            Skipped(each.photo, _NEVER_CAME, True) if each.reason == AWAITED else each
            for each in draft.story.skipped
            if each.photo not in names
        ]
        once = dict.fromkeys(each for each in left_out.values() if each.reason != AWAITED)
        return draft.with_story(skipped=(*earlier, *once, *(left_out[n] for n in photos)))

    editor.store.amend(change)
    if not photos:
        _finish(editor)
    return photos and [n for n in sidecars if files[n][1] <= MOST_UPLOAD_BYTES] + photos


def add(editor: Editor, name: str, content: bytes) -> None:
    """A photo is kept only once it has been read whole."""
    path = _safe(name)
    if (entry := _as_left_out(path, len(content))) is None and role(path) == "sidecar":
        _write(editor, path, content)
        return
    try:
        if entry is None or entry.reason != AWAITED:
            raise PhotoError(path.name, entry.reason if entry else "not a photo")
        if path.suffix.lower() not in ARCHIVES | RAW:
            decode(Photo(path.name, content), 64)
    except PhotoError as error:
        _arrived(editor, path.name, [Skipped(path.name, error.reason, in_memory=True)])
        raise
    _write(editor, path, content)
    _arrived(editor, path.name, [])


def _arrived(editor: Editor, name: str, instead: list[Skipped]) -> None:
    def change(draft: Draft) -> Draft:
        skipped = list(draft.story.skipped)
        if (awaited := Skipped(name, AWAITED)) in skipped:
            place = skipped.index(awaited)
            skipped[place : place + 1] = instead
        return draft.with_story(skipped=tuple(skipped))

    editor.store.amend(change)
    if not any(each.reason == AWAITED for each in editor.store.draft.story.skipped):
        _finish(editor)


def _write(editor: Editor, name: PurePosixPath, content: bytes) -> None:
    with editor.uploading:
        batch = editor.store.draft.memory.upload or new_id()[:10]
        editor.store.amend(lambda draft: draft.remembering(upload=batch), visible=False)
        folder = private_folder(editor.store.owned.folder / batch)
        path = folder / name
        if path.exists() and path.read_bytes() != content:  # namesakes from two folders
            path = folder / new_id()[:10] / name.name
        editor.store.owned.write(path, content)


def _finish(editor: Editor) -> None:
    """Photos that the story did not take, such as copies and hidden ones, are not kept."""
    store = editor.store
    with editor.uploading, editor.activity.working() as progress:
        if not store.draft.memory.upload:
            return
        folder = store.owned.folder / store.draft.memory.upload
        if photos := [p for p in store.owned.files() if folder in p.parents and _is_photo(p)]:
            intake.take(editor, folder, True, progress, uploaded=True)
        used = {Path(m.file) for m in store.draft.everything.values() if m.file}
        store.owned.release(set(photos) - used - {p for each in used for p in each.parents})
        store.amend(lambda draft: draft.remembering(upload=None), visible=False)


def _is_photo(path: PurePath) -> bool:
    return role(PurePath(path.name)) == "photo" or path.suffix.lower() in ARCHIVES


def _as_left_out(path: PurePosixPath, size: int) -> Skipped | None:
    """What the list of files left out says of it. It names no hidden photo, and no clutter."""
    for folder in path.parent.parts:
        if reason := reason_in_name(folder):
            return Skipped(folder, reason, True) if reason in (HIDDEN, LIBRARY) else None
    if role(path) == "sidecar" or reason_in_name(path.name):
        return None
    if role(path) == "video":
        return Skipped(path.name, "a video", True)
    if not _is_photo(path):  # a folder may hold anything, but a file by itself was picked
        return None if path.parent.parts else Skipped(path.name, "not a photo", True)
    too_large = f"larger than the limit of {MOST_UPLOAD_BYTES // 10**6} MB"
    return Skipped(path.name, too_large if size > MOST_UPLOAD_BYTES else AWAITED, True)


def _safe(name: str) -> PurePosixPath:
    """A path that stays within its folder, and that every system takes."""
    path = PureWindowsPath(name)
    parts = (portable(part) for part in path.parts[bool(path.anchor) :] if part != "..")
    return PurePosixPath(*parts) if name.strip("./\\") else PurePosixPath("_")


def portable(name: str) -> str:
    """A file's name without what Windows forbids, and short enough for any system."""
    end = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*]', "_", name).encode(errors="ignore")[-150:]
    name = end.decode(errors="ignore").rstrip(". ") or "_"
    return re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", r"\1_", name)
