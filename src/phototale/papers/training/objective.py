"""What a step minimises: cross-entropy, extra losses, REINFORCE, or the critics' own losses."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from phototale.networks.decoders.base import Sentences
from phototale.networks.decoders.drawing import draw, without_dropout
from phototale.networks.plan import Plan
from phototale.networks.story_network import StoryNetwork
from phototale.papers.parts import LOSSES, REWARDS, Family
from phototale.papers.training.batches import Batch, Batches
from phototale.papers.training.recipe import RewardSettings
from phototale.papers.training.rewards import Reward
from phototale.papers.training.rewards.critics import Critic


def _built(family: Family, terms: Mapping[str, RewardSettings], batches: Batches) -> dict:
    """A weight of 0 leaves a term out, and so spares its time and any download."""
    wanted = {name: term.own for name, term in terms.items() if term.weight}
    return {name: family.build(name, batches, **settings) for name, settings in wanted.items()}


class Objective(nn.Module):
    """It holds the network, so that one wrapper serves mixed precision and many processes."""

    def __init__(self, network: StoryNetwork, batches: Batches) -> None:
        super().__init__()
        self.network, self.settings = network, batches.recipe.objective
        self._longest = batches.recipe.data.longest
        self.losses: dict[str, nn.Module] = _built(LOSSES, self.settings.losses, batches)
        self.rewards: dict[str, Reward] = _built(REWARDS, self.settings.rewards, batches)
        self.critics = {name: r for name, r in self.rewards.items() if isinstance(r, Critic)}
        self.parts = nn.ModuleDict(
            {"losses": nn.ModuleDict(self.losses), "critics": nn.ModuleDict(self.critics)}
        )
        """All that is learnt beside the network."""
        if self.rewards and self.settings.baseline == "learnt":
            self.parts["baseline"] = nn.Linear(batches.recipe.planner.width, 1)

    def forward(self, batch: Batch, sampling: float, since: int) -> tuple[Tensor, Tensor | None]:
        """The loss, summed as over the batch's words, and the part that is their cross-entropy.
        `since` counts the steps of the second stage, and is negative in the first."""
        settings, decoder = self.settings, self.network.decoder
        words = batch.sentences.sizes.sum()
        if self.critics and since >= 0 and since // settings.turn % 2 == 0:
            return words * self._critics_loss(batch), None
        plan = self.network.plan(*batch.planned())
        if losses := self._losses(since >= 0):
            reading = decoder.teacher_forced(plan, batch.sentences, sampling)
            entropy = -reading.scores.sum()
        else:
            entropy = decoder(plan, batch.sentences, sampling)
        loss = entropy
        if self.rewards and since >= 0:
            share = settings.reinforce
            loss = (1 - share) * entropy + share * words * self._reinforce(batch, plan)
        for name, extra in losses.items():
            loss = loss + settings.losses[name].weight * words * extra(
                batch, plan, reading, decoder
            )
        return loss, entropy

    @torch.no_grad()
    def figures(self, batch: Batch, late: bool, before: StoryNetwork | None) -> dict[str, Tensor]:
        """For the log, each to be averaged. `before` is the storyteller as REINFORCE found it."""
        figures, decoder, real = {}, self.network.decoder, batch.sentences.sizes > 0
        plan = self.network.plan(*batch.planned())
        for name, loss in self._losses(late).items():
            reading = decoder.teacher_forced(plan, batch.sentences)
            figures[f"loss_{name}"] = loss(batch, plan, reading, decoder).expand(len(real))
        if before is None:
            return figures
        now = draw(decoder, plan, batch.sentences, self._longest)
        then = draw(before.decoder, before.plan(*batch.planned()), batch.sentences, self._longest)
        for name, reward in self.rewards.items():
            told = {"": now, "_before": then}
            told |= {"_human": batch.sentences} if name in self.critics else {}
            earned = {k: reward.score(batch, v).to(real.device)[real] for k, v in told.items()}
            figures |= {f"reward_{name}{whose}": value for whose, value in earned.items()}
            if name in self.critics:
                figures[f"accuracy_{name}"] = ((earned["_human"] - earned[""]).sign() + 1) / 2
        return figures

    def _losses(self, late: bool) -> dict[str, nn.Module]:
        terms = self.settings.losses
        return {name: loss for name, loss in self.losses.items() if late or not terms[name].late}

    def _critics_loss(self, batch: Batch) -> Tensor:
        self.network.eval()  # or its batch norm would learn
        with torch.no_grad():
            plan = self.network.plan(*batch.planned())
        written = draw(self.network.decoder, plan, batch.sentences, self._longest)
        return torch.stack([critic.loss(batch, written) for critic in self.critics.values()]).sum()

    def _reinforce(self, batch: Batch, plan: Plan) -> Tensor:
        """The mean over sampled words of -(reward - baseline) log p. A word earns what its
        sentence does."""
        settings, decoder, samples = self.settings, self.network.decoder, self.settings.samples
        self.parts["critics"].eval()
        many = batch.repeated(samples)
        plans = Plan(plan.context.repeat(samples, 1, 1), plan.start.repeat(samples, 1, 1))
        with without_dropout(decoder):
            written = draw(decoder, plans, many.sentences, self._longest)
            reading = decoder.teacher_forced(plans, written)
            earned = self._earned(many, written)  # (samples x stories, slots, 1)
            if settings.baseline == "learnt":
                baseline = self.parts["baseline"](reading.states.detach())[..., 0].float()
            elif settings.baseline == "greedy":
                greedy = draw(decoder, plan, batch.sentences, self._longest, greedy=True)
                baseline = self._earned(batch, greedy).repeat(samples, 1, 1)
            else:
                baseline = earned.unflatten(0, (samples, -1)).mean(0).repeat(samples, 1, 1)
        advantage = earned - baseline
        loss = -advantage.detach() * reading.scores
        if settings.baseline == "learnt":
            loss = loss + advantage**2
        return loss[written.mask].mean()

    @torch.no_grad()
    def _earned(self, batch: Batch, written: Sentences) -> Tensor:
        terms, device = self.settings.rewards, written.words.device
        each = [
            terms[n].weight * r.score(batch, written).to(device) for n, r in self.rewards.items()
        ]
        return torch.stack(each).float().sum(0)[..., None]
