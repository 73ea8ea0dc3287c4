"""Both papers in one planner: HLST's memory and narration on INet's two blocks."""

from torch import Tensor, nn

from phototale.networks.inet import INet
from phototale.networks.narration import Narration
from phototale.networks.plan import Plan, Planner


class HlstINet(Planner):
    def __init__(self, features: int, width: int, heads: int = 4, dropout: float = 0.2) -> None:
        super().__init__()
        self.inet = INet(features, width, dropout=dropout)
        self.narration = Narration(width, heads)
        self.start = nn.Linear(width, width)

    def forward(self, vectors: Tensor, visible: Tensor, lengths: Tensor) -> Plan:
        told = self.inet(vectors, visible, lengths)  # its context stands for HLST's H'
        s, work = self.narration(told.context, lengths)
        # Three recurrent layers blur a photo into its neighbours, so its own slot is added back.
        context = s + told.start
        return Plan(context, self.start(context), told.work | work)
