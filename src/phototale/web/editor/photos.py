"""A story's photos: where each is now, and what has been read from it, so that it is read once."""

import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from phototale.album import archives
from phototale.album.choosing import Sight
from phototale.album.decoding import decode, picture_sha256
from phototale.album.ordering import by_time, instants
from phototale.album.photo import Photo
from phototale.album.shots import Shot, read_album
from phototale.errors import AlbumError, Missing, PhotoError
from phototale.progress import Progress
from phototale.render.pictures import Finder
from phototale.story import Moment, Skipped
from phototale.telling.evidence import dated
from phototale.web.editor.draft import Draft, Moments
from phototale.web.editor.identity import Identity
from phototale.web.editor.models import Models
from phototale.web.editor.store import DraftStore

_UNDATED = 1e12  # seconds: later than any photo


class StoryPhotos:
    def __init__(self, store: DraftStore, identity: Identity, models: Models) -> None:
        self._store, self.identity, self._models = store, identity, models
        self._lock = threading.Lock()
        self._sights: dict[tuple[str, str, str], Sight] = {}
        self.known: dict[str | None, Shot] = {}
        """By file: what the headers said, of those that have been read."""
        self.damaged: dict[str | None, Skipped] = {}
        """By file: those that the encoder could not read."""
        self.lost: set[str] = set()
        """The ids of those that were not found when last looked for."""
        self.folders: dict[Path, Finder | None] = {}

    def search(self, folders: Iterable[Path | None]) -> None:
        """Look under `folders` for whatever is not where it was. Each is listed when needed."""
        self.folders = dict.fromkeys(folder.resolve() for folder in folders if folder)

    def find(self, keys: Iterable[str], required: bool = False) -> dict[str, tuple[str, str]]:
        """The file and the hash of each that is found. The story is corrected to match."""
        moments, found = self._store.draft.everything, {}
        for key in keys:
            if (moment := moments.get(key)) is None or moment.photo is None:
                if required:
                    raise Missing("The story has no such photo.")
            elif file := self._file(moment):
                found[key] = file, self.identity.sha256(file)
                self.lost.discard(key)
            else:
                self.lost.add(key)
                if required:
                    raise PhotoError(Path(moment.photo).name, "is not there, or has changed")
        if any(now != (moments[key].file, moments[key].sha256) for key, now in found.items()):
            self._store.amend(lambda draft: draft.relocated(found), visible=False)
        return found

    def accept(self, key: str) -> None:
        """Take whatever picture is now in the photo's file."""
        file = self._store.draft.photo(key).file or ""
        decode(photo := Photo(file, file), 64)
        now, picture = {key: (file, self.identity.sha256(file))}, picture_sha256(photo)
        self._store.amend(lambda draft: draft.relocated(now).changed(key, picture_sha256=picture))
        self.lost.discard(key)

    def shots(self, moments: Moments) -> dict[str, Shot]:
        """What the headers say, of those that can be read. It needs no model."""
        files = {m.file for m in moments.values() if m.file and m.file not in self.known}
        if new := sorted(filter(archives.is_file, files)):
            self.known |= {shot.photo.id: shot for shot in read_album(new, "time").shots}
        return {key: self.known[m.file] for key, m in moments.items() if m.file in self.known}

    def times(self, moments: Moments) -> dict[str, float]:
        """In order, and no two the same. Undated photos come last, by name."""
        shots = self.shots(moments)
        keys, captures = list(shots), [shot.capture for shot in shots.values()]
        seconds = instants(captures)
        order = by_time([shot.photo.name for shot in shots.values()], captures)
        return {keys[n]: (seconds[n] or _UNDATED) + rank / 1000 for rank, n in enumerate(order)}

    def dated(self, draft: Draft, keys: Collection[str]) -> Draft:
        """With the days and the towns of these photos, unless the story does without."""
        if draft.story.options.get("no_metadata"):
            return draft
        shots = self.shots({key: draft.told[key] for key in keys if key in draft.told})
        new = {k: replace(dated(draft.told[k], s), file_caption=None) for k, s in shots.items()}
        return replace(draft, told={**draft.told, **new})

    def sights(self, draft: Draft, keys: Iterable[str], progress: Progress) -> dict[str, Sight]:
        """Of those that are found and whole, without any caption that the user has deleted."""
        pipeline, moments = self._models.pipeline(draft.story.model), draft.everything
        found = self.find(keys)
        wanted = {key: (pipeline.encoder.identity, *each) for key, each in found.items()}
        new = {k: Moment(found[k][0], "") for k, each in wanted.items() if each not in self._sights}
        if shots := list(self.shots(new).values()):
            sights, skipped = pipeline.look(shots, progress)
            self.damaged |= {each.photo: each for each in skipped}
            for sight in sights:
                self._sights[pipeline.encoder.identity, sight.shot.photo.id, sight.sha256] = sight
        seen = {key: self._sights[each] for key, each in wanted.items() if each in self._sights}
        return {k: _uncaptioned(s) if moments[k].caption == "" else s for k, s in seen.items()}

    def _holds(self, file: str, moment: Moment) -> bool:
        if self.identity.holds(file, moment.sha256):
            return True
        return picture_sha256(Photo(file, file)) == (moment.picture_sha256 or "")

    def _file(self, moment: Moment) -> str | None:
        file, folders = moment.file, self.folders
        for each in [file, *(str(folder / Path(file).name) for folder in folders)] if file else ():
            if self._holds(each, moment):
                return each
        for folder in folders:
            with self._lock, suppress(AlbumError):  # the folder may have gone too
                finder = folders[folder] = folders[folder] or Finder(folder)
                each = str(Path(finder.photo(moment).id).absolute())
                if self._holds(each, moment):  # the finder's hash may be old
                    return each
        return None


def _uncaptioned(sight: Sight) -> Sight:
    return replace(sight, shot=replace(sight.shot, facts=replace(sight.shot.facts, caption=None)))
