"""Random folders, file names and output paths: no command harms a file that it did not write."""

import hashlib
import io
import os
import random
import shutil
import sys
from collections import Counter
from itertools import cycle, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from outside_narrator import Namer
from PIL import ExifTags, Image
from tiny_models import Thumbnails

from phototale import Moment, Story

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")

# Few names, and those that phototale itself would make of them, so that they often collide.
STEMS = ["trip", "trip", "trip-2", "trip-cover", "Zoë [1]"]
FOLDERS = ["trip", "trip-images", "trip-images-2", "trip-2-images", "Zoë [1]-images", "vectors"]
SUFFIXES = [".md", ".md", ".md", ".json", ".json", ".html", ".txt", ".pdf", ".MD", ".jpg"]
EVENT = "2024-06-11"  # the one that the photos make
# What a run, a model, an experiment and a cache hold.
INSIDE = [
    "recipe.toml",
    "run.json",
    "model.json",
    "log.jsonl",
    "results.md",
    "curves.png",
    "best.safetensors",
    "weights.safetensors",
    "bridge.safetensors",
    "planner.onnx",
]


def furnish(draw):
    """Albums with photos, and files of the user's at the names that outputs have."""
    for folder in map(Path("lib").joinpath, draw.sample(FOLDERS, 4)):
        folder.mkdir(parents=True)
        for number in (1, 2, 3):
            noise = Image.frombytes("RGB", (8, 6), draw.randbytes(144)).resize((320, 240))
            exif = Image.Exif()
            exif[ExifTags.IFD.Exif] = {
                ExifTags.Base.DateTimeOriginal: f"2024:06:11 10:0{number}:00"
            }
            noise.save(jpeg := io.BytesIO(), "JPEG", exif=exif)
            digest = hashlib.sha256(jpeg.getvalue()).hexdigest()[:8]
            name = draw.choice([f"0{number}-20081022", f"0{number}-{digest}", f"IMG_{number}"])
            (folder / f"{name}.jpg").write_bytes(jpeg.getvalue())
            if suffix := draw.choice(["", "", "", ".CR2", ".xmp"]):
                (folder / f"{name}{suffix}").write_text("")
    for _ in range(6):
        plant(output(draw))


def plant(path):
    if not os.path.lexists(path):
        path.write_text(f"The user's own {path}")


def output(draw):
    folder = draw.choice(
        [Path("lib"), Path("lib"), Path("lib"), *sorted(Path("lib").glob("*/"))[:1]]
    )
    return folder / (draw.choice(STEMS) + draw.choice(SUFFIXES))


def meddle(draw, ours):
    """What people do to files between two commands. Whatever they touch is theirs from then on."""
    path = draw.choice(sorted(ours) or sorted(files()))
    other = path.with_stem(draw.choice(STEMS))
    if path.is_symlink() or not path.exists():
        return
    match draw.choice(["lock", "close", "retouch", "link", "move", "nothing"]):
        case "lock":
            path.chmod(0o444)
        case "close":
            path.chmod(0o600)
        case "retouch" if path.suffix == ".jpg" and path.stat().st_mode & 0o200:
            path.write_bytes(path.read_bytes() + b"retouched")
            ours.discard(path)
        case "link" if not os.path.lexists(other):
            other.symlink_to(path.name)
        case "move" if not os.path.lexists(other):
            shutil.move(path, other)
            ours |= {other} if path in ours else set()


def telling(draw):
    """A command line, with the files that its `-o` names."""
    albums, path = sorted(Path("lib").glob("*/")), output(draw)
    stories = sorted(Path("lib").rglob("*.json"))
    kinds = ["tell"] * 4 + ["each", "each", "events", "cache"] + ["render"] * 3 * bool(stories)
    if (kind := draw.choice(kinds)) == "cache":
        return ["cache", "clear"], []
    options = [["--force"]] * (draw.random() < 0.7) + [["--write-xmp"]] * (draw.random() < 0.25)
    if path.suffix == ".pdf":
        options.append(["--paper", "100x100", *["--bleed", "3"] * draw.randrange(2)])
    if kind == "render":
        stories = draw.sample(stories, min(len(stories), draw.choice([1, 2])))
        line = ["render", *stories, *["--accept-changes"] * draw.randrange(2)]
        names = draw.choice([[], [], [story.stem for story in stories]])
    else:
        options += draw.sample([["--hide", "1"], ["--variants", "2"], ["--say", "2", "Mine."]], 1)
        line, names = {
            "tell": (["tell", draw.choice(albums)], []),
            "each": (["tell", "lib", "--each"], [album.name for album in albums]),
            "events": (["tell", "lib", "--events", "-r", "--sentences", "2"], [EVENT]),
        }[kind]
    named = [path.with_stem(name) for name in names] or [path]
    for first in named[:1] * draw.randrange(2):
        plant(first.with_stem(first.stem + draw.choice(["", "-2", "-2", "-cover"])))
    pattern = path.with_stem("{album}") if names else path
    return [*line, "-o", pattern, *(word for option in options for word in option)], named


def judging(draw):
    """Each command's output often has the name of its input, or of a file of the user's."""
    album, force = draw.choice(sorted(Path("lib").glob("*/"))), ["--force"] * draw.randrange(2)
    if not (story := Path("lib/told.json")).exists():
        return ["tell", album, "-o", story], [story]
    studies = [p for p in sorted(Path("lib").rglob("*.db")) if p.read_bytes().startswith(b"SQLite")]
    kind = draw.choice(
        ["explain", "explain", "score", "create", *["report" if studies else "create"] * 4]
    )
    fitting = output(draw).with_suffix({"create": ".db", "report": ".csv"}.get(kind, ".html"))
    path = draw.choice([fitting, fitting, fitting, output(draw), story])
    if draw.randrange(2):
        plant(path)
    line = {
        "explain": ["explain", album, "-o", path, *force],
        "score": ["score", story, "--metrics", "non_redundancy"],
        "create": ["study", "create", path, "--kind=rating", f"--system=a={story}"],
        "report": ["study", "report", *studies[:1], "--csv", path, *force],
    }
    return line[kind], [path]


