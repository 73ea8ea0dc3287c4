"""Blind judging of stories beside their photos. docs/observant.md has the labels.

python benchmarks/judging.py deal FOLDER NAME=STORIES.jsonl...
python benchmarks/judging.py tally FOLDER

Each line of a system's file has `photos` and `sentences`, and the first system names the albums.
Its `facts`, if any, are what each photo's file says, such as its town, and the judge is told them.
`deal` writes a sheet and the shuffled stories of each album into FOLDER/judge. For N.txt the judge
writes N.json: {"labels": {"A": ["keep", ...], ...}, "send": ["A"], "ranking": ["A", "B"]}.
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from phototale.files import read_json, read_json_lines, write_file, write_json

LABELS = ("keep", "contradicted", "invented", "empty", "nonsense")
SIDE = 420


def deal(folder: Path, systems: list[str]) -> None:
    told: dict[tuple[str, ...], dict[str, list[str]]] = {}
    facts: dict[tuple[str, ...], list[str]] = {}
    for system in systems:
        name, _, file = system.partition("=")
        for _, story in read_json_lines(Path(file)):
            photos = tuple(str(Path(file).parent / photo) for photo in story["photos"])
            if system == systems[0] or photos in told:
                told.setdefault(photos, {}).setdefault(name, story["sentences"])
                facts.setdefault(photos, story.get("facts", []))
    key, shuffle = [], random.Random(0).sample
    for number, (photos, stories) in enumerate(told.items()):
        key.append(dict(zip("ABCDEFGH", shuffle(list(stories), len(stories)), strict=False)))
        lines = [
            f"{letter}{at}. {sentence}\n"
            for letter, name in key[-1].items()
            for at, sentence in enumerate(stories[name], 1)
        ]
        lines += [f"File {at}: {fact}\n" for at, fact in enumerate(facts[photos], 1) if fact]
        write_file(folder / "judge" / f"{number}.txt", "".join(lines))
        sheet = Image.new("RGB", (3 * SIDE, -(-len(photos) // 3) * SIDE), "white")
        for at, photo in enumerate(photos):
            corner = at % 3 * SIDE, at // 3 * SIDE
            image = ImageOps.exif_transpose(Image.open(photo))
            sheet.paste(ImageOps.contain(image, (SIDE - 8, SIDE - 8)), corner)
            ImageDraw.Draw(sheet).text(
                corner, str(at + 1), font_size=32, stroke_width=2, stroke_fill=0
            )
        sheet.save(folder / "judge" / f"{number}.png")
    write_json(folder / "key.json", key)


def share(counts: list[tuple[int, int]]) -> str:
    """With half its 95% bootstrap interval over the sequences."""
    pairs = np.array(counts)
    drawn = pairs[np.random.default_rng(0).integers(len(pairs), size=(2000, len(pairs)))].sum(1)
    low, high = np.percentile(drawn[:, 0] / drawn[:, 1], [2.5, 97.5])
    return f"{pairs[:, 0].sum() / pairs[:, 1].sum():.1%} ± {50 * (high - low):.0f}"


def tally(folder: Path) -> None:
    albums = [
        ({name: letter for letter, name in key.items()}, read_json(folder / "judge" / f"{n}.json"))
        for n, key in enumerate(read_json(folder / "key.json"))
    ]
    names = sorted({name for letters, _ in albums for name in letters})
    for name in names:
        own = [(letters[name], answer) for letters, answer in albums if name in letters]
        labels = [answer["labels"][letter] for letter, answer in own]
        row = {"sentences": sum(map(len, labels)), "stories": len(own)}
        row |= {kind: share([(each.count(kind), len(each)) for each in labels]) for kind in LABELS}
        row["could be sent"] = share([(letter in answer["send"], 1) for letter, answer in own])
        for other in set(names) - {name}:
            ranks = [
                [answer["ranking"].index(letters[each]) for each in (name, other)]
                for letters, answer in albums
                if {name, other} <= set(letters)
            ]
            row[f"preferred to {other}"] = share([(ours < theirs, 1) for ours, theirs in ranks])
        print(name, json.dumps(row, ensure_ascii=False))


if sys.argv[1] == "deal":
    deal(Path(sys.argv[2]), sys.argv[3:])
else:
    tally(Path(sys.argv[2]))
