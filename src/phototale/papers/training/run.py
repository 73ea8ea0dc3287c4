"""A run's folder: its recipe, description, checkpoints, log and curves."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer

from phototale.errors import DataError
from phototale.files import check_format, read_text, write_file
from phototale.networks.story_network import StoryNetwork
from phototale.papers.beam_search.consensus import PHRASES, Phrases
from phototale.papers.corpus.splits import load_trained, save_trained
from phototale.papers.planned.description import Description
from phototale.papers.planned.side import SIDE, Side
from phototale.papers.training.build_network import assemble, set_weights
from phototale.papers.training.objective import Objective
from phototale.papers.training.recipe import Recipe, load_recipe
from phototale.papers.training.schedule import Position
from phototale.runtime.weights import write_arrays
from phototale.vision.bridge import BRIDGE, Bridge

FORMAT = 1
BEFORE = "before"
"""The checkpoint from which REINFORCE began."""
_OBJECTIVE = "objective."


@dataclass(frozen=True)
class Run:
    """An exported model's folder opens as a run too, with its one set of weights."""

    folder: Path
    recipe: Recipe
    description: Description
    bridge: Bridge | None
    phrases: Phrases | None = None
    trained: frozenset[str] | None = None
    """The fingerprints of the sequences that it learnt from."""
    side: Side | None = None

    @classmethod
    def open(cls, folder: Path) -> "Run":
        description = Description.load(folder)
        bridge = Bridge.load(folder) if description.features.source == "captions" else None
        recipe = load_recipe(folder / "recipe.toml")
        rest = Phrases.load(folder), load_trained(folder), Side.load(folder, description, bridge)
        return cls(folder, recipe, description, bridge, *rest)

    def save(self) -> None:
        write_file(self.folder / "recipe.toml", self.recipe.to_toml())
        if self.bridge:
            write_arrays(self.folder / BRIDGE, asdict(self.bridge))
        if self.phrases:
            write_arrays(self.folder / PHRASES, asdict(self.phrases))
        if self.side:
            write_arrays(self.folder / SIDE, self.side.table)
        if self.trained is not None:
            save_trained(self.folder, self.trained)
        self.description.save(self.folder)  # last: with it, the folder is a run

    def weights(self, checkpoint: str = "best") -> dict[str, Tensor]:
        exported = self.folder / "weights.safetensors"
        return _read(exported if exported.exists() else self._path(checkpoint))[0]

    def network(self, checkpoint: str = "best") -> StoryNetwork:
        network = assemble(self.recipe, self.description)
        set_weights(network, self.weights(checkpoint), self.folder)
        return network.eval()

    def logged(self, checkpoint: str = "best") -> dict[str, float]:
        """The log's record of the best epoch or the last. An exported model has none."""
        path, metric = self.folder / "log.jsonl", self.recipe.training.keep_best
        try:
            log = list(map(json.loads, read_text(path).splitlines())) if path.exists() else []
        except ValueError as error:
            raise DataError(f"{path}: damaged ({error})") from error
        for stage in ("stage", "curriculum"):
            log = [record for record in log if record.get(stage) == log[-1].get(stage)]
        best = min if metric == "perplexity" else max
        return best(log if checkpoint == "best" else log[-1:], key=lambda r: r[metric], default={})

    @property
    def converged(self) -> bool:
        """Whether it ended because validation had stopped improving in its last stage."""
        last, stages = self.logged("last"), self.recipe.hiding.last_stage
        waited = last.get("epoch", 0) - self.logged().get("epoch", 0)
        final = last.get("curriculum", 0) == stages and last.get("stage") != 1
        return final and 0 < self.recipe.training.patience <= waited

    @property
    def finished(self) -> bool:
        return self.converged or self.logged("last").get("epoch") == self.recipe.training.epochs

    def keep(self, checkpoint: str, network: nn.Module) -> None:
        write_weights(self._path(checkpoint), network.state_dict())

    def keep_last(
        self, objective: Objective, optimiser: Optimizer, position: Position, scaler: dict
    ) -> None:
        """One file holds it all, so a kill cannot leave its parts out of step."""
        tensors = objective.network.state_dict() | objective.parts.state_dict(prefix=_OBJECTIVE)
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": value for name, value in state.items()}
        state = json.dumps({"position": asdict(position), "scaler": scaler})
        write_weights(self._path("last"), tensors, state=state)

    def resume(self, objective: Objective, optimiser: Optimizer) -> tuple[Position, dict]:
        """Load the last checkpoint, if any. Gives the position and the loss scaler's state."""
        if not self._path("last").exists():
            return Position(), {}
        tensors, notes = _read(self._path("last"))
        set_weights(objective.network, tensors, self.folder)
        own = {
            k.removeprefix(_OBJECTIVE): v for k, v in tensors.items() if k.startswith(_OBJECTIVE)
        }
        set_weights(objective.parts, own, self.folder)
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in tensors.items():
            if key.startswith("optimiser."):
                _, index, name = key.split(".")
                moments.setdefault(int(index), {})[name] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        state = json.loads(notes["state"])
        return Position(**state["position"]), state["scaler"]

    def _path(self, checkpoint: str) -> Path:
        return self.folder / f"{checkpoint}.safetensors"


def write_weights(path: Path, tensors: dict[str, Tensor], **notes: str) -> None:
    whole = {name: tensor.detach().cpu().clone().contiguous() for name, tensor in tensors.items()}
    write_file(path, save(whole, {"phototale": str(FORMAT), **notes}))


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    if not path.exists():
        raise DataError(f"{path}: no such checkpoint; has an epoch finished?")
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata() or {}
            check_format(path, int(notes.get("phototale", 0)), FORMAT)
            # Copied out of the mapped file, which Windows could not replace while it is in use.
            return {name: file.get_tensor(name).clone() for name in list(file.keys())}, notes
    except SafetensorError as error:
        raise DataError(f"{path}: damaged ({error})") from error
