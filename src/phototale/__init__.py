"""Turn a sequence of photos into a short story, one sentence a photo.

    import phototale

    print(phototale.tell("my-photos/"))

The names in `__all__` here and in `phototale.networks` are the public interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from phototale.errors import (
    AlbumError,
    DataError,
    DownloadError,
    ModelError,
    OptionError,
    OutputError,
    PhotoError,
    PhototaleError,
)
from phototale.render.formats import write
from phototale.story import Idea, Moment, Skipped, Story

if TYPE_CHECKING:
    from phototale.album.photo import Photo
    from phototale.observant.remote_writer.settings import RemoteWriter
    from phototale.render.sidecars import write_xmp
    from phototale.telling.storyteller import Storyteller, tell

__all__ = [
    "AlbumError",
    "DataError",
    "DownloadError",
    "Idea",
    "ModelError",
    "Moment",
    "OptionError",
    "OutputError",
    "Photo",
    "PhotoError",
    "PhototaleError",
    "RemoteWriter",
    "Skipped",
    "Story",
    "Storyteller",
    "tell",
    "write",
    "write_xmp",
]

_LAZY = {
    "Photo": "album.photo",
    "RemoteWriter": "observant.remote_writer.settings",
    "Storyteller": "telling.storyteller",
    "tell": "telling.storyteller",
    "write_xmp": "render.sidecars",
}


def __getattr__(name: str) -> object:
    """The model runtime is imported only when it is used, so that `--help` is instant."""
    if name not in _LAZY:
        raise AttributeError(f"module 'phototale' has no attribute {name!r}")
    return getattr(import_module(f"phototale.{_LAZY[name]}"), name)
