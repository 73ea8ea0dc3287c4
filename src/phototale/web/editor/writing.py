"""Having the model fill blanks and reword. It works from a copy of the draft, so no edit waits."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from phototale.album.choosing import Sight
from phototale.errors import Conflict, ModelError, PhotoError, PhototaleError
from phototale.narrators.base import Partial, Sentence
from phototale.progress import Progress, silent
from phototale.story import Moment, Story
from phototale.telling.layout import Layout
from phototale.telling.pipeline import options_of
from phototale.web.editor.activity import Activity
from phototale.web.editor.arranging import with_headings
from phototale.web.editor.draft import Draft
from phototale.web.editor.models import Models
from phototale.web.editor.photos import StoryPhotos
from phototale.web.editor.store import Change, DraftStore


class Writing:
    def __init__(
        self, store: DraftStore, photos: StoryPhotos, models: Models, activity: Activity
    ) -> None:
        self._store, self._photos, self._models, self._activity = store, photos, models, activity
        self._starting, self._reading_ahead = threading.Lock(), threading.Lock()
        self._failures: dict[int, str] = {}
        self._shown: dict[str, list[str]] = {}
        self.busy, self._next = False, ""
        self.growing: dict[str, str] = {}
        """By id: the start of the sentence that is being written."""
        self.offer: dict[str, object] | None = None
        """The `id` of the moment being reworded, its `wordings` so far, and the one `growing`."""

    @property
    def failure(self) -> str | None:
        """Why the blanks are still blank, until the user changes something."""
        return self._failures.get(self._store.version.changed_at)

    def start(self) -> None:
        """Fill the blanks in the background."""
        with self._starting:
            if not self.busy and self._store.draft.blanks:
                self.busy, self._failures = True, {}
                threading.Thread(target=self._run, daemon=True).start()

    def reword(self, key: str, count: int) -> list[str]:
        """New wordings. It stops early if the user changes the sentence, or asks about another."""
        draft, shown, found = self._store.draft, self._shown.setdefault(key, []), list[str]()
        if not (moment := draft.moment(key)).text:
            raise Conflict("That moment has no sentence to reword.")
        shown.append(moment.text)
        offer: dict[str, object] = {"id": key, "wordings": (), "growing": ""}
        self.offer = offer
        try:
            with self._activity.working(alone=True) as progress:
                for told in self._wordings(draft, key, list(dict.fromkeys(shown)), progress):
                    if whole := isinstance(told, Sentence):
                        found.append(told.text)
                    offer |= {"wordings": tuple(found), "growing": "" if whole else told.text}
                    now = self._store.draft.told.get(key)
                    if len(found) == count or self.offer is not offer or now != moment:
                        break
        finally:
            shown += found
            if self.offer is offer:
                self.offer = None
        return found

    def prepare(self, key: str) -> None:
        """Load a local writer, and have it read what it needs for this moment's next wording.
        It gives way to any real work, which will also report whatever goes wrong here."""
        self._next = key
        with self._reading_ahead, suppress(PhototaleError):
            draft = self._store.draft
            if draft.told and not (draft.blanks or self.offer) and key == self._next:
                pipeline = self._models.pipeline(draft.story.model)
                if pipeline.narrator.worth_preloading():
                    pipeline.load()
                    pipeline.narrator.preload()
                    if key in draft.spoken:
                        next(self._wordings(draft, key, (), silent), None)

    def _wordings(
        self, draft: Draft, key: str, avoid: Sequence[str], progress: Progress
    ) -> Iterator[Partial | Sentence]:
        """New ones for this moment, as `Storyteller.reword` gets them."""
        story, chapter = draft.as_read(), draft.moment(key).chapter
        near = [k for k, m in draft.spoken.items() if m.chapter == chapter and not m.silent]
        seen = self._sights(draft, [*near, key], [key], progress)
        sights = {draft.told[k].sha256 or "": sight for k, sight in seen.items()}
        index = list(draft.spoken).index(key)
        return self._models.pipeline(story.model).wordings(story, index, sights, avoid, progress)

    def _run(self) -> None:
        while True:
            version = self._store.version
            try:
                self._fill(version.draft)
            except PhototaleError as error:
                self._failures[version.changed_at] = str(error)
            except Exception as error:  # no request is waiting to report it
                logging.getLogger("phototale").exception(f"The model failed: {error!r}")
                self._failures[version.changed_at] = f"The model failed ({type(error).__name__})."
            with self._starting:
                self.growing = {}
                if self.failure or not self._store.draft.blanks:
                    self.busy = False
                    return

    def _fill(self, before: Draft) -> None:
        """Each sentence is saved as soon as it is written, until the user outdates the work."""
        if not (blanks := before.blanks):
            return
        alone = len(blanks) == 1 and bool(before.story.title)  # no need to read the whole story
        with self._activity.working(alone) as progress:
            for change in (self._one if alone else self._all)(before, progress):
                self._store.amend(partial(_if_wanted, before, change))
                if _request(self._store.draft) != _request(before):
                    return

    def _one(self, draft: Draft, progress: Progress) -> Iterator[Change]:
        key = draft.blanks[0]
        for told in self._wordings(draft, key, (), progress):
            self.growing = {key: told.text}
            if isinstance(told, Sentence):
                yield partial(_with_sentence, key, told)
                return
        raise ModelError(f"{draft.story.model} wrote nothing.")

    def _all(self, draft: Draft, progress: Progress) -> Iterator[Change]:
        spoken, blanks = draft.spoken, draft.blanks
        seen = self._sights(draft, [k for k, m in spoken.items() if not m.silent], blanks, progress)
        layout = Layout.of([(moment, seen.get(key)) for key, moment in spoken.items()])
        pipeline = self._models.pipeline(draft.story.model)
        stream = pipeline.stream(layout, options_of(draft.story), progress)
        keys = list(spoken)
        stream.on_partial = lambda index, text: setattr(self, "growing", {keys[index]: text})
        for key, moment in zip(keys, stream, strict=False):
            if key in blanks:
                yield partial(_with_sentence, key, moment)
                yield partial(_with_titles, stream.story)
        yield partial(_with_titles, stream.finished())

    def _sights(
        self, draft: Draft, keys: Sequence[str], needed: Sequence[str], progress: Progress
    ) -> dict[str, Sight]:
        """A `needed` photo that cannot be seen is an error, or its sentence would be made up."""
        shown = [key for key in keys if draft.told[key].photo and not draft.told[key].imagined]
        self._photos.identity.record_pixels(self._photos.find(shown).values())
        seen = self._photos.sights(draft, shown, progress)
        for key in set(needed).intersection(shown) - seen.keys():
            name = Path(draft.told[key].photo or "").name
            reason = "cannot be read. Find it, remove it or write its sentence yourself."
            raise PhotoError(name, reason)
        return seen


def _request(draft: Draft) -> object:
    """What the model was asked for. Once this changes, what it is still writing is of no use."""
    story = draft.story
    options = replace(options_of(story), title=None, about=story.options.get("about"))
    moments = [
        (key, m.imagined, m.silent, m.note is None, m.caption, m.chapter)
        for key, m in draft.spoken.items()
    ]
    return story.model, options, moments


def _if_wanted(before: Draft, change: Change, draft: Draft) -> Draft:
    return change(draft) if _request(draft) == _request(before) else draft


def _with_sentence(key: str, new: Moment | Sentence, draft: Draft) -> Draft:
    if (moment := draft.moment(key)).text:
        return draft
    # After a correction, what the model saw is known to be wrong.
    seen = {} if moment.caption else {"shows": new.shows, "description": new.description}
    return draft.changed(key, text=new.text, **seen)


def _with_titles(told: Story, draft: Draft) -> Draft:
    """Takes what the draft lacks from the story written so far."""
    story = draft.story
    if not story.title and told.title_generated:
        draft = draft.with_story(title=told.title, title_generated=True)
    new = {n: h for n, h in enumerate(told.headings, 1) if draft.headings.get(n) is None}
    draft = with_headings(draft, new).noticing(told.notices)
    return draft.with_story(occasion=story.occasion or told.occasion, ideas=told.ideas)
