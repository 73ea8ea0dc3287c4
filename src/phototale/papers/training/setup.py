"""From a recipe and data to a run that is ready for the loop, new or half done."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from phototale.errors import DataError, OptionError
from phototale.files import check_format, read_json, write_json
from phototale.narrators.folders import model_folder
from phototale.networks.decoders.carrying import CarryingDecoder
from phototale.networks.story_network import StoryNetwork
from phototale.papers.corpus.readers import Example
from phototale.papers.corpus.splits import fingerprint, load_trained
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.corpus.vocabulary import Vocabulary
from phototale.papers.parts import DECODERS
from phototale.papers.planned.description import Description, SideInputs
from phototale.papers.planned.side import Side
from phototale.papers.training.batches import Batches
from phototale.papers.training.build_network import assemble, check_recipe, set_weights
from phototale.papers.training.curation import merit, tidied
from phototale.papers.training.data import TrainingData
from phototale.papers.training.fit_bridge import fit_bridge
from phototale.papers.training.fit_phrases import fit_phrases
from phototale.papers.training.recipe import Recipe, load_recipe
from phototale.papers.training.run import FORMAT, Run
from phototale.plurals import counted

_log = logging.getLogger("phototale")


@dataclass(frozen=True)
class Inputs:
    data: Sequence[Path]
    features: Path
    validation: Path | None = None
    parent: str | None = None
    """A model or run to fine-tune."""


def open_run(
    folder: Path, recipe: Recipe, inputs: Inputs, data: TrainingData, store: FeatureStore
) -> Run:
    """Make the run, or check that the one in `folder` is this same one."""
    recipe = recipe.from_trained() if inputs.parent else recipe
    told = [(story.photos, story.sentences) for story in data.train + data.validation]
    digest = hashlib.sha256(repr((told, store.features)).encode()).hexdigest()
    origin = {
        "format": FORMAT,
        "data": digest,
        "parent": inputs.parent and Path(inputs.parent).name,
    }
    donor = inputs.parent or recipe.planner.pretrained
    if (saved := _origin(folder)) and (folder / "model.json").exists():
        run = Run.open(folder)
        if not donor and "format" not in run.recipe.model_fields_set:
            if recipe.planner.wiring() != run.recipe.planner.wiring():
                _log.warning(f"{folder}: keeps the planner's start and wiring that it began with")
            recipe = recipe.wired_as(run.recipe)
        recipe = recipe.wired_as(run.recipe) if donor else recipe
        for name, same in (("recipe", run.recipe.trains_as(recipe)), ("data", saved == origin)):
            if not same:
                raise DataError(f"{folder}: holds a run with other {name}; name another folder")
        if run.recipe.presets() != recipe.presets():
            _log.warning(f"{folder}: keeps the search presets that it began with")
        return run

    check_recipe(recipe)
    if donor:
        Description.load(model_folder(donor)).require(store)
        recipe = recipe.wired_as(load_recipe(model_folder(donor) / "recipe.toml"))
    if inputs.parent:
        parent = Run.open(model_folder(inputs.parent))
        changes = {"name": recipe.name, "presets": recipe.presets(), "guided": recipe.data.guided}
        description = _with_inputs(replace(parent.description, **changes), recipe)  # type: ignore[arg-type]
        run = replace(parent, folder=folder, recipe=recipe, description=description)
        set_weights(assemble(recipe, run.description), parent.weights(), inputs.parent)
        _report_unknown(as_trained(data.train, recipe), description.words, inputs.parent)
    else:
        run = _new(folder, recipe, data, store)
        assemble(recipe, run.description)  # a faulty network is refused before anything is written
    if not run.phrases and any(search.consensus for search in recipe.presets().values()):
        vocabulary = Vocabulary(run.description.words)
        run = replace(run, phrases=fit_phrases(data.train, store, vocabulary, run.bridge))
    if side := Side.of(run.description, run.bridge):
        side.gather(as_trained(data.train, recipe), store)
    inherited = load_trained(model_folder(donor)) if donor else None
    own = frozenset(fingerprint(story.photos) for story in data.train if story.photos)
    run = replace(run, trained=own.union(inherited or ()), side=side)
    write_json(folder / "run.json", origin)
    run.save()
    return run


def _origin(folder: Path) -> dict | None:
    """What the run in `folder` began from. A folder that holds anything else is refused."""
    if not (folder.is_dir() and any(folder.glob("[!.]*"))):
        return None
    path = folder / "run.json"  # other programs use this name too
    saved = read_json(path) if path.exists() else None
    if not (isinstance(saved, dict) and saved.keys() >= {"format", "data", "parent"}):
        raise DataError(f"{folder}: holds other files; name a new folder for the run")
    check_format(path, saved["format"], FORMAT)
    return saved


def first_network(run: Run, inputs: Inputs, batches: Batches) -> StoryNetwork:
    torch.manual_seed(run.recipe.training.seed)
    network = assemble(run.recipe, run.description)
    network.decoder.start_from(torch.from_numpy(batches.word_counts()))
    if network.centre:
        network.centre.fit(torch.from_numpy(batches.sample))
    if inputs.parent:
        set_weights(network, Run.open(model_folder(inputs.parent)).weights(), inputs.parent)
    elif donor := run.recipe.planner.pretrained:
        weights = Run.open(model_folder(donor)).weights()
        for name in ("centre", "planner"):
            if part := getattr(network, name):
                own = {key.removeprefix(f"{name}."): value for key, value in weights.items()}
                set_weights(part, own, donor)
    return network


def training_batches(run: Run, stories: Sequence[Example], store: FeatureStore) -> Batches:
    vocabulary, stories = Vocabulary(run.description.words), as_trained(stories, run.recipe)
    batches = Batches(stories, store, vocabulary, run.bridge, run.recipe, run.side)
    if best := run.recipe.data.best:
        batches.stories.sort(key=lambda story: -merit(story, vocabulary, batches.grounded(story)))
        del batches.stories[best:]
    return batches


def as_trained(stories: Sequence[Example], recipe: Recipe) -> list[Example]:
    return [tidied(story) if recipe.data.guided else story for story in stories]


def _report_unknown(stories: Sequence[Example], known: Sequence[str], parent: str) -> None:
    counts = Counter(word for story in stories for text in story.sentences for word in text.split())
    unknown = Counter({word: counts[word] for word in counts.keys() - set(known)})
    share = f"{parent}'s vocabulary lacks {unknown.total() / counts.total():.1%} of the words"
    if unknown:
        commonest = ", ".join(sorted(unknown, key=lambda word: (-unknown[word], word))[:8])
        _log.warning(f"{share} of these stories, and the model cannot write them: {commonest}")
    else:
        _log.info(f"{share} of these stories.")


def _new(folder: Path, recipe: Recipe, data: TrainingData, store: FeatureStore) -> Run:
    stories = as_trained(data.train, recipe)
    vocabulary = Vocabulary.of((t for s in stories for t in s.sentences), recipe.data.min_count)
    if len(vocabulary) < 3:
        raise OptionError(
            f"no word is seen {counted(recipe.data.min_count, 'time')}; lower data.min_count"
        )
    bridge = None
    if store.features.source == "captions":
        if not data.captions:
            raise DataError(f"{store.path}: holds captions' vectors, but the data has no captions")
        vectors = store.read(list(data.captions))
        bridge = fit_bridge(data.captions, vectors, stories, vocabulary, recipe.data.centroids)
    decoder, guided = recipe.decoder, recipe.data.guided
    kind = DECODERS.named(decoder.kind)
    base = kind.find_base(decoder.model_dump()) if hasattr(kind, "find_base") else None
    description = Description(
        recipe.name, store.features, guided, recipe.presets(), base, vocabulary.words, decoder.kind
    )
    description = replace(description, carries=issubclass(kind, CarryingDecoder))
    return Run(folder, recipe, _with_inputs(description, recipe), bridge)


def _with_inputs(description: Description, recipe: Recipe) -> Description:
    """What telling must supply beside the slots' vectors."""
    side, source, selector = recipe.side, recipe.side.source, recipe.selector
    inputs = SideInputs(source.kind, source.own, side.items, side.longest)
    return replace(
        description,
        side=inputs if source.kind else None,
        distractors=selector.distractors if selector.kind else None,
    )
