"""Recipes: every setting of a run. The defaults are XE-ss's, on which both papers build."""

import difflib
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from phototale.errors import DataError, OptionError
from phototale.files import check_format, read_text
from phototale.papers.beam_search.settings import Search, parse_change
from phototale.papers.training.old_recipes import migrated

FORMAT = 2
_FOLDER = Path(__file__).with_name("recipes")

Count = Annotated[int, Field(ge=1)]
Size = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Part(_Section):
    model_config = ConfigDict(extra="allow")

    @property
    def own(self) -> dict[str, Any]:
        """The settings that the section does not name. They go to the part's constructor."""
        return self.model_extra or {}


class PlannerSettings(Part):
    kind: str = "xe-ss"
    width: Annotated[int, Field(ge=2, multiple_of=2)] = 512
    pretrained: str = ""
    """A model whose planner is taken and kept frozen."""
    centred: bool = True
    """Photos' vectors lose their training mean."""

    def wiring(self) -> dict[str, Any]:
        """The settings that a recipe leaves to the weights it goes on from."""
        names = {"start_from", "initialisation", "narration_bypass", "scaled_attention", "centred"}
        return self.model_dump(include=names)


class DecoderSettings(Part):
    """A decoder's constructor gets those that it names, and any other setting."""

    kind: str = "gru"
    head: Count = 256
    dropout: Share = 0.5
    tied: bool = False
    """One table for the words read and written. The head is then as wide as the planner."""
    base: str = ""
    """The causal language model's Hugging Face name or folder."""
    revision: str = "main"
    rank: Count = 16


class SelectorSettings(Part):
    kind: str = ""
    distractors: Count = 15
    """Photos of other albums that are mixed in with a story's own."""


class SourceSettings(Part):
    kind: str = ""


class ReaderSettings(Part):
    kind: str = "attention"


class SideSettings(_Section):
    source: SourceSettings = SourceSettings()
    reader: ReaderSettings = ReaderSettings()
    items: Count = 16
    """Word sequences a slot."""
    longest: Count = 8
    """Words in each."""


class RewardSettings(Part):
    weight: Size = 1.0


class LossSettings(RewardSettings):
    late: bool = False
    """It waits for the second stage."""


class ObjectiveSettings(_Section):
    losses: dict[str, LossSettings] = {}
    rewards: dict[str, RewardSettings] = {}
    after: Size = 0.0
    """The epoch at which the second stage begins, with the rewards and the late losses."""
    rate: Size = 1.0
    """That stage's rate, as a multiple of `training.rate`."""
    reinforce: Share = 0.5
    """REINFORCE's share of the loss. The rest is cross-entropy's."""
    baseline: Literal["learnt", "greedy", "mean"] = "learnt"
    samples: Count = 1
    turn: Count = 50
    """Steps that the critics take, and then the storyteller."""
    critic_rate: Size = 1.0
    """As a multiple of the storyteller's."""

    @model_validator(mode="after")
    def _enough(self) -> Self:
        if self.baseline == "mean" and self.samples < 2:
            raise ValueError("the samples' mean needs 2 `samples` or more")
        return self


class DataSettings(_Section):
    min_count: Count = 4
    longest: Count = 30
    guided: bool = False
    """Train with cue words and manner flags, on tidied stories."""
    prompted: Share = 0.4
    """The share of stories whose cues are drawn from their own sentences. The rest get the
    photos' cues alone, which is what makes the planner learn."""
    best: Annotated[int, Field(ge=0)] = 0
    """Keep only this many stories, those that read best. 0 keeps all."""
    noise: Size = 0.0
    """Gaussian noise on each vector, as a multiple of its length."""
    centroids: Count = 4096


class HidingSettings(_Section):
    counts: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] = [0]
    """Slots hidden in each story, at each stage of the curriculum."""
    at: list[Size] = []
    """The epoch at which each later stage begins."""
    by: Literal["epoch", "plateau"] = "epoch"
    patience: Count = 3
    """Epochs without a lower validation loss that make a plateau."""
    stages: Count = 1
    """By plateau, the fewest stages. The last count goes on, so any recipe's rate can fall."""
    rate_factor: Size = 0.5
    share: Share = 0.0
    """The chance that any other slot is hidden."""
    whole: Share = 0.0
    """The chance that a whole story is, which gives guidance its blind twin."""

    @property
    def last_stage(self) -> int:
        return max(len(self.counts), self.stages * (self.by == "plateau")) - 1

    @model_validator(mode="after")
    def _stages(self) -> Self:
        if self.by == "epoch" and len(self.at) != len(self.counts) - 1:
            raise ValueError("`at` needs one epoch for each of `counts` after the first")
        return self


class SamplingSettings(_Section):
    step: Share = 0.05
    every: Count = 5
    most: Share = 0.25


