"""`tell`."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from phototale.cli.arguments import numbered, with_groups
from phototale.cli.console import progress_bars
from phototale.cli.each import album_jobs, tell_each
from phototale.cli.events import event_jobs, listing
from phototale.cli.outputs import ALBUM, Outputs
from phototale.cli.printing import Printer
from phototale.cli.writer import Model, chosen_model
from phototale.errors import AlbumError, OptionError
from phototale.options import CHECKS, Options
from phototale.story import Story

Photos = Annotated[list[str], Argument(help="A folder, or photos in the order to tell them.")]
Hide = Annotated[list[int] | None, Option(metavar="N", help="Imagine the Nth photo told, from 1.")]
Threads = Annotated[int | None, Option(metavar="N", help="Use at most N threads.")]
Interpolate = Annotated[bool, Option("--interpolate", help="Imagine a moment between neighbours.")]
Recursive = Annotated[bool, Option("--recursive", "-r", help="Look in subfolders too.")]
Sentences = Annotated[int | None, Option(metavar="N", help="Choose N photos that cover the album.")]
LeftOut = Annotated[bool, Option("--left-out", help="Name each file that is left out, and why.")]
_Names = list[str] | None
_Date = Annotated[str | None, Option(metavar="DATE", help="Such as 2024-06-11, 2024-06 or 2024.")]


@with_groups(model=chosen_model, outputs=Outputs)
def tell(
    context: Context,
    photos: Photos,
    model: Model,
    outputs: Outputs,
    each: Annotated[
        bool, Option("--each", help="Tell each subfolder or zip, into -o 'books/{album}.pdf'.")
    ] = False,
    events: Annotated[
        bool, Option("--events", help="List the outings and trips; with -o, tell each as --each.")
    ] = False,
    since: _Date = None,
    until: _Date = None,
    left_out: LeftOut = False,
    as_json: Annotated[bool, Option("--json", help="Print the story file.")] = False,
    hide: Hide = None,
    interpolate: Interpolate = False,
    note: Annotated[_Names, Option(metavar="N TEXT", help="Put TEXT after photo N.")] = None,
    said: Annotated[
        _Names, Option("--say", metavar="N TEXT", help="Make TEXT photo N's sentence.")
    ] = None,
    caption: Annotated[
        _Names, Option(metavar="N TEXT", help="Tell the model what photo N shows.")
    ] = None,
    sentences: Sentences = None,
    photo_count: Annotated[
        int | None, Option("--photos", metavar="N", help="Show N photos; some have no sentence.")
    ] = None,
    cover: Annotated[str | None, Option(metavar="PHOTO", help="The book's cover.")] = None,
    every: Annotated[bool, Option("--all", help="Tell every photo of a long album.")] = False,
    keep: Annotated[
        _Names, Option(metavar="PHOTO", help="Always choose this name or pattern.")
    ] = None,
    exclude: Annotated[
        _Names, Option(metavar="PHOTO", help="Leave out this name or pattern.")
    ] = None,
    order: Annotated[
        str | None, Option(metavar="time|name|given", help="The photos' order.")
    ] = None,
    recursive: Recursive = False,
    names: Annotated[
        _Names, Option(metavar="A,B", help="Who was there, besides the teller.")
    ] = None,
    place: Annotated[str | None, Option(help="Where it happened.")] = None,
    title: Annotated[str | None, Option(help="The story's title.")] = None,
    about: Annotated[
        str | None, Option(metavar="TEXT", help='The occasion, such as "a mountain hike".')
    ] = None,
    no_metadata: Annotated[
        bool, Option("--no-metadata", help="Tell no date, place, name or caption from the files.")
    ] = False,
    language: Annotated[str | None, Option(metavar="NAME", help="[default: English]")] = None,
    voice: Annotated[str | None, Option(metavar="i|we|they", help="[default: we]")] = None,
    tone: Annotated[str | None, Option(metavar="auto|sombre|light", help="[default: auto]")] = None,
    variants: Annotated[int, Option(metavar="N", help="Give N tellings.")] = 1,
    seed: Annotated[int, Option(metavar="N", help="Another number gives another telling.")] = 0,
    preset: Annotated[
        str | None, Option(metavar="default|benchmark", help="The search's settings.")
    ] = None,
    threads: Threads = None,
    provider: Annotated[str, Option(help="An ONNX Runtime provider, such as cuda.")] = "cpu",
    precision: Annotated[str, Option(metavar="auto|int8|float32")] = "auto",
) -> None:
    """Tell the story of some photos."""
    many = "--events" if events else "--each" if each else None
    if each and events:
        raise OptionError("give --each or --events, not both")
    if many and as_json:
        raise OptionError(f"{many} prints no story; for JSON, give -o 'stories/{{album}}.json'")
    outputs.check(outputs.force or bool(many), variants)
    writes, named = outputs.paths or outputs.sidecars, [ALBUM in str(p) for p in outputs.paths]
    if many and (each or writes) and not (named and all(named)):
        raise OptionError(f"{many} needs an output with {ALBUM} in it: -o 'books/{ALBUM}.pdf'")
    # Most options go to the library under the names that they have here.
    options: dict[str, Any] = {name: context.params.get(name) for name in CHECKS} | {
        "notes": numbered(note),
        "say": numbered(said),
        "captions": numbered(caption),
        "all": every,
        "names": [name for group in names or () for name in group.split(",") if name.strip()],
    }
    Options.of(options)  # a mistake in them is no album's fault
    from phototale.telling.storyteller import Storyteller

    teller = Storyteller(model, threads=threads, provider=provider, precision=precision)
    printer = Printer(bool(writes), left_out)

    def told(album: Any) -> list[Story]:
        stories, speaker = [], Printer(left_out=left_out) if many else printer
        with progress_bars() as progress:
            for stream in teller.streams(album, variants, progress=progress, **options):
                if not (many or as_json):
                    speaker.story(stream)
                stories.append(stream.finished())
                speaker.report(stream.story, stream.left_out)
        return stories

    if each:
        tell_each(album_jobs(photos, recursive), outputs, variants, told)
    elif events:
        with progress_bars() as progress:
            found = teller.events(photos, quick=not writes, progress=progress, **options)
        printer.notify(found.skipped, found.notices, found.left_out)
        if not found:
            raise AlbumError(f"{photos[0]}: no events; without --events it is told as one album")
        if writes:
            tell_each(event_jobs(found, outputs.paths[0]), outputs, variants, told)
        else:
            printer.lines(listing(found))
    else:
        stories = told(photos)
        if as_json:
            listed = ",\n".join(story.to_json() for story in stories)
            printer.lines([f"[{listed}]" if variants > 1 else listed])
        outputs.write([[story] for story in stories])
    printer.close()
