"""The one training loop.

All chance comes from the seed and the step's number, never from a generator's running state.
That is what lets a resumed run end with the very weights of an unbroken one.
"""

import json
import logging
import math
import time
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from phototale.errors import DataError, OptionError
from phototale.files import write_file
from phototale.networks.story_network import StoryNetwork
from phototale.papers.corpus.store import FeatureStore
from phototale.papers.training.batches import Batches
from phototale.papers.training.curves import draw_curves
from phototale.papers.training.data import read_training_data
from phototale.papers.training.hardware import start_accelerator
from phototale.papers.training.objective import Objective
from phototale.papers.training.recipe import Recipe
from phototale.papers.training.replay import Replay, can_replay
from phototale.papers.training.run import BEFORE, Run
from phototale.papers.training.schedule import Schedule
from phototale.papers.training.setup import Inputs, first_network, open_run, training_batches
from phototale.papers.training.validation import Validation
from phototale.plurals import counted
from phototale.progress import Progress, silent

_log = logging.getLogger("phototale")


class Diverged(OptionError):
    """The loss is no longer a number."""


def train(recipe: Recipe, inputs: Inputs, folder: Path, progress: Progress = silent) -> Run:
    """Train into `folder`, or go on from its last checkpoint."""
    accelerator = start_accelerator(recipe.training)
    store = FeatureStore(inputs.features)
    data = read_training_data(inputs.data, inputs.validation, store)
    with accelerator.main_process_first():
        run = open_run(folder, recipe, inputs, data, store)
    if run.finished and not (folder / "last.safetensors").exists():  # deleted to save space
        return run
    batches = training_batches(run, data.train, store)
    validation = Validation(run, data.validation, store)
    trainer = Trainer(run, first_network(run, inputs, batches), batches, accelerator)
    trainer.run_to_end(validation, progress if accelerator.is_main_process else silent)
    return run


