"""The `--writer` options of `tell` and `serve`, and the environment variables that set them."""

import os
from typing import Annotated, Any

from typer import Option

from phototale.errors import OptionError
from phototale.observant.remote_writer.settings import RemoteWriter

_URL = "PHOTOTALE_WRITER"
_SWITCH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def _option(text: str, suffix: str, *flags: str, metavar: str | None = None) -> Any:
    return Option(*flags, metavar=metavar, help=f"{text}  [env: {_URL}{suffix}]")


Writer = Annotated[str | None, _option("An OpenAI-compatible server to write.", "", metavar="URL")]
WriterModel = Annotated[str | None, _option("That server's model.", "_MODEL", metavar="NAME")]
WriterTimeout = Annotated[
    float | None, _option("How long it may be silent.", "_TIMEOUT", metavar="SECONDS")
]
SendPhotos = Annotated[
    bool | None,
    _option("Have it describe the photos too.", "_SEND_PHOTOS", "--send-photos/--no-send-photos"),
]
SendMetadata = Annotated[
    bool | None,
    _option(
        "Send it the names, captions and towns in the photos' files.",
        "_SEND_METADATA",
        "--send-metadata/--no-send-metadata",
    ),
]


def chosen_model(
    model: str | None,
    url: str | None,
    name: str | None,
    timeout: float | None,
    send_photos: bool | None,
    send_metadata: bool | None,
) -> str | RemoteWriter | None:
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
