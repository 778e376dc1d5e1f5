"""Other libraries' ways of doing gpuimg's work, one module per library.

A peer is a function of the picture (height x width x channels) and its
parameters. It allocates and uploads outside the call that is timed.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Pixels = NDArray[np.uint8 | np.int16 | np.uint16 | np.uint32 | np.int64 | np.float32 | np.float64]


@dataclass(frozen=True)
class Call:
    """run does the work and returns when it is done; output fetches the given rows of its result."""

    run: Callable[[], object]
    output: Callable[[slice], Pixels]


def returning(work: Callable[[], Pixels]) -> Call:
    """Time a function that allocates its result."""
    latest: dict[str, Pixels] = {}
    return Call(lambda: latest.update(result=work()), lambda rows: latest["result"][rows])


def table_shape(picture: Pixels) -> tuple[int, int, int]:
    height, width, channels = picture.shape
    return height + 1, width + 1, channels


def square_kernel(weights: Sequence[float]) -> NDArray[np.float32]:
    return np.array(weights, dtype=np.float32).reshape(math.isqrt(len(weights)), -1)


def gaussian_weights(sigma: float, reach: float) -> NDArray[np.float32]:
    """Return the taps out to reach sigmas, which sum to one."""
    radius = round(reach * sigma)
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.asarray(weights / weights.sum(), dtype=np.float32)


def disk_mask(radius: float) -> NDArray[np.uint8]:
    squares = np.arange(-radius, radius + 1) ** 2
    return np.asarray(squares + squares[:, None] <= radius**2, dtype=np.uint8)