class Trainer:
    def __init__(
        self, run: Run, network: StoryNetwork, batches: Batches, accelerator: Accelerator
    ) -> None:
        self.run, self.network, self.batches, self.accelerator = run, network, batches, accelerator
        self.settings = settings = run.recipe.training
        self._together = settings.batch * accelerator.num_processes
        if len(batches) < accelerator.num_processes:
            raise DataError(
                f"{counted(len(batches), 'story', 'stories')} cannot be shared "
                "by this many processes"
            )
        self.schedule = Schedule(run.recipe, max(1, len(batches) // self._together))
        self._sizes = np.array([batches.size(index) for index in range(len(batches))])
        self.objective = objective = Objective(network, batches).to(accelerator.device)
        self._learning = [p for p in objective.parameters() if p.requires_grad]
        planner = set(network.planner.parameters())
        critics = set(objective.parts["critics"].parameters())
        paces = [
            (planner, settings.planner_rate),
            (set(self._learning) - planner - critics, 1.0),
            (critics, objective.settings.critic_rate),
        ]
        groups = [{"params": [p for p in self._learning if p in s], "pace": n} for s, n in paces]
        optimiser = torch.optim.AdamW(
            groups, betas=settings.betas, weight_decay=settings.weight_decay, fused=True
        )
        self.position, scaler = run.resume(objective, optimiser)
        if accelerator.scaler and scaler:
            accelerator.scaler.load_state_dict(scaler)
        self._model, self._optimiser = accelerator.prepare(objective, optimiser)
        alone = accelerator.device.type == "cuda" and accelerator.num_processes == 1
        fixed = not accelerator.scaler and can_replay(run.recipe, run.description.decoder, batches)
        self._replay = Replay(self._model, run.recipe.data.longest) if alone and fixed else None

    def run_to_end(self, validation: Validation, progress: Progress) -> None:
        position, schedule = self.position, self.schedule
        saved = time.monotonic()
        while not schedule.over(position):
            epoch, done = divmod(position.step, schedule.steps_an_epoch)
            for stories in self._epoch(epoch)[done:]:
                progress("Training", position.step, schedule.steps)
                began = time.monotonic()
                stage = self.step(stories)
                position.seconds += time.monotonic() - began
                ended = position.step % schedule.steps_an_epoch == 0
                if ended:
                    self._validate(validation, {"epoch": epoch + 1, **stage})
                if ended or time.monotonic() - saved >= self.settings.save_seconds:
                    self._save()
                    saved = time.monotonic()
        progress("Training", schedule.steps, schedule.steps)
        self.accelerator.wait_for_everyone()

    def step(self, stories: np.ndarray) -> dict[str, float]:
        """One update from `stories`, of which this process takes its share."""
        position, accelerator = self.position, self.accelerator
        rank, processes = accelerator.process_index, accelerator.num_processes
        rng = np.random.default_rng([self.settings.seed, position.step, rank])
        torch.manual_seed(int(rng.integers(2**62)))
        hidden, sampling = self.schedule.hidden(position), self.schedule.sampling(position)
        rate, since = self.schedule.rate(position), self.schedule.since(position)
        if since == 0:
            self._begin_second_stage()
        batch = self.batches.batch(stories[rank::processes].tolist(), rng, hidden)
        self._model.train()
        if self.run.recipe.planner.pretrained:
            self.network.planner.eval()
        entropy: torch.Tensor | None
        if self._replay:
            loss = entropy = self._replay(batch, sampling)
        else:
            self._optimiser.zero_grad()
            loss, entropy = self._model(batch.to(accelerator.device), sampling, since)
            # Gradients are averaged over processes, so this is the mean over all their words.
            accelerator.backward(loss * processes / int(self._sizes[stories].sum()))
        accelerator.clip_grad_norm_(self._learning, self.settings.clip or math.inf)
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["pace"]
        self._optimiser.step()
        if not accelerator.scaler and not math.isfinite(loss.item()):
            raise Diverged(f"the loss is not finite at step {position.step}; lower training.rate")
        stage = {"stage": 1 + (since >= 0)} if self.objective.settings.after else {}
        if self.run.recipe.hiding.last_stage:
            stage["curriculum"] = self.schedule.stage(position)
        position.step += 1
        if entropy is not None:
            position.loss += entropy.item()
            position.words += int(batch.sentences.sizes.sum())
        return {"hidden": hidden, "sampling": sampling, "rate": rate, **stage}

    def _begin_second_stage(self) -> None:
        """A checkpoint of the first stage is not the recipe's system, however well it scored."""
        self.position.best, self.position.waited = -math.inf, 0
        if self.objective.rewards and self.accelerator.is_main_process:
            self.run.keep(BEFORE, self.network)

    def _epoch(self, epoch: int) -> list[np.ndarray]:
        """Shuffled. The few stories that fill no batch sit this epoch out."""
        rng = np.random.default_rng([self.settings.seed, epoch])
        count = self.schedule.steps_an_epoch
        order = rng.permutation(len(self.batches))[: count * self._together]
        if self.network.decoder.reads_whole_stories:
            order = order[np.argsort(self._sizes[order], kind="stable")]
        parts = np.split(order, count)
        return [parts[index] for index in rng.permutation(count)]

    def _validate(self, validation: Validation, record: dict[str, float]) -> None:
        position, metric = self.position, self.settings.keep_best
        main = self.accelerator.is_main_process
        if (stage := int(record.get("curriculum", 0))) != position.best_stage:
            # A checkpoint of an earlier stage has not learnt this one, however well it scored.
            position.best, position.best_stage = -math.inf, stage
        figures = {}
        if main:
            hidden = int(record["hidden"])
            figures = validation.measure(self.network.eval(), hidden, self.accelerator.autocast)
            figures |= validation.of_objective(self.objective, self.schedule.since(position) > 0)
        score = -figures.get(metric, 0.0) if metric == "perplexity" else figures.get(metric, 0.0)
        position.waited = 0 if score > position.best else position.waited + 1
        # Every process must change stage, and stop, when the main one does.
        mine = figures.get("perplexity", 0.0), float(position.waited * main)
        shared = self.accelerator.reduce(torch.tensor(mine, device=self.accelerator.device), "sum")
        self.schedule.observe(position, shared[0].item())
        position.waited = int(shared[1])
        if position.words:  # an epoch may have been the critics' alone
            record["loss"] = position.loss / position.words
        record |= {**figures, "seconds": position.seconds}
        position.log.append(record)
        position.loss, position.words = 0.0, 0
        if not main:
            return
        _log.info(", ".join(f"{name} {value:.4g}" for name, value in record.items()))
        if score > position.best:
            position.best = score
            self.run.keep("best", self.network)
        write_file(
            self.run.folder / "log.jsonl", "".join(json.dumps(r) + "\n" for r in position.log)
        )
        draw_curves(position.log, metric, self.run.folder / "curves.png")

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            scaler = self.accelerator.scaler.state_dict() if self.accelerator.scaler else {}
            self.run.keep_last(self.objective, self._optimiser, self.position, scaler)
