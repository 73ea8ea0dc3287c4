"""A bidirectional GRU over stories of different lengths."""

import torch
from torch import Tensor, nn


class BiGru(nn.Module):
    """Two GRUs and a gather, since packed sequences cannot be exported."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.onward = nn.GRU(width, width // 2, batch_first=True)
        self.back = nn.GRU(width, width // 2, batch_first=True)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        places = torch.arange(x.shape[1], device=x.device)
        mirror = (lengths[:, None] - 1 - places).clamp(min=0)[..., None]  # (stories, slots, 1)

        def reverse(values: Tensor) -> Tensor:
            return values.gather(1, mirror.expand_as(values))

        return torch.cat([self.onward(x)[0], reverse(self.back(reverse(x))[0])], -1)
