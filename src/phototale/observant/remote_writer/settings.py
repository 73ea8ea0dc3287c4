"""Which server writes, and what it may be sent."""

from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from phototale.errors import OptionError

KEY = "PHOTOTALE_WRITER_KEY"

if TYPE_CHECKING:
    from phototale.narrators.base import Narrator
    from phototale.runtime.sessions import Runtime


@dataclass(frozen=True)
class RemoteWriter:
    """A model on an OpenAI-compatible server, to give to `Storyteller` or `tell` as the model.

    It is sent descriptions of the photos. With `send_photos` it gets reduced copies and describes
    them itself, and with `send_metadata` the names, captions and towns in their files. `timeout`
    is the seconds that it may be silent. The key, if any, is read from `PHOTOTALE_WRITER_KEY`.
    """

    url: str = field(repr=False)
    model: str
    send_photos: bool = field(default=False, kw_only=True)
    send_metadata: bool = field(default=False, kw_only=True)
    timeout: float = field(default=120.0, kw_only=True)

    def __post_init__(self) -> None:
        if not _is_url(self.url):  # not quoted, since it may hold a password
            raise OptionError("the writer must be a URL such as http://localhost:11434/v1")
        if not isinstance(self.model, str) or not self.model.strip():
            raise OptionError("a writer needs the name of its model; give it with --writer-model")
        for name in ("send_photos", "send_metadata"):
            if not isinstance(value := getattr(self, name), bool):
                raise OptionError(f"{name} is True or False, not {value!r}")
        if not isinstance(self.timeout, Real) or not 0 < float(self.timeout) <= 86400:
            raise OptionError(f"the timeout is over 0 and up to 86,400 s, not {self.timeout!r}")

    @property
    def address(self) -> str:
        """The URL without the parts that may hold a secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def narrator(self, runtime: "Runtime", cache: bool) -> "Narrator":
        from phototale.narrators.folders import model_folder
        from phototale.observant.narrator import ObservantNarrator

        return ObservantNarrator(model_folder("observant"), runtime, cache, self)


def _is_url(url: object) -> bool:
    if not isinstance(url, str) or not url.isprintable() or " " in url:
        return False
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        return parts.scheme in ("http", "https") and bool(host) and parts.port != 0
    except ValueError:
        return False
