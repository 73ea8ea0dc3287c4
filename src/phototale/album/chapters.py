"""Dividing a long story at its breaks of time and scene."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

LONGEST = 9
"""Slots in a chapter. HLST's memory is all but spent by then."""
_SHORTEST = 3
_USUAL = 5


def chapters(vectors: np.ndarray, visible: np.ndarray, times: Sequence[float | None]) -> list[int]:
    """The slot at which each chapter begins. A slot that is not visible never marks a break."""
    count = len(visible)
    if count <= LONGEST:
        return [0]
    breaks = np.full(count, -3.0)
    seen = np.flatnonzero(visible)
    if len(seen) > 1:
        units = vectors[seen] / np.linalg.norm(vectors[seen], axis=1, keepdims=True).clip(1e-9)
        change = 1 - (units[1:] * units[:-1]).sum(1)
        pairs = [(times[a], times[b]) for a, b in pairwise(seen.tolist())]
        hours = np.array([0 if a is None or b is None else abs(b - a) / 3600 for a, b in pairs])
        strength = 5 * change + np.log1p(hours.clip(max=48))
        breaks[seen[1:]] = strength - strength.mean()

    # The best total of breaks, with a mild cost for chapters far from the length of VIST's stories.
    best: dict[int, tuple[float, int]] = {0: (0.0, 0)}
    for end in range(_SHORTEST, count + 1):
        best[end] = max(
            (best[start][0] + breaks[start] - 0.04 * (end - start - _USUAL) ** 2 - 0.3, start)
            for start in range(max(0, end - LONGEST), end - _SHORTEST + 1)
            if start in best
        )
    starts = [best[count][1]]
    while starts[-1]:
        starts.append(best[starts[-1]][1])
    return starts[::-1]
