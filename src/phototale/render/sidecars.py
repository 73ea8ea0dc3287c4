"""Writing a story's sentences beside its photos, as XMP sidecars."""

import logging
import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from phototale.album.decoding import opened
from phototale.album.metadata.embedded import read_embedded
from phototale.album.metadata.record import facts_of
from phototale.album.metadata.sidecars import MOST_SIDECAR_BYTES, Sidecars
from phototale.album.names import PICTURES, RAW, split
from phototale.album.photo import Photo, Photos
from phototale.errors import OutputError, PhotoError
from phototale.files import write_file
from phototale.plurals import counted
from phototale.render.characters import printable
from phototale.render.inherited import inherited
from phototale.render.pictures import Finder, listed
from phototale.render.xmp import DESCRIPTION, Packet
from phototale.story import Story, check_story

_log = logging.getLogger("phototale")
_OWNER = "{http://ns.adobe.com/photoshop/1.0/}SidecarForExtension"
_RAW_FILE = "{http://ns.adobe.com/camera-raw-settings/1.0/}RawFileName"


def write_xmp(story: Story, *, photos: Photos | None = None) -> list[Path]:
    """Put each photo's sentence in its XMP sidecar, and give the sidecars that now hold one.

    No photo is changed, and no caption of the user's is replaced. A hidden or silent photo loses
    the model's earlier sentence. If some cannot be written, the rest are, and then an
    `OutputError` names the first. `photos` is as for `write`.
    """
    check_story(story)
    photos = listed(photos)
    finder, beside, listing = Finder(photos), Sidecars(), cache(_by_stem)
    described: dict[Path, bool] = {}
    failures, fileless = [], 0
    for moment in (m for m in story.moments if m.photo is not None):
        sentence = "" if moment.imagined else printable(moment.text)
        try:
            photo = finder.photo(moment) if moment.file or photos else None
            if not (photo and photo.path and photo.path.is_file()):
                fileless += bool(sentence)
                continue
            path, *others = _sidecars(photo.path, listing(photo.path.parent))
            if path in described:
                continue
            for other in others if sentence else [path, *others]:
                _retract(other)
            caption = _caption(photo, photo.path, beside) if sentence else ""
            # Marked as ours, the user's own words would not be read as a caption again.
            if caption != sentence:
                described[path] = _put(path, photo, sentence, bool(caption), moment.edited)
        except PhotoError as error:
            failures += [str(error)] * bool(sentence)  # a hidden photo may have been deleted
        except OutputError as error:
            failures.append(str(error))
        except OSError as error:
            failures.append(f"{error.filename}: {str(error.strerror).lower()}")
    if fileless:
        _log.warning(f"no sidecar for {counted(fileless, 'photo')} in a zip file or in memory")
    if kept := sum(not done for done in described.values()):
        _log.info(f"Keeping the caption that {counted(kept, 'photo')} already had.")
    if failures:
        outcome = f"{counted(len(failures), 'sidecar')} not written, {len(described):,} written"
        raise OutputError(f"{failures[0]}; {outcome}")
    return list(described)


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        files.setdefault(split(path.name)[0], []).append(path)
    return files


def _sidecars(photo: Path, files: dict[str, list[Path]]) -> list[Path]:
    """The one to write, and then any that the photo shares with another file.

    It is `a.jpg.xmp`, unless there is only an `a.xmp`, and no other picture that it could be for.
    """

    def named(stem: str, suffixes: frozenset[str] | set[str]) -> list[Path]:
        return [path for path in files.get(stem, ()) if split(path.name)[1] in suffixes]

    stem, suffix = split(photo.name)
    own = photo.with_name(f"{photo.name}.xmp")
    if len(named(stem, {suffix})) > 1:
        return [own]  # of `a.jpg` and `A.jpg`, neither may take the other's
    long, short = named(stem + suffix, {".xmp"}), named(stem, {".xmp"})
    if long or not short or len(named(stem, PICTURES | RAW)) > 1 or _is_for_raw(short[0]):
        return [own if own in long or not long else long[0], *short]
    return short


def _is_for_raw(sidecar: Path) -> bool:
    """Adobe's programs say so in it, which counts when the raw file is kept elsewhere."""
    packet = _read(sidecar)
    names = [f"a.{suffix}" for suffix in packet.texts(_OWNER)] + packet.texts(_RAW_FILE)
    return any(split(name)[1] in RAW for name in names)


def _caption(photo: Photo, path: Path, beside: Sidecars) -> str | None:
    """Wherever the user wrote it: in a manager, a sidecar's description would hide it.

    A title has a field of its own, and stays in sight.
    """
    with opened(photo) as image:
        records = beside.of(path) + read_embedded(image)
    return facts_of([replace(each, titles=[]) for each in records], split(path.name)[0]).caption


def _put(path: Path, photo: Photo, sentence: str, captioned: bool, users: bool) -> bool:
    """Says whether the sentence is now the photo's description."""
    packet = _read(path)
    before = bytes(packet)
    if packet.only_ours():
        with opened(photo) as image:
            packet = inherited(image)
        if not captioned:
            packet.remove(DESCRIPTION.__eq__)  # a camera's, such as "SONY DSC"
    described = packet.put(sentence, not captioned, users)
    if bytes(packet) != before:
        write_file(path, bytes(packet))
    return described


def _retract(path: Path) -> None:
    try:
        packet = _read(path)
    except OutputError:
        return  # what cannot be read shows no sentence either
    if packet.retract():
        write_file(path, bytes(packet))


def _read(path: Path) -> Packet:
    if not os.path.lexists(path):
        return Packet(b"")
    if not path.is_file() or path.resolve().suffix.lower() != ".xmp":
        raise OutputError(f"{path}: not a sidecar file")
    if path.stat().st_size > MOST_SIDECAR_BYTES:
        raise OutputError(f"{path}: larger than the limit of {MOST_SIDECAR_BYTES // 10**6} MB")
    try:
        return Packet(path.read_bytes())
    except ValueError as error:
        raise OutputError(f"{path}: {error}, so it is left as it is") from error
