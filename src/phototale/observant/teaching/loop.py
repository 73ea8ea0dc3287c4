"""Training the writer's adapters, a few albums a step, into a folder that `tell --model` takes."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import accumulate, chain
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Self

import torch

from phototale.errors import DataError, OptionError
from phototale.files import check_format, replacing, write_file
from phototale.narrators.folders import model_folder
from phototale.observant.model import Model, load_adapters
from phototale.observant.teaching.albums import Example, read_albums
from phototale.observant.teaching.network import WriterNetwork
from phototale.progress import Progress, silent
from phototale.runtime.downloads.pretrained import read_tokenizer
from phototale.runtime.resources import require_resources

FORMAT = 2
STORIES = Path(__file__).with_name("stories")
"""Those that the shipped model was taught."""
_VOICE = "natural.jsonl"
_CHECKPOINT = "checkpoint.pt"
_TOGETHER = 2  # albums in one pass on a CPU, which bounds its memory
_WARMUP = 8
_STEADY = 300  # steps, after which the rate falls


@dataclass(frozen=True)
class Settings:
    rate: float = 4e-4
    rank: int = 8
    epochs: int = 2
    batch: int = 4
    """Albums in a step."""
    average: int = 25
    """The model is a running mean over about this many steps. The rate does not depend on the run's
    length, so a run can be stopped anywhere, and given more stories later."""
    seed: int = 0

    @classmethod
    def of(cls, changes: Sequence[str]) -> Self:
        kinds: dict[str, Any] = {field.name: field.type for field in fields(cls)}
        values = {}
        for name, _, text in (change.partition("=") for change in changes):
            if name not in kinds:
                raise OptionError(f"observant has no setting {name!r}; it has {', '.join(kinds)}")
            try:
                values[name] = kinds[name](text)
            except ValueError:
                raise OptionError(f"{name} cannot be {text!r}") from None
            if not (-1 if name == "seed" else 0) < values[name] < 2**63:
                raise OptionError(f"{name} cannot be {text!r}")
        return cls(**values)


def rebuild(folder: Path, settings: Settings, progress: Progress = silent) -> None:
    """The shipped model's stages: on whole descriptions, on weighed ones, and in its voice."""
    first, second = folder / ".first", folder / ".second"
    _resumable(folder)  # refuses a full folder now, and not after the first stage
    train([STORIES / "whole.jsonl"], first, settings, progress=progress)
    gentler = replace(settings, rate=0.75 * settings.rate, epochs=1, batch=2)
    weighed = [STORIES / "weighed.jsonl", STORIES / "warm.jsonl"]
    train(weighed, second, gentler, str(first), progress)
    train((), folder, gentler, str(second), progress)


def train(
    stories: Sequence[Path],
    folder: Path,
    settings: Settings,
    parent: str | None = None,
    progress: Progress = silent,
) -> None:
    """Files are taught in the order given, each shuffled. `parent` has adapters to start from."""
    files = [read_albums(path) for path in stories or [STORIES / _VOICE]]
    shuffle = random.Random(settings.seed).sample
    passes = [shuffle(file, len(file)) for _ in range(settings.epochs) for file in files]
    order = list(chain(*passes))
    source = model_folder(parent or "observant")
    model = replace(Model.load(source), name=folder.resolve().name)
    start = load_adapters(source) if parent else {}
    if start:
        settings = replace(settings, rank=next(v for k, v in start.items() if ".up" in k).shape[0])
    saved = _resumed(folder, order, settings, parent)
    require_resources(
        model.writer.missing_megabytes(), 1.6 * (model.writer.megabytes or 0), "Training"
    )

    torch.manual_seed(settings.seed)
    network = WriterNetwork(model.writer, model.adapted, settings.rank, progress)
    gpu = torch.cuda.is_available()
    network.to("cuda" if gpu else "cpu")
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0)
    if saved:
        network.load_state_dict(saved["adapters"])
        optimiser.load_state_dict(saved["optimiser"])
    elif start:
        network.load_state_dict({name: torch.from_numpy(array) for name, array in start.items()})
    mean = saved.get("mean") or network.state_dict()
    mean = {name: value.to(network.table.device, copy=True) for name, value in mean.items()}
    losses: list[float] = saved.get("losses", [])
    tokenizer = read_tokenizer(model.writer.folder() / "tokenizer.json")

    def encode(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False).ids)

    def save(seen: int) -> None:
        state = {"format": FORMAT, "seen": seen, "taught": _digest(order[:seen], settings, parent)}
        state |= {"adapters": network.state_dict(), "optimiser": optimiser.state_dict()}
        with replacing(folder / _CHECKPOINT) as scratch:
            torch.save(state | {"mean": mean, "losses": losses}, scratch)
        model.save(folder, {name: value.cpu().numpy() for name, value in mean.items()})
        write_file(folder / "losses.txt", "".join(f"{loss:.3f}\n" for loss in losses))

    seen = saved.get("seen", 0)
    while seen < len(order):
        progress("Training", seen, len(order))
        # A step stays within one file, so that adding a file changes no earlier step.
        end = next(end for end in accumulate(map(len, passes)) if end > seen)
        albums, step = order[seen : min(end, seen + settings.batch)], len(losses) + 1
        share = min(1, step / _WARMUP, (_STEADY / step) ** 2)
        optimiser.param_groups[0]["lr"] = settings.rate * share
        tokens = [album.tokens(encode) for album in albums]
        count = sum(learnt for _, answers in tokens for each in answers for _, learnt in each)
        total = 0.0
        together = len(tokens) if gpu else _TOGETHER
        for at in range(0, len(tokens), together):
            loss = network.loss(tokens[at : at + together]) / count
            loss.backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(total)
        for name, now in network.state_dict().items():
            mean[name].lerp_(now, 1 / min(settings.average, 1 + step / 4))
        seen += len(albums)
        if step % (100 if gpu else 3) == 0 or seen == len(order):
            save(seen)
    progress("Training", len(order), len(order))


def _resumable(folder: Path) -> bool:
    found = (folder / _CHECKPOINT).is_file()
    if not found and any(folder.glob("[!.]*")):
        raise OptionError(f"{folder}: holds files that this would replace; name another")
    return found


def _resumed(
    folder: Path, albums: Sequence[Example], settings: Settings, parent: str | None
) -> dict[str, Any]:
    path = folder / _CHECKPOINT
    if not _resumable(folder):
        return {}
    try:
        saved: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
    except (RuntimeError, UnpicklingError, EOFError, OSError) as error:
        raise DataError(f"{path}: damaged; remove {folder} to start again") from error
    check_format(path, saved.get("format"), FORMAT)
    if saved["format"] == 1:  # an album a step, and a digest of prompts that are no longer written
        return saved | {"seen": len(saved["losses"])}
    if saved.get("taught") != _digest(albums[: saved.get("seen")], settings, parent):
        raise OptionError(f"{folder}: was begun with other stories or settings; name another")
    return saved


def _digest(albums: Sequence[Example], settings: Settings, parent: str | None) -> str:
    taught = albums, asdict(settings) | {"epochs": None, "batch": None}, parent
    return hashlib.sha256(repr(taught).encode(errors="replace")).hexdigest()
