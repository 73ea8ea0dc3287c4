"""The gap between two recipes, with an interval that counts both the seeds and the albums."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

SEEDS = 3
"""The fewest that show how far seeds differ."""
_STUDENT = {2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 8: 2.306, 19: 2.093}
"""By degrees of freedom."""


@dataclass(frozen=True)
class Gap:
    mean: float
    half: float
    """Half of the 95% interval."""

    @classmethod
    def of(cls, by_seed: np.ndarray, albums: float, others: Sequence[np.ndarray] = ()) -> "Gap":
        """From each seed's gap, and the standard error of their mean over albums. The seeds' spread
        holds some of the albums' too, so the interval errs on the wide side.

        Too few seeds borrow their spread from `others`, which are recipes' scores by seed.
        """
        count = len(by_seed)
        # A gap between two independent runs has twice the variance of one.
        groups = [by_seed] if count >= SEEDS else [math.sqrt(2) * each for each in others]
        freedom = sum(len(each) - 1 for each in groups)
        variance = sum(len(each) * each.var() for each in groups) / freedom
        student = _STUDENT[max(n for n in _STUDENT if n <= freedom)]
        seeds = student * math.sqrt(variance / count)
        return cls(float(by_seed.mean()), math.hypot(seeds, 1.96 * albums))

    @property
    def verdict(self) -> str:
        """On the claim that the gap is above zero."""
        if abs(self.mean) <= self.half:
            return "within noise"
        return "holds" if self.mean > 0 else "does not hold"

    def __str__(self) -> str:
        return f"{self.mean:+.1f} ± {self.half:.1f}"
