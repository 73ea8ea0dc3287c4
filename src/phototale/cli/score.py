"""`predict` and `score`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from phototale.cli.console import progress_bars, say, warn
from phototale.cli.outputs import Force
from phototale.cli.tell import Interpolate
from phototale.cli.train import Changes, Features
from phototale.errors import OptionError
from phototale.plurals import counted
from phototale.render.formats import check_output

Split = Annotated[
    str,
    Option(
        metavar="train|val|test",
        help="Of JSON Lines, val is what training holds out, and test is all.",
    ),
]


def predict(
    model: Annotated[str, Argument(help="A run's or a model's folder, or a name such as inet.")],
    data: Annotated[Path, Option(help="A VIST folder or a JSON Lines file.")],
    features: Features,
    output: Annotated[
        Path, Option("--output", "-o", help="A .jsonl file, or .json for AREL's format.")
    ],
    split: Split = "test",
    form: Annotated[
        str | None, Option("--format", metavar="jsonl|album|challenge", help="[default: by suffix]")
    ] = None,
    sequences: Annotated[
        str | None,
        Option(metavar="first|all", help="[default: first of each album; all for challenge]"),
    ] = None,
    preset: Annotated[str, Option(help="The search's settings.")] = "benchmark",
    changes: Changes = None,
    hide: Annotated[int, Option(metavar="COUNT", help="Hide this many photos of each story.")] = 0,
    interpolate: Interpolate = False,
    force: Force = False,
    distractors: Annotated[
        int | None,
        Option(min=0, metavar="COUNT", help="Photos to mix in for a selector. [default: its own]"),
    ] = None,
) -> None:
    """Write a model's stories for a whole split."""
    from phototale.papers.beam_search.settings import parse_change
    from phototale.papers.scoring.predictions import FORMS, write_predictions
    from phototale.papers.training import predict as predicting

    form = form or ("album" if output.suffix.lower() == ".json" else "jsonl")
    sequences = sequences or ("all" if form == "challenge" else "first")
    if form not in FORMS or (form, sequences) == ("album", "all"):
        raise OptionError(
            "the format is jsonl, challenge or album, which holds one sequence an album"
        )
    check_output(output, force, (".jsonl",) if form == "jsonl" else (".json",))
    settings = [pair for change in changes or () for pair in parse_change(change).items()]
    request = predicting.Request(
        data, features, split, sequences, preset, settings, hide, interpolate, distractors
    )
    with progress_bars() as progress:
        stories, name = predicting.predict(model, request, progress)
    write_predictions(output, stories, form, name)
    say(f"Wrote {counted(len(stories), 'story', 'stories')} to {output}")


def score(
    predictions: Annotated[
        list[Path],
        Argument(
            help="Each system's stories, or folder of story files. The first is the baseline."
        ),
    ],
    references: Annotated[
        Path | None,
        Option(
            help="AREL's reference JSON, an SIS file, a VIST folder, JSON Lines or story files."
        ),
    ] = None,
    metrics: Annotated[
        str | None, Option(metavar="bleu,meteor,...", help="[default: all that the inputs allow]")
    ] = None,
    protocol: Annotated[str, Option(metavar="album|sequence|challenge")] = "album",
    corpus: Annotated[
        Path | None, Option(help="A VIST folder or JSON Lines, for captions and for --pick.")
    ] = None,
    split: Split = "test",
    pick: Annotated[
        str | None,
        Option(metavar="first|first-captioned", help="Score this sequence of each album."),
    ] = None,
    tokenise: Annotated[
        bool, Option("--tokenise", help="Tokenise all the text as VIST does.")
    ] = False,
    partial: Annotated[bool, Option("--partial", help="Go on when ids are missing.")] = False,
    imagined: Annotated[
        bool, Option("--imagined", help="Score only hidden photos' sentences.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, unrounded.")] = False,
) -> None:
    """Score stories as the field does, with intervals."""
    from phototale.papers.scoring import report
    from phototale.papers.scoring.score_files import Scoring, score_files

    names = metrics.split(",") if metrics else ()
    how = Scoring(references, names, protocol, corpus, split, pick, tokenise, partial, imagined)
    results = score_files(predictions, how)
    for result in results:
        for warning in result.warnings:
            warn(warning)
    if as_json:
        records = [report.as_json(result) for result in results]
        print(json.dumps(records if len(records) > 1 else records[0], indent=1))
    else:
        print(report.as_text(results))
