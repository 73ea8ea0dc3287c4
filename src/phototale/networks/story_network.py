"""A planner and a sentence decoder, composed, with any selector before and reader between."""

from torch import Tensor, nn

from phototale.networks.baselines.selectors import Candidates
from phototale.networks.blocks.photo_embedding import Centre
from phototale.networks.decoders.base import END, Decoder
from phototale.networks.plan import Plan, Planner, hide, within


class StoryNetwork(nn.Module):
    def __init__(
        self,
        planner: Planner,
        decoder: Decoder,
        width: int,
        flags: int,
        selector: nn.Module | None = None,
        reader: nn.Module | None = None,
        centre: Centre | None = None,
    ) -> None:
        super().__init__()
        self.centre, self.planner = centre, planner
        self.manner = nn.Linear(flags, 2 * width, bias=False) if flags else None
        self.decoder, self.selector, self.reader = decoder, selector, reader

    def plan(
        self, vectors: Tensor, visible: Tensor, lengths: Tensor, manner: Tensor, *extra: Tensor
    ) -> Plan:
        """`extra` is a reader's bags. Or it is the `Candidates`' `counts` and `allowed`, and then
        `vectors` and `visible` are that album's too."""
        vectors, visible, work = self.slots(vectors, visible, lengths, *extra)
        plan = self.planner(vectors, visible, lengths)
        context, start = plan.context, plan.start
        if self.reader is not None:
            bags = extra[0].where(visible[..., None, None], END)
            context = self.reader(context, hide(vectors, visible), bags)
        if self.manner is not None:
            to_context, to_start = self.manner(manner).chunk(2, -1)
            context, start = context + to_context, start + to_start
        return Plan(context, start, plan.work | work)

    def slots(
        self, vectors: Tensor, visible: Tensor, lengths: Tensor, *extra: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The planner's `vectors` and `visible`, and the selector's work."""
        vectors = self.centre(vectors) if self.centre else vectors
        if self.selector is None:
            return vectors, visible, {}
        counts, allowed = extra[0], extra[1] & visible[:, None]
        album = Candidates(hide(vectors, visible), visible, counts, allowed)
        picked, weights = self.selector(album)
        seen = allowed.any(-1) & within(lengths, allowed.shape[1])
        return picked, seen, {"selection": weights}

    def plan_by_name(self, *inputs: Tensor) -> dict[str, Tensor]:
        plan = self.plan(*inputs)
        return {"context": plan.context, "start": plan.start, **plan.work}
