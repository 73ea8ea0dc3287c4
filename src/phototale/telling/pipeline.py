"""The steps of a telling, which `Storyteller` takes in one go and the editor one at a time."""

import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from phototale.album import archives
from phototale.album.choosing import Sight
from phototale.album.decoding import picture_sha256
from phototale.album.events import Event
from phototale.album.photo import Photos
from phototale.album.shots import Shot, read_album
from phototale.errors import OptionError
from phototale.narrators.base import Partial, Sentence
from phototale.narrators.folders import ModelLike, open_narrator
from phototale.options import Options
from phototale.outline import Outline
from phototale.progress import Progress, silent
from phototale.runtime.sessions import Runtime
from phototale.story import Moment, Skipped, Story
from phototale.telling import evidence
from phototale.telling.gathering import gather, matching, require_photos
from phototale.telling.layout import (
    Layout,
    arrange,
    check_places,
    in_chapters,
    outline_of,
    with_cover,
)
from phototale.telling.selecting import TOLD_WHOLE, left_out, select, summary, with_silent
from phototale.telling.stream import Stream
from phototale.vision.encoders import encoder_named
from phototale.vision.encoding import look
from phototale.vision.siglip import Siglip

_TRIES = 4  # at a new wording, before the narrator is taken to have no more
_TELLING = {"names", "place", "language", "voice", "tone", "seed", "preset", "no_metadata"}


