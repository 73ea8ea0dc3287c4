"""The processor's own speed, to set the others against."""

import time
from collections.abc import Callable

import numpy as np


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def matrix_rate() -> float:
    """GFLOP/s of a large float32 product, at its best."""
    a, out = np.ones((2048, 2048), np.float32), np.empty((2048, 2048), np.float32)
    return 2 * 2048**3 / min(seconds(lambda: np.matmul(a, a, out=out)) for _ in range(6)) / 1e9
