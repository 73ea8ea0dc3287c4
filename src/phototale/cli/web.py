"""`serve`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from phototale.cli.arguments import with_groups
from phototale.cli.tell import Recursive
from phototale.cli.writer import Model, chosen_model

Host = Annotated[str, Option(help="The address to listen on. Any but loopback needs a token.")]
Port = Annotated[int, Option(help="0 takes any free port.")]
Token = Annotated[str | None, Option(help="The secret in the link. [default: made at the start]")]
Browse = Annotated[bool, Option("--browser/--no-browser", help="Open the page.")]


@with_groups(model=chosen_model)
def serve(
    context: Context,
    source: Annotated[
        Path | None, Argument(help="A folder of photos, or a story file. [default: your stories]")
    ] = None,
    save: Annotated[
        Path | None, Option(help="The story file for a folder or dropped photos.")
    ] = None,
    photos: Annotated[Path | None, Option(metavar="DIR", help="Where the photos are now.")] = None,
    model: Model = None,
    threads: Annotated[int | None, Option(metavar="N", help="Use at most N threads.")] = None,
    recursive: Recursive = False,
    host: Host = "127.0.0.1",
    port: Port = 8737,
    token: Token = None,
    browser: Browse = True,
) -> None:
    """Read and edit your stories in the browser. --model and --writer are for new stories."""
    from phototale.web import serving
    from phototale.web.editor.app import open_editor

    stories: dict[str, Any] = {"source": source, "save": save, "moved": photos}
    make_app = partial(open_editor, **stories, model=model, recursive=recursive, threads=threads)
    given = context.get_parameter_source("port")
    unnamed = not given or given.name == "DEFAULT"
    serving.serve(make_app, host, port, token, browser, or_any_port=unnamed)
