"""What changes as a run goes on: the curriculum, scheduled sampling and the rate."""

import math
from dataclasses import dataclass, field

from phototale.training.recipe import Recipe


@dataclass
class Position:
    """Where a run stands. With the weights and the optimiser, it is all that resuming needs."""

    step: int = 0
    plateaus: int = 0
    """The curriculum's stage, when plateaus drive it."""
    lowest: float = math.inf
    stale: int = 0
    best: float = -math.inf
    """The best validation score, with its sign set so that more is better."""
    loss: float = 0.0
    words: int = 0
    """The training loss and its words, summed over this epoch so far."""
    seconds: float = 0.0
    log: list[dict[str, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Schedule:
    recipe: Recipe
    steps_an_epoch: int

    @property
    def steps(self) -> int:
        return self.recipe.training.epochs * self.steps_an_epoch

    def stage(self, position: Position) -> int:
        if self.recipe.hiding.by == "plateau":
            return position.plateaus
        return sum(self._epoch(position) >= start for start in self.recipe.hiding.at)

    def hidden(self, position: Position) -> int:
        """INet's equation 2."""
        return self.recipe.hiding.counts[self.stage(position)]

    def sampling(self, position: Position) -> float:
        sampling = self.recipe.sampling
        return min(sampling.most, sampling.step * (self._epoch(position) // sampling.every))

    def rate(self, position: Position) -> float:
        rate = self.recipe.training.rate * self.recipe.hiding.rate_factor ** self.stage(position)
        if not self.recipe.training.cycle:
            return rate
        done = (position.step + 0.5) / self.steps
        return rate * min(done / 0.03, (1 - done) / 0.97)

    def observe(self, position: Position, validation_loss: float) -> None:
        """Move to the next stage when the validation loss has stopped falling."""
        hiding = self.recipe.hiding
        position.stale = 0 if validation_loss < position.lowest else position.stale + 1
        position.lowest = min(position.lowest, validation_loss)
        more = position.plateaus + 1 < len(hiding.counts)
        if hiding.by == "plateau" and more and position.stale >= hiding.patience:
            position.plateaus, position.lowest, position.stale = position.plateaus + 1, math.inf, 0

    def _epoch(self, position: Position) -> float:
        return position.step * self.recipe.training.scheduled_for / self.steps
