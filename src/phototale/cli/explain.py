"""`explain`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from phototale.cli.console import progress_bars, say
from phototale.cli.outputs import Force
from phototale.cli.printing import Printer
from phototale.cli.tell import Hide, Interpolate, LeftOut, Photos, Recursive, Sentences, Threads
from phototale.options import Options
from phototale.render.formats import check_output


def explain(
    photos: Photos,
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME|DIR", help="Repeat it to compare.  [default: inet and hlst]"),
    ] = None,
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The page, or .json for its numbers.  [default: explain.html]",
        ),
    ] = None,
    force: Force = False,
    hide: Hide = None,
    interpolate: Interpolate = False,
    sentences: Sentences = None,
    recursive: Recursive = False,
    left_out: LeftOut = False,
    threads: Threads = None,
) -> None:
    """Draw the papers' figures: the imagining, the attention, the central idea and the memory."""
    paths = output or [Path("explain.html")]
    for path in paths:
        check_output(path, force, (".html", ".json"))
    from phototale.files import write_file
    from phototale.papers.explanation import explain_album

    given = {"hide": hide, "interpolate": interpolate, "sentences": sentences}
    options = Options.of(given | {"recursive": recursive})
    with progress_bars() as progress:
        found = explain_album(photos, model or ["inet", "hlst"], options, progress, threads)
    Printer(left_out=left_out).report(found.stories[0], found.layout.left_out)
    for path in paths:
        as_page = path.suffix.lower() == ".html"
        write_file(path, found.page() if as_page else json.dumps(found.numbers()) + "\n")
        say(f"Wrote {path}")
