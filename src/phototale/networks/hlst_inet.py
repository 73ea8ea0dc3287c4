"""Both papers in one planner: HLST's memory and narration on INet's two blocks."""

from torch import Tensor, nn

from phototale.networks.inet import INet
from phototale.networks.narration import Narration
from phototale.networks.plan import Plan


class HlstINet(INet):
    def __init__(self, features: int, width: int, heads: int = 4, dropout: float = 0.2) -> None:
        super().__init__(features, width, dropout=dropout)
        self.norm = nn.LayerNorm(width)
        self.narration = Narration(width, heads)

    def forward(self, vectors: Tensor, visible: Tensor, lengths: Tensor) -> Plan:
        f_blind, f_tell, maps = self.imagine(vectors, visible, lengths)
        # Three recurrent layers in a row can saturate early in training, and then pass nothing
        # of the photos. So each slot also goes around them, as in HLST's equation 1.
        h_prime = self.norm(f_blind + f_tell)
        s, work = self.narration(h_prime, lengths)
        context = s + h_prime
        return Plan(context, self.start(context), maps | work)
