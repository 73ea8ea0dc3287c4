"""`render`, and the files that it and `tell` were asked to write."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from phototale.cli.arguments import with_groups
from phototale.cli.console import say
from phototale.errors import AlbumError, OptionError, OutputError, PhotoError
from phototale.plurals import counted
from phototale.render.formats import check_companion, check_output, check_printing, stamp, write
from phototale.render.printing import Printing
from phototale.story import Story

ALBUM = "{album}"
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]


@dataclass(frozen=True)
class Outputs:
    """The options of `tell` and `render` that say what to write."""

    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write .html, .pdf, .md, .json or .txt. May be repeated.",
        ),
    ] = None
    force: Force = False
    paper: Annotated[
        str, Option(metavar="a4|letter|square|WxH", help="A book's paper, or its mm.")
    ] = "a4"
    font: Annotated[str | None, Option(metavar="FILE|NAME", help="A book's font.")] = None
    bleed: Annotated[
        float | None, Option(metavar="MM", help="Make a printer's files: the pages, and the cover.")
    ] = None
    spine: Annotated[
        float | None, Option(metavar="MM", help="The width that the printer asks for.")
    ] = None
    sidecars: Annotated[
        bool, Option("--write-xmp", help="Put each sentence in its photo's sidecar.")
    ] = False

    @property
    def paths(self) -> list[Path]:
        """Story files come first: if another fails, it can be made from them."""
        return sorted(dict.fromkeys(self.output or ()), key=lambda p: p.suffix.lower() != ".json")

    @property
    def printing(self) -> Printing:
        return Printing(self.paper, self.font, self.bleed, self.spine)

    def files(self, variants: int = 1) -> list[Path]:
        """With those whose names the user did not give: variants, and a printer's covers."""
        told = [each for path in self.paths for each in tellings(path, variants)]
        return [*told, *filter(None, map(self.printing.cover_of, told))]

    def for_album(self, name: str) -> "Outputs":
        named = [Path(str(p).replace(ALBUM, name)) for p in self.paths if ALBUM in str(p)]
        return replace(self, output=named)

    def check(self, force: bool, variants: int = 1) -> None:
        """Refuse before the work is done, and not after."""
        books = [path for path in self.paths if path.suffix.lower() == ".pdf"]
        if self.printing != Printing() and not books:
            raise OptionError("--paper, --font and --bleed are for a book: add -o book.pdf")
        for book in books:
            check_printing(book, self.printing)
        self.check_files(force, variants)

    def check_files(self, force: bool, variants: int = 1) -> None:
        for path in self.paths:
            check_output(path, force)
        for path, times in Counter(self.files(variants)).items():
            if path not in self.paths:
                check_companion(path, force)
            if times > 1:
                raise OptionError(f"{path}: is both an output and another's variant or cover")

    def write(
        self,
        volumes: Sequence[Sequence[Story]],
        photos: Path | None = None,
        resume: bool = False,
        **naming: Any,
    ) -> None:
        """Each variant's stories, bound. With `resume`, a file that exists stays. Sidecars come
        first, and are not from variants."""
        failure = None
        for story in volumes[0] if self.sidecars else ():
            from phototale.render.sidecars import write_xmp

            try:
                say(f"Wrote {counted(len(write_xmp(story, photos=photos)), 'sidecar')}")
            except OutputError as error:
                failure = failure or error  # no reason to lose the story too
        for named in self.paths:
            for volume, path in zip(volumes, tellings(named, len(volumes)), strict=True):
                files = list(filter(None, [path, self.printing.cover_of(path)]))
                if resume and all(map(Path.exists, files)):
                    continue
                check_output(path, self.force)  # it may have appeared while the story was told
                write(volume, path, photos=photos, **vars(self.printing), **naming)
                if path != named and path.suffix.lower() == ".txt":
                    stamp(path)
                say(f"Wrote {' and '.join(map(str, files))}")
        if failure:
            raise failure


def tellings(path: Path, variants: int) -> list[Path]:
    """`story.html`, `story-2.html` and so on."""
    return [path, *(path.with_stem(f"{path.stem}-{n + 1}") for n in range(1, variants))]


@with_groups(outputs=Outputs)
def render(
    stories: Annotated[
        list[Path], Argument(help="Story files, or a folder of them, to bind as one.")
    ],
    outputs: Outputs,
    photos: Annotated[Path | None, Option(metavar="DIR", help="Where the photos are now.")] = None,
    title: Annotated[str | None, Option(help="The title of the whole.")] = None,
    cover: Annotated[str | None, Option(metavar="PHOTO", help="The cover, by its name.")] = None,
    accept_changes: Annotated[
        bool, Option("--accept-changes", help="Show changed photos, and leave out missing ones.")
    ] = False,
) -> None:
    """Write saved stories in another form. Needs no model."""
    if not (outputs.paths or outputs.sidecars):
        raise OptionError("say what to write: -o FILE, or --write-xmp")
    outputs.check(outputs.force)
    files = (f for p in stories for f in (sorted(p.glob("[!.]*.json")) if p.is_dir() else [p]))
    saved = {path: Story.load(path) for path in {file.resolve(): file for file in files}.values()}
    if not saved:
        raise AlbumError(f"{stories[0]}: no story files here")
    if accept_changes:
        from phototale.render.pictures import Finder, with_changes_accepted

        finder = Finder(photos)
        saved = {path: with_changes_accepted(story, finder) for path, story in saved.items()}
    whole = replace(outputs, output=[path for path in outputs.paths if ALBUM not in str(path)])
    if whole.paths != outputs.paths and len({path.stem.casefold() for path in saved}) < len(saved):
        raise OptionError(f"two story files have the same name, so {ALBUM} cannot part them")
    each = replace(outputs, sidecars=False)
    volumes = [(each.for_album(path.stem), [story]) for path, story in saved.items()]
    for wanted, _ in volumes:
        wanted.check_files(outputs.force)
    try:
        for wanted, volume in [*volumes, (whole, list(saved.values()))]:
            wanted.write([volume], photos, title=title, cover=cover)
    except PhotoError as error:
        for path, story in saved.items():
            if not accept_changes and any(m.photo == error.photo for m in story.moments):
                hint = "--accept-changes takes the photos as they are"
                raise AlbumError(f"{path}: {error}; {hint}") from error
        raise
