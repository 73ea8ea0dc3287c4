"""One open story: all that its requests and its background work share."""

import threading
from typing import Any

from phototale.web.editor.activity import WORKING, Activity
from phototale.web.editor.identity import Identity
from phototale.web.editor.models import Models
from phototale.web.editor.photos import StoryPhotos
from phototale.web.editor.store import DraftStore
from phototale.web.editor.writing import Writing


class Editor:
    def __init__(self, store: DraftStore, identity: Identity, models: Models) -> None:
        self.store, self.models, self.activity = store, models, Activity()
        self.photos = StoryPhotos(store, identity, models)
        self.writing = Writing(store, self.photos, models, self.activity)
        self.uploading, self.opened = threading.Lock(), threading.Event()
        self.album_errors: dict[int, str] = {}
        """By revision: why its album was unusable."""

    @property
    def status(self) -> dict[str, Any] | None:
        busy = self.writing.busy or not self.opened.is_set()
        return self.activity.status or (WORKING if busy else None)

    @property
    def trouble(self) -> str | None:
        if error := self.store.history_error:
            return f"Your changes are saved, but cannot be undone for now. {error}"
        return self.album_errors.get(self.store.version.revision)
