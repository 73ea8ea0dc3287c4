"""Building the network that a recipe describes, from parts found by name."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from torch import Tensor, nn

from phototale.errors import ModelError, OptionError
from phototale.networks import Decoder, Planner
from phototale.networks.blocks.photo_embedding import Centre
from phototale.networks.decoders.carrying import CarryingDecoder
from phototale.networks.story_network import StoryNetwork
from phototale.papers import parts
from phototale.papers.corpus.manner import FLAGS
from phototale.papers.planned.description import Description
from phototale.papers.training.recipe import Part, PlannerSettings, Recipe


def assemble(recipe: Recipe, description: Description) -> StoryNetwork:
    features, width = description.features.width, recipe.planner.width
    selector = reader = None
    if kind := recipe.selector.kind:
        selector = parts.SELECTORS.build(kind, features, width, **recipe.selector.own)
    planner = build_planner(recipe.planner, width if kind else features)
    planner.requires_grad_(not recipe.planner.pretrained)
    decoder = _build_decoder(recipe, description)
    if side := description.side:
        words = len(description.words) + parts.SOURCES.named(side.source, "side.source").marks
        settings = recipe.side.reader
        reader = parts.READERS.build(settings.kind, words, features, width, **settings.own)
    flags = len(FLAGS) * description.guided
    centred = recipe.planner.centred and description.features.source == "photos"
    centre = Centre(features) if centred else None  # a bridge centres the vectors of captions
    return StoryNetwork(planner, decoder, width, flags, selector, reader, centre)


def check_recipe(recipe: Recipe) -> None:
    """Refuse a wrong name or setting before anything is fetched, written or trained."""
    build_planner(recipe.planner, 2)
    decoder = _checked(parts.DECODERS, "decoder", recipe.decoder)
    try:
        decoder.check(recipe.decoder.model_dump(), recipe.sampling.most)
    except ValueError as error:
        raise OptionError(f"{recipe.name}: {error}") from error
    if recipe.selector.kind:
        _checked(parts.SELECTORS, "selector", recipe.selector)
    if recipe.side.source.kind:
        _checked(parts.SOURCES, "side.source", recipe.side.source)
        _checked(parts.READERS, "side.reader", recipe.side.reader)
        if recipe.side.reader.kind == "directional" and recipe.side.longest != 3:
            raise OptionError("side.longest must be 3 for directional")
    objective = recipe.objective
    if (objective.losses or objective.rewards) and decoder.step is Decoder.step:
        raise OptionError(f"a {recipe.decoder.kind} decoder takes no extra loss or reward")
    for section, family in (("losses", parts.LOSSES), ("rewards", parts.REWARDS)):
        for name, term in getattr(objective, section).items():
            family.check(name, f"objective.{section}.{name}", term.own, type(term).model_fields)
    if "topics" in objective.losses and (
        recipe.decoder.kind != "upper" or recipe.decoder.own.get("topics", 0) < 2
    ):
        raise OptionError(
            "objective.losses.topics: needs decoder.kind=upper, with 2 or more decoder.topics"
        )


def build_planner(settings: PlannerSettings, features: int) -> Planner:
    _checked(parts.PLANNERS, "planner", settings)
    return parts.PLANNERS.build(settings.kind, features, settings.width, **settings.own)


def set_weights(network: nn.Module, weights: Mapping[str, Tensor], source: object) -> None:
    for name, weight in network.state_dict().items():
        if name not in weights or weights[name].shape != weight.shape:
            raise ModelError(f"{source}: its weights do not fit the recipe's network, at {name}")
    network.load_state_dict(weights, strict=False)


def _build_decoder(recipe: Recipe, description: Description) -> Decoder:
    """The description names it, since a fine-tuned run keeps its parent's, whatever the recipe."""
    settings = recipe.decoder.model_copy(update={"kind": description.decoder})
    _checked(parts.DECODERS, "decoder", settings)
    wanted = parts.DECODERS.defaults(settings.kind)
    offered = settings.model_dump() | {"guided": description.guided, "base": description.base}
    taken = {name: offered[name] for name in wanted if name in offered}
    decoder = parts.DECODERS.build(settings.kind, description.words, recipe.planner.width, **taken)
    shape = len(description.words), recipe.planner.width
    with suppress(AttributeError):
        if isinstance(decoder, CarryingDecoder) or decoder.word_vectors().shape == shape:
            return decoder
    raise OptionError(f"{settings.kind} needs an `embedding` of {shape}: the words, and the width")


def _checked(family: parts.Family, section: str, settings: Part) -> Any:
    return family.check(dict(settings)["kind"], section, settings.own, type(settings).model_fields)
