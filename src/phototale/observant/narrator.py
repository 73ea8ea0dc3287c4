"""The default narrator: a describer says what each photo shows, and a writer tells that.

Each of the two runs here or on a server. The occasion is the story's central idea.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from phototale.errors import OptionError
from phototale.narrators.base import Narrator, Notice, Occasion, Partial, Sentence, Title, Told
from phototale.observant.draft import Draft
from phototale.observant.model import Graphs, Model
from phototale.observant.scenes import LocalDescriber, Scenes
from phototale.observant.script import own_limit
from phototale.observant.writer import LocalWriter
from phototale.options import Options
from phototale.outline import Outline
from phototale.progress import Progress
from phototale.runtime.sessions import Runtime

if TYPE_CHECKING:
    from phototale.observant.remote_writer.settings import RemoteWriter


class Writer(Protocol):
    """It reads the draft and keeps to its guards. Only the narrator changes the draft."""

    def load(self, progress: Progress = ...) -> object: ...

    def occasion(self, draft: Draft) -> tuple[str, bool]:
        """What the album is about, and whether that is sombre."""

    def sentences(self, draft: Draft, part: range) -> Iterator[Partial | Sentence]:
        """For the slots that have no text, in order."""

    def title(self, draft: Draft, slots: range) -> str:
        """Of a chapter, or of the whole story."""


class ObservantNarrator(Narrator):
    large = True
    facts_hint = "--send-metadata sends them to the writer"

    def __init__(
        self,
        folder: Path,
        runtime: Runtime,
        cache: bool = True,
        remote: "RemoteWriter | None" = None,
    ) -> None:
        model = Model.load(folder)
        self.name, self._graphs, self._remote = model.name, Graphs(model, runtime), remote
        self.writer: Writer = LocalWriter(folder, self._graphs, runtime)
        self._scenes = Scenes(LocalDescriber(self._graphs, runtime), cache)
        if remote:
            from phototale.observant.remote_writer.client import Server
            from phototale.observant.remote_writer.describer import ServerDescriber
            from phototale.observant.remote_writer.writer import ServerWriter

            self.name, self.reads_facts = f"remote:{remote.model}", remote.send_metadata
            self._server = Server(remote)
            self.writer = ServerWriter(self._server)
            if remote.send_photos:
                self._scenes = Scenes(ServerDescriber(self._server), cache)

    def check(self, options: Options) -> None:
        if options.preset not in (None, "default"):
            raise OptionError(f"{self.name} has no search, so no preset; try --model fluent")
        if not self._remote:
            options.require_english(self.name)

    def prepare(self) -> None:
        if not self._remote:
            self._graphs.prepare(self._graphs.all, self.name)
            return
        self._server.check()
        if not self._remote.send_photos:
            self._graphs.prepare(self._graphs.looking, "the describer")

    def worth_preloading(self) -> bool:
        return not self._remote and not self._graphs.lacking(self._graphs.all)

    def preload(self) -> None:
        self.writer.load()

    def narrate(self, outline: Outline, progress: Progress) -> Iterator[Told]:
        draft = Draft(outline, self._scenes(outline, progress))
        self.writer.load(progress)  # only now, so that a run needs the memory of one model
        progress("Writing", 0, len(draft.whole))
        draft.set_occasion(*self.writer.occasion(draft))
        yield Occasion(draft.occasion)
        chapters = {chapter.stop: chapter for chapter in outline.chapters or outline.spans}
        for number, part in enumerate(outline.spans, 1):
            yield from self._part(draft, part, progress)
            chapter = chapters.get(part.stop) if len(chapters) > 1 else None
            if chapter and not all(outline.slots[index].text for index in chapter):
                draft.titles.append(self.writer.title(draft, chapter))
                yield Title(draft.titles[-1], number)
        if not outline.options.title:
            yield Title(self.writer.title(draft, draft.whole))

    def _part(self, draft: Draft, part: range, progress: Progress) -> Iterator[Told]:
        if not self._remote and (limit := own_limit(draft.scenes[part.start : part.stop])):
            yield Notice(f"The writer read only the first {limit} bytes of each long caption.")
        written = self.writer.sentences(draft, part)
        for index in part:
            while index not in draft.texts:
                if isinstance(told := next(written), Partial):
                    yield told
                else:
                    draft.texts[index] = told.text
            progress("Writing", index + 1, len(draft.whole))
            yield draft.sentence(index)
        yield from written  # no more sentences, but a server's reply is checked at its end