class TrainingSettings(_Section):
    epochs: Count = 100
    scheduled_for: Count = 100
    """`hiding.at`, `sampling.every` and `objective.after` count epochs of a run this long, and
    scale to `epochs`."""
    batch: Count = 64
    """Stories a step in each process."""
    rate: Size = 4e-4
    planner_rate: Size = 1.0
    """The planner's rate, as a multiple of `rate`. At a high rate its GRUs saturate."""
    cycle: bool = False
    """Warm up to `rate`, then fall to zero, in each stage of a curriculum that goes by epoch."""
    betas: tuple[Share, Share] = (0.8, 0.999)
    weight_decay: Size = 0.0
    clip: Size = 10.0
    seed: Annotated[int, Field(ge=0)] = 0
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    keep_best: Literal[
        "perplexity", "bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rouge_l", "cider",
        "non_redundancy", "unique_sentences", "distinct_words", "relevance",
    ] = "meteor"  # fmt: skip
    patience: Annotated[int, Field(ge=0)] = 0
    """Stop after this many epochs of the last stage without a new best. 0 never does."""
    validation_albums: Annotated[int, Field(ge=0)] = 0
    """Validate on this many albums. 0 takes all."""
    save_seconds: Size = 120


class Recipe(_Section):
    format: int = FORMAT
    name: str = ""
    about: str = ""
    tuned_from: str = ""
    """The recipe whose trained run this one goes on from. An experiment trains that one first."""
    planner: PlannerSettings = PlannerSettings()
    decoder: DecoderSettings = DecoderSettings()
    selector: SelectorSettings = SelectorSettings()
    side: SideSettings = SideSettings()
    objective: ObjectiveSettings = ObjectiveSettings()
    data: DataSettings = DataSettings()
    hiding: HidingSettings = HidingSettings()
    sampling: SamplingSettings = SamplingSettings()
    training: TrainingSettings = TrainingSettings()
    search: dict[str, dict[str, bool | int | float]] = {}
    """Presets by name. `benchmark` is for scores, and `default` for reading."""

    @model_validator(mode="after")
    def _agree(self) -> Self:
        self.presets()
        if self.objective.after >= self.training.scheduled_for:
            raise ValueError("objective.after must be less than training.scheduled_for")
        if self.selector.kind and (self.side.source.kind or self.data.guided or self.data.noise):
            raise ValueError("side inputs, cues or noise would show a selector the right photos")
        return self

    def from_trained(self) -> "Recipe":
        """A run that goes on from a trained one needs no first stage."""
        objective = self.objective.model_copy(update={"after": 0.0})
        return self.model_copy(update={"objective": objective})

    def presets(self) -> dict[str, Search]:
        named = {"benchmark": {}, "default": {"finished": True}} | self.search
        return {name: Search().changed(settings) for name, settings in named.items()}

    def trains_as(self, other: "Recipe") -> bool:
        """Whether both give the same weights. A search matters only if it picks the checkpoint."""
        unsearched = self.training.keep_best == "perplexity"
        return self.model_copy(update={"about": other.about, "search": other.search}) == other and (
            unsearched or self.presets()["benchmark"] == other.presets()["benchmark"]
        )

    def wired_as(self, other: "Recipe") -> "Recipe":
        own = self.planner.model_dump(exclude=set(self.planner.wiring()))
        planner = PlannerSettings(**own, **other.planner.wiring())
        return self.model_copy(update={"planner": planner})

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_recipe(source: str | Path, changes: Sequence[str] = ()) -> Recipe:
    """A recipe by name or file, with changes such as `training.rate=1e-3`."""
    settings = _read(str(source), Path(), ())
    for change in changes:
        settings = _merged(settings, parse_change(change))
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        raise OptionError(f"{source}: {_explain(error.errors()[0])}") from error


def _read(source: str, beside: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    path = _FOLDER / f"{source}.toml" if source in recipe_names() else beside / source
    if not path.is_file():
        named = f"{children[-1]}: extends {source}" if children else source
        raise OptionError(f"{named}: neither a recipe's name (see `phototale recipes`) nor a file")
    if path.resolve() in children:
        raise OptionError(f"{path}: extends itself")
    try:
        settings = {"name": path.stem} | tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise DataError(f"{path}: not TOML ({error})") from error
    check_format(path, settings.get("format", 1), FORMAT)
    settings = migrated(settings)
    if parent := settings.pop("extends", None):
        return _merged(_read(str(parent), path.parent, (*children, path.resolve())), settings)
    return settings


def _merged(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    both = dict(old)
    for key, value in new.items():
        nested = isinstance(value, dict) and isinstance(old.get(key), dict)
        both[key] = _merged(old[key], value) if nested else value
    return both


def _explain(error: Any) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"{key}: {error['msg']}".lstrip(": ").replace("Value error, ", "")
    sections = {k: v for k, v in Recipe().model_dump().items() if isinstance(v, dict)}
    known = [f"{section}.{name}" for section, names in sections.items() for name in names]
    near = [name for name in known if name.endswith(f".{key}")]
    near += difflib.get_close_matches(key, [*known, *sections], 1)
    return f"no setting {key}" + (f"; did you mean {near[0]}?" if near else "")