def files():
    """Each file's mode, and its content or where it links to."""
    paths = (path for path in Path().rglob("*") if path.is_symlink() or path.is_file())
    return {
        p: (p.lstat().st_mode, p.readlink() if p.is_symlink() else p.read_bytes()) for p in paths
    }


@pytest.fixture
def trial(command, tmp_path, monkeypatch):
    """Runs the lines that `command_line` draws, and counts what came of them."""
    monkeypatch.setattr("phototale.telling.pipeline.open_narrator", lambda *_, **__: Namer())
    monkeypatch.setattr("phototale.telling.pipeline.encoder_named", lambda *_: Thumbnails())

    def run(command_line, seeds, steps=10):
        seen = Counter()
        for seed in range(int(os.environ.get("PHOTOTALE_TEST_SEEDS", seeds))):
            (home := tmp_path / str(seed)).mkdir()
            monkeypatch.chdir(home)
            monkeypatch.setenv("PHOTOTALE_CACHE", str(home / "lib"))
            draw, ours = random.Random(seed), set()
            furnish(draw)
            for _ in range(steps):
                line, named = command_line(draw)
                before = files()
                status, _, errors = command(*line)
                assert status in (0, 1) and "Traceback" not in errors, errors
                after = files()
                words = (
                    word for word in line if word in ("create", "report", "--events", "--each")
                )
                seen[next(words, line[0]), status] += 1
                seen.update(changes(before, after, ours, line, named, seed))
                ours |= {path for path in after if before.get(path) != after[path]}
                assert not [path for path in after if path.suffix == ".part"]
                meddle(draw, ours)
        return set(seen)

    return run


def changes(before, after, ours, line, named, seed):
    """The kind of each change to a file that was there, if it is allowed."""
    forced = {path.resolve() for path in named if "--force" in line}
    for path in (path for path in before if before[path] != after.get(path)):
        (mode, _), where = before[path], f"seed {seed}: {line} on {path}"
        assert mode & 0o200 and not path.is_symlink(), where
        if path not in after:
            assert path in ours and path.suffix == ".jpg", where
            yield "stale image"
        elif path.suffix == ".xmp":
            assert "--write-xmp" in line and after[path][0] == mode, where
        else:
            resumes = line[0] in ("embed", "train", "experiment")
            assert after[path][0] == mode and ("--force" in line or resumes), where
            assert path.resolve() in forced or path in ours, where
            yield "replaced"


def test_telling_and_rendering_harm_no_file_that_they_did_not_write(trial):
    ended = set(product(["tell", "--each", "--events", "render"], [0, 1]))
    assert trial(telling, 10) >= {*ended, ("cache", 0), "stale image", "replaced"}


def test_nor_do_explain_score_and_the_studies(trial, monkeypatch):
    drawn = SimpleNamespace(
        page=lambda: "A page", numbers=dict, layout=SimpleNamespace(left_out=())
    )
    drawn.stories = [Story((Moment(None, "Hi."),))]
    monkeypatch.setattr("phototale.papers.explanation.explain_album", lambda *_: drawn)
    ended = set(product(["explain", "create", "report"], [0, 1]))
    assert trial(judging, 6, 14) >= {*ended, ("score", 0), "replaced"}


def test_nor_do_the_research_commands(trial, command, tmp_path, monkeypatch):
    from toys import SMALL, make_toy

    toy, run = make_toy(tmp_path, count=40), tmp_path / "run"
    inputs = [*toy.arguments, *(f"--set={each}" for each in (*SMALL, "training.epochs=1"))]
    assert command("train", "seq2seq", *inputs, "-o", run)[0] == 0
    # Tracing a graph takes seconds, and decides no file's name.
    monkeypatch.setattr("phototale.papers.training.export._graph", lambda *_: b"graph")
    monkeypatch.setattr("phototale.papers.training.export._check", lambda *_: None)
    monkeypatch.setattr("phototale.papers.training.embed._importer", lambda _: lambda _: np.ones(4))
    kinds = cycle(["embed", "train", "export", "export", "predict", "predict", "experiment"])

    def research(draw):
        folder, force = (
            Path("lib", draw.choice([*FOLDERS, *"ab" * 3])),
            ["--force"] * draw.randrange(2),
        )
        for name in draw.sample(INSIDE, draw.randrange(3)) if folder.is_dir() else ():
            plant(folder / name)
        path = output(draw).with_suffix(draw.choice([".json", ".json", ".jsonl", ".db"]))
        scoreless = ["--test", toy.stories, "--no-score"]
        return {
            "embed": (["embed", toy.stories, "--arel", tmp_path, "-o", path], []),
            "train": (["train", "seq2seq", *inputs, "-o", folder], []),
            "export": (["export", run, "-o", folder, *force], []),
            "predict": (
                ["predict", run, *toy.arguments, "--split=val", "-o", path, *force],
                [path],
            ),
            "experiment": (["experiment", "seq2seq", *inputs, *scoreless, "-o", folder], []),
        }[next(kinds)]

    commands = ["embed", "train", "export", "predict", "experiment"]
    assert trial(research, 3, 7) >= {(name, 0) for name in commands}
