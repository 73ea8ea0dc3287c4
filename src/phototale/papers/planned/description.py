"""`model.json`: all that is known of a model but its weights. A run holds one too."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from phototale.errors import DataError, ModelError, OptionError
from phototale.files import check_format, read_json, write_json
from phototale.papers.beam_search.settings import Search
from phototale.papers.corpus.store import Features, FeatureStore
from phototale.runtime.downloads.pretrained import Pretrained

FORMAT = 1
_IDLE_MEMORY_SHARE = 0.01


@dataclass(frozen=True)
class Base:
    """The pretrained language model under a decoder's adapters."""

    name: str
    revision: str
    megabytes: int
    begin: int
    """The token that starts a story."""

    @property
    def pretrained(self) -> Pretrained:
        return Pretrained(self.name, self.revision, self.megabytes)


@dataclass(frozen=True)
class SideInputs:
    source: str
    settings: dict[str, Any]
    items: int
    longest: int


@dataclass(frozen=True)
class Description:
    name: str
    features: Features
    """What it was trained on."""
    guided: bool
    """Whether it reads cue words and manner flags."""
    presets: dict[str, Search]
    base: Base | None
    words: tuple[str, ...]
    decoder: str = "gru"
    """Its name in a recipe."""
    memory_share: float | None = None
    """The share of the contexts' variance that HLST's memory gave on validation stories."""
    carries: bool = False
    """Whether its decoder carries its state from sentence to sentence."""
    side: SideInputs | None = None
    distractors: int | None = None
    """The photos that are mixed into a corpus's album for its selector, if it has one."""

    @property
    def memory_idle(self) -> bool:
        """Then its attention was never taught, and is no account of the story."""
        return self.memory_share is not None and self.memory_share < _IDLE_MEMORY_SHARE

    def preset(self, name: str) -> Search:
        if name not in self.presets:
            raise OptionError(
                f"{self.name} has the presets {', '.join(self.presets)}, not {name!r}"
            )
        return self.presets[name]

    def require(self, store: FeatureStore) -> None:
        """A model that learnt from captions also takes the same encoder's photos, by its bridge."""
        bridged = self.features.source == "captions"
        store.require(
            replace(self.features, source=store.features.source) if bridged else self.features
        )

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", {"format": FORMAT, **asdict(self)})

    @classmethod
    def load(cls, folder: Path) -> "Description":
        path = folder / "model.json"
        try:
            saved = read_json(path)
            check_format(path, saved.get("format") if isinstance(saved, dict) else None, FORMAT)
            if saved.get("narrator", "planned") != "planned":
                raise ModelError(f"{folder.name} has no planner, so it cannot tell from vectors")
            saved.setdefault("decoder", "language" if saved.get("base") else "gru")  # older folders
            return msgspec.convert(saved, cls)
        except DataError as error:
            raise ModelError(str(error)) from error
        except msgspec.ValidationError as error:
            raise ModelError(f"{path}: not a model's description ({error})") from error
