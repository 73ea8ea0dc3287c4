"""`embed`, `recipes`, `train` and `export`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from phototale.cli.console import progress_bars, say, warn
from phototale.errors import OptionError

_DATA = "A VIST folder (with sis/ and dii/) or a JSON Lines file. May be repeated."
_FEATURES = "The feature store that `phototale embed` made."
Data = Annotated[list[Path], Option(metavar="PATH", help=_DATA)]
Features = Annotated[Path, Option(help=_FEATURES)]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="SETTING=VALUE", help="Change a setting. May be repeated."),
]


def embed(
    data: Annotated[Path, Argument(help="A VIST folder or a JSON Lines file of stories.")],
    output: Annotated[Path, Option("--output", "-o", help="The feature store to make or finish.")],
    images: Annotated[Path | None, Option(help="Where the photos are, at any depth.")] = None,
    captions: Annotated[
        bool, Option("--captions", help="Embed each photo's first caption.")
    ] = False,
    arel: Annotated[Path | None, Option(help="Import AREL's resnet_features folder.")] = None,
    encoder: Annotated[
        str | None,
        Option(help="A Hugging Face name or folder, or siglip. [default: microsoft/resnet-152]"),
    ] = None,
) -> None:
    """Turn the stories' photos, or their captions, into vectors. Run it again to resume."""
    from phototale.papers.training.embed import embed_corpus

    with progress_bars() as progress:
        report = embed_corpus(data, output, images, captions, arel, encoder, progress)
    for photo, reason in report.broken.items():
        warn(f"{photo}: {reason}")
    say(str(report))


def recipes(
    name: Annotated[str | None, Argument(help="Print this recipe as a file to edit.")] = None,
) -> None:
    """List the recipes, or print one."""
    from phototale.papers.training.recipe import load_recipe, recipe_names

    if name:
        print(load_recipe(name).to_toml(), end="")
        return
    for each in recipe_names():
        print(f"{each:16}{load_recipe(each).about}")


def train(
    recipe: Annotated[str, Argument(help="A recipe's name, a TOML file, or observant.")],
    data: Annotated[list[Path] | None, Option(metavar="PATH", help=_DATA)] = None,
    features: Annotated[Path | None, Option(help=_FEATURES)] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The run's folder. [default: runs/RECIPE]")
    ] = None,
    changes: Changes = None,
    validation: Annotated[Path | None, Option(help="Stories to validate on.")] = None,
    parent: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Fine-tune this model or run.")
    ] = None,
) -> None:
    """Train a recipe. Run the same command again to resume."""
    if recipe == "observant":
        from phototale.observant.teaching import loop as writer

        if features or validation:
            raise OptionError("observant learns from stories alone: no --features or --validation")
        folder, chosen = output or Path("runs", recipe), writer.Settings.of(changes or ())
        with progress_bars() as progress:
            if data or parent:
                writer.train(data or (), folder, chosen, parent, progress)
            else:
                writer.rebuild(folder, chosen, progress)
        say(f"The model is in {folder}; `tell --model` takes it as it is.")
        return
    if not data or not features:
        raise BadParameter(f"{recipe} needs both --data and --features")
    from phototale.papers.training import loop
    from phototale.papers.training.recipe import load_recipe
    from phototale.papers.training.setup import Inputs

    settings = load_recipe(recipe, changes or ())
    folder = output or Path("runs", settings.name)
    with progress_bars() as progress:
        loop.train(settings, Inputs(data, features, validation, parent), folder, progress)
    say(f"The run is in {folder}.")


def export(
    run: Annotated[Path, Argument(help="A run's folder.")],
    output: Annotated[Path, Option("--output", "-o", help="The model's folder.")],
    last: Annotated[bool, Option("--last", help="Take the last checkpoint, not the best.")] = False,
    force: Annotated[bool, Option("--force", help="Replace a model that is there.")] = False,
) -> None:
    """Turn a run into a model that `tell` runs without PyTorch."""
    from phototale.papers.training.export import export_run

    export_run(run, output, "last" if last else "best", force)
    say(f"The model is in {output}.")


def experiment(
    recipes: Annotated[list[str], Argument(help="Names or files; inet@0,1,2 has its own seeds.")],
    data: Data,
    features: Features,
    output: Annotated[Path, Option("--output", "-o", help="The folder for runs and results.md.")],
    seeds: Annotated[str, Option(metavar="0,1,2")] = "0",
    changes: Changes = None,
    validation: Annotated[Path | None, Option(help="Stories to validate on.")] = None,
    test: Annotated[Path | None, Option(help="Stories to score on. [default: VIST's]")] = None,
    references: Annotated[Path | None, Option(help="AREL's reference JSON, if wanted.")] = None,
    hiding: Annotated[
        list[str] | None, Option("--hiding-test", metavar="RECIPE", help="May be repeated.")
    ] = None,
    rates: Annotated[
        str,
        Option(
            metavar="1e-4,4e-4",
            help="Give each recipe the best of these on validation, and the first one's budget.",
        ),
    ] = "",
    jobs: Annotated[int, Option(min=1, help="Runs at once. They share one GPU.")] = 1,
    minutes: Annotated[
        float, Option(min=0, show_default=False, help="Then stop, and list what is unfinished.")
    ] = math.inf,
    score: Annotated[bool, Option(help="Without scores, it needs no Java or network.")] = True,
) -> None:
    """Train, predict and score any recipes and seeds, into one table. Run it again to resume."""
    from phototale.papers.experiments.experiment import Experiment, run_experiment
    from phototale.papers.training.setup import Inputs

    runs = recipes, Inputs(data, features, validation), output, seeds, changes or ()
    plan = Experiment(*runs, test, references, hiding or (), rates, jobs, minutes, score)
    with progress_bars() as progress:
        tables = run_experiment(plan, progress)
    print(tables, end="")