class Pipeline:
    def __init__(self, model: ModelLike, runtime: Runtime, cache: bool = True) -> None:
        self.runtime, self._cache = runtime, cache
        self.narrator = open_narrator(model, runtime, cache)
        self.encoder = encoder_named(self.narrator.encoder, runtime)
        self._prepared = self._loaded = False
        self._lock = threading.RLock()

    def prepare(self, notes: bool = False) -> None:
        """Download and build whatever is missing, here, where Ctrl-C can stop it."""
        with self._lock:
            if notes or not self._prepared:
                self.narrator.prepare()  # first: it may say what all will cost, or refuse
                self._prepare_encoder(notes)
                self._prepared = True

    def load(self) -> None:
        with self._lock:
            if not self._loaded:
                self.prepare()
                self.narrator.load()
                self._loaded = True

    def lay_out(
        self, photos: Photos | Event, options: Options, progress: Progress = silent
    ) -> Layout:
        self.narrator.check(options)
        album = gather(photos, options)
        check_places(options, min(len(album.shots), options.sentences or len(album.shots)))
        self.prepare()
        sights, unreadable = self.look(album.shots, progress, meanwhile=self.load)
        if self.narrator.large and isinstance(self.encoder, Siglip):
            self.encoder.unload()
        require_photos(sights, skipped := album.skipped + unreadable)
        kept, covers = matching(album.shots, options.keep), matching(album.shots, options.covers)
        if len(covers) > 1:
            raise OptionError(f"{options.cover}: given to cover, but {len(covers)} photos match it")
        shown, notices = select(sights, kept | covers, options)
        left = left_out(sights, shown)
        if len(sights) > TOLD_WHOLE:  # a short album's notice names them
            notices += summary([each for each in left if each.reason != "not chosen"])
        layout = with_cover(arrange(with_silent(shown, kept, options), options), sights, covers)
        notices, left = album.notices + notices, album.left_out + left
        return replace(in_chapters(layout), skipped=skipped, notices=notices, left_out=left)

    def look(
        self,
        shots: Sequence[Shot],
        progress: Progress = silent,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> tuple[list[Sight], list[Skipped]]:
        if not self._prepared:
            self._prepare_encoder()
        return look(shots, self.encoder, self.runtime.workers, progress, self._cache, meanwhile)

    def sights_of(
        self, moments: Sequence[Moment], photos: Photos | None, progress: Progress
    ) -> dict[str, Sight]:
        """Those of the told photos that are in `photos` or at their paths, by their hash."""
        told = [m for m in moments if m.photo and not (m.imagined or m.silent)]
        files = (m.path if m.in_memory else m.photo for m in told)
        there = [file for file in dict.fromkeys(files) if file and archives.is_file(file)]
        shots = read_album(there).shots if there else []
        if photos is not None:
            wanted = {moment.sha256 for moment in told}
            given = read_album(photos, recursive=True).shots
            shots += [shot for shot in given if shot.photo.sha256() in wanted]
        sights = self.look(shots, progress)[0]
        # A photo that has been rated or tagged since goes by the hash that it had.
        was = {m.picture_sha256: m.sha256 for m in told if m.picture_sha256 and m.sha256}
        earlier = {was.get(picture_sha256(s.shot.photo) or "", s.sha256): s for s in sights}
        return earlier | {sight.sha256: sight for sight in sights}

    def stream(self, layout: Layout, options: Options, progress: Progress = silent) -> Stream:
        self.narrator.check(options)
        self.load()
        outline = self.outline(layout, options)
        moments = [
            evidence.dated(m, s.sight.shot if s.sight and not options.no_metadata else None)
            for m, s in zip(layout.moments, layout.slots, strict=True)
        ]
        notices = [*layout.notices, *evidence.used_facts_notice(layout.told, outline.slots)]
        if not (self.narrator.reads_facts or options.no_metadata):
            notices += evidence.unused_facts_notice(
                layout.told, self.narrator.name, self.narrator.facts_hint
            )
        start = Story(
            moments=(),
            skipped=tuple(layout.skipped),
            title=options.title,
            model=self.narrator.name,
            options=options.recorded(),
            notices=(*notices, *evidence.lost_names_notice(layout.told, options)),
            occasion=options.about,
        )
        told = self.narrator.narrate(outline, progress) if outline.slots else iter(())
        stream = Stream(start, moments, outline, told)
        stream.left_out = layout.left_out
        return stream

    def wordings(
        self,
        story: Story,
        index: int,
        sights: Mapping[str, Sight],
        avoid: Sequence[str] = (),
        progress: Progress = silent,
    ) -> Iterator[Partial | Sentence]:
        """New sentences for `story.moments[index]`, for as long as the narrator has any, each
        after any `Partial` starts of it. `sights` go by `Moment.sha256`."""
        options, moment = options_of(story), story.moments[index]
        self.narrator.check(options)
        self.load()
        # A neighbour that still waits for its sentence is left out, or it would be written too.
        around = {n: m for n, m in enumerate(story.moments) if m.text and not m.silent}
        around = dict(sorted((around | {index: replace(moment, text="", silent=False)}).items()))
        layout = Layout.of([(m, sights.get(m.sha256 or "")) for m in around.values()])
        outline = self.outline(layout, options)
        slot, used, misses = list(around).index(index), list(filter(None, [moment.text, *avoid])), 0
        part = next(span for span in outline.spans if slot in span)  # no other needs describing
        slots = [s if n in part else replace(s, sight=None) for n, s in enumerate(outline.slots)]
        outline = replace(outline, slots=slots)
        while misses < _TRIES:
            # Seeded by the wordings so far: asking again gives another, and the same each time.
            seed = options.seed + misses + zlib.crc32(ascii(used).encode()) * bool(used)
            turn = replace(outline, options=replace(options, seed=seed), avoided=tuple(used))
            misses += 1
            for told in self.narrator.narrate(turn, progress):
                if isinstance(told, Partial) and told.slot == slot:
                    yield told
                elif isinstance(told, Sentence) and told.slot == slot:
                    if (text := " ".join(told.text.split())) and text not in used:
                        used, misses = [*used, text], 0
                        yield replace(told, text=text)
                    break

    def outline(self, layout: Layout, options: Options) -> Outline:
        """What the narrator is given, by the chapters that the moments have."""
        chapters = [moment.chapter for moment in layout.moments if not moment.silent]
        informed = self.narrator.reads_facts and not options.no_metadata
        slots = evidence.with_facts(layout.told, bool(options.place)) if informed else layout.told
        return outline_of(slots, options, chapters)

    def _prepare_encoder(self, notes: bool = False) -> None:
        if isinstance(self.encoder, Siglip):
            for tower in ("photo", "text")[: 1 + notes]:
                self.encoder.prepare(tower)


def options_of(story: Story) -> Options:
    """Those with which more of it is written. Its title and occasion stand, whoever chose them."""
    given = {name: value for name, value in story.options.items() if name in _TELLING}
    return Options.of(given | {"title": story.title or None, "about": story.occasion or None})
