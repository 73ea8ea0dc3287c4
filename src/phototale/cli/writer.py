"""`--model` and the `--writer` options of `tell` and `serve`, and the variables that set them."""

import os
from typing import Annotated, Any

from typer import Option

from phototale.errors import OptionError
from phototale.observant.remote_writer.settings import RemoteWriter

Model = str | RemoteWriter | None
_URL = "PHOTOTALE_WRITER"
_MODELS = "observant (the default), inet, hlst, fluent, compact, or a folder."
_SWITCH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def _option(flag: str, metavar: str | None, text: str) -> Any:
    variable = _URL + flag.removeprefix("--writer").replace("--", "-").replace("-", "_").upper()
    flags = flag if metavar else f"{flag}/--no-{flag[2:]}"
    return Option(flags, metavar=metavar, help=f"{text}  [env: {variable}]")


def chosen_model(
    model: Annotated[str | None, Option(metavar="NAME|DIR", help=_MODELS)] = None,
    url: Annotated[
        str | None, _option("--writer", "URL", "An OpenAI-compatible server to write.")
    ] = None,
    name: Annotated[str | None, _option("--writer-model", "NAME", "That server's model.")] = None,
    timeout: Annotated[
        float | None, _option("--writer-timeout", "SECONDS", "How long it may be silent.")
    ] = None,
    send_photos: Annotated[
        bool | None, _option("--send-photos", None, "Have it describe the photos too.")
    ] = None,
    send_metadata: Annotated[
        bool | None,
        _option("--send-metadata", None, "Send it the files' people, captions and towns."),
    ] = None,
) -> Model:
    """An option wins over a variable. The variables are about one server, so with `--model` or
    another `--writer` none counts: permission to send photos does not carry over."""
    options = {"timeout": timeout, "send_photos": send_photos, "send_metadata": send_metadata}
    given: dict[str, Any] = {k: v for k, v in (options | {"model": name}).items() if v is not None}
    if model and url is not None:
        raise OptionError("give --model or --writer, not both")
    usual = os.environ.get(_URL) or None
    if model or (url is None and usual is None):
        if any(given.values()):
            raise OptionError("--writer-model, --writer-timeout and --send-* need --writer URL")
        return model
    defaults = _environment() if url in (None, usual) else {}
    settings = defaults | given
    return RemoteWriter(str(usual) if url is None else url, settings.pop("model", ""), **settings)


def _environment() -> dict[str, Any]:
    readers: dict[str, Any] = {"model": str, "timeout": float}
    found = {}
    for name in (*readers, "send_photos", "send_metadata"):
        if text := os.environ.get(variable := f"{_URL}_{name.upper()}", "").strip():
            try:
                found[name] = readers[name](text) if name in readers else _SWITCH[text.lower()]
            except (KeyError, ValueError):
                wanted = "a number of seconds" if name in readers else "1 or 0"
                raise OptionError(f"{variable} must be {wanted}, not {text!r}") from None
    return found
