"""The parts that a recipe can name. Each is imported when it is asked for."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from phototale.errors import OptionError


@dataclass(frozen=True)
class Family:
    """The parts of one kind."""

    given: int
    """The number of a constructor's first arguments. The rest are settings."""
    classes: dict[str, str]
    """By name, as `module:Class` under `phototale`."""
    base: str = ""
    """With a base class in `phototale.networks`, a recipe may name any `package:Class` of it."""

    def named(self, name: str, setting: str = "a part") -> Any:
        """`setting` is where the recipe names it."""
        if name in self.classes:
            return resolve_name(f"phototale.{self.classes[name]}")
        if not (self.base and ":" in name):
            *others, last = *sorted(self.classes), *["package:Class"] * bool(self.base)
            raise OptionError(f"{setting} is {', '.join(others)} or {last}, not {name!r}")
        try:
            kind = resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise OptionError(f"{setting}: {name} cannot be imported ({error})") from error
        base = resolve_name(f"phototale.networks:{self.base}")
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise OptionError(f"{name} is not a subclass of phototale.networks.{self.base}")
        return kind

    def defaults(self, name: str, setting: str = "a part") -> dict[str, Any]:
        """Each setting that the part takes, with its default."""
        parameters = inspect.signature(self.named(name, setting)).parameters.values()
        return {each.name: each.default for each in list(parameters)[self.given :]}

    def check(
        self, name: str, section: str, settings: Mapping[str, Any], shared: Iterable[str]
    ) -> Any:
        """The class, if it takes these settings. `shared` are the section's own."""
        defaults = self.defaults(name, f"{section}.kind" if "kind" in shared else section)
        defaults.pop("guided", None)  # a decoder's, which comes from data.guided
        for key, value in settings.items():
            if key not in defaults:
                known = ", ".join(dict.fromkeys([*shared, *defaults]))
                raise OptionError(f"no setting {section}.{key}; {name} has {known}")
            usual = type(defaults[key])
            if usual in (bool, int, float) and type(value) not in (usual, usual is float and int):
                raise OptionError(f"{section}.{key} cannot be {value!r}")
        return self.named(name)

    def build(self, name: str, *given: Any, **settings: Any) -> Any:
        try:
            return self.named(name)(*given, **settings)
        except ValueError as error:
            raise OptionError(f"{name}: {error}") from error


PLANNERS = Family(
    2,
    {
        "inet": "networks.inet:INet",
        "hlst": "networks.hlst:Hlst",
        "xe-ss": "networks.xe_ss:XeSs",
        "hlst-inet": "networks.hlst_inet:HlstINet",
        "glac": "networks.baselines.glac:Glac",
        "plain": "networks.baselines.plain:Plain",
        "seq2seq": "networks.baselines.seq2seq:Seq2Seq",
    },
    base="Planner",
)
DECODERS = Family(
    2,
    {
        "gru": "networks.decoders.gru:GruDecoder",
        "cascade": "networks.baselines.cascade_decoder:CascadeDecoder",
        "upper": "networks.baselines.upper_decoder:UpperDecoder",
        "language": "papers.training.language_decoder:LanguageDecoder",
    },
    base="Decoder",
)
SELECTORS = Family(
    2,
    {
        "haras": "networks.baselines.selectors:Haras",
        "hpsr": "networks.baselines.selectors:Hpsr",
    },
)
SOURCES = Family(
    2,
    {
        "retrieved": "papers.planned.sources.retrieved:Retrieved",
        "wordnet": "papers.planned.sources.wordnet:WordNetEdges",
    },
)
READERS = Family(
    3,
    {
        "attention": "networks.baselines.readers:Attention",
        "directional": "networks.baselines.readers:Directional",
        "evidence": "networks.baselines.readers:Evidence",
    },
)
LOSSES = Family(
    1,
    {
        "balance": "papers.training.losses:Balance",
        "likeness": "papers.training.losses:Likeness",
        "ranking": "papers.training.losses:Ranking",
        "reconstruction": "papers.training.losses:Reconstruction",
        "topics": "papers.training.losses:Topics",
    },
)
REWARDS = Family(
    1,
    {
        "arel": "papers.training.rewards.critics:ArelCritic",
        "cider": "papers.training.rewards.overlap:Cider",
        "coherence": "papers.training.rewards.coherence:Coherence",
        "expressiveness": "papers.training.rewards.overlap:Expressiveness",
        "gan": "papers.training.rewards.critics:Discriminator",
        "pairing": "papers.training.rewards.critics:PairingCritic",
        "relevance": "papers.training.rewards.overlap:Relevance",
        "style": "papers.training.rewards.critics:StyleCritic",
    },
)
