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


def offsets(reach: int) -> NDArray[np.float64]:
    """Return x, to the right, and y, upwards, at each place of a kernel."""
    steps = np.arange(-reach, reach + 1.0)
    return np.array(np.meshgrid(steps, -steps))


def lens_kernel(radius: float) -> NDArray[np.float32]:
    x, y = offsets(math.ceil(radius - 0.5))
    disk = np.clip(radius + 0.5 - np.hypot(x, y), 0, 1)
    return np.asarray(disk / disk.sum(), dtype=np.float32)


def motion_kernel(length: float, degrees: float) -> NDArray[np.float32]:
    x, y = offsets(math.ceil(length / 2) + 1)
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    line = np.clip(length / 2 + 0.5 - abs(x * cos + y * sin), 0, 1) * np.clip(1 - abs(y * cos - x * sin), 0, 1)
    return np.ascontiguousarray(line[line.any(axis=1)][:, line.any(axis=0)] / line.sum(), dtype=np.float32)


type Factors = tuple[NDArray[np.float32], NDArray[np.float32]]


def log_factors(sigma: float) -> tuple[Factors, Factors]:
    bell = gaussian_weights(sigma, 4)
    squares = (np.arange(len(bell)) - len(bell) // 2) ** 2
    second = np.asarray(bell * (squares - bell @ squares) / sigma**4, dtype=np.float32)
    return (second, bell), (bell, second)


def dog_factors(sigma: float) -> tuple[Factors, Factors]:
    narrow, wide = gaussian_weights(sigma, 4), gaussian_weights(1.6 * sigma, 4)
    return (narrow, narrow), (-wide, wide)


def white(picture: Pixels) -> float:
    return 1.0 if picture.dtype == np.float32 else float(256**picture.itemsize - 1)


def scaled_shape(picture: Pixels, scale: float) -> tuple[int, int, int]:
    height, width, channels = picture.shape
    return math.floor(height * scale + 0.5), math.floor(width * scale + 0.5), channels


def rotation(picture: Pixels, degrees: float) -> tuple[NDArray[np.float64], tuple[int, int, int]]:
    """Return the 2x3 matrix that takes the picture's pixels to a canvas grown to fit, and the shape of that."""
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    turn, last = np.array([[cos, sin], [-sin, cos]]), np.array(picture.shape[1::-1]) - 1
    size = np.ceil(abs(turn) @ last + 0.9)
    return np.column_stack([turn, (size - 1 - turn @ last) / 2]), (int(size[1]), int(size[0]), picture.shape[2])


def frequencies(picture: Pixels) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return y and x of the half spectrum, in cycles per pixel."""
    return np.fft.fftfreq(picture.shape[0])[:, None].astype(np.float64), np.fft.rfftfreq(picture.shape[1]).astype(np.float64)


def butterworth_gain(picture: Pixels, cutoff: float) -> NDArray[np.float32]:
    y, x = frequencies(picture)
    return np.asarray(1 / (1 + ((x * x + y * y) / cutoff**2) ** 2), dtype=np.float32)


def wiener_gain(picture: Pixels, sigma: float, balance: float) -> NDArray[np.float32]:
    """For a Gaussian blur."""
    taps = gaussian_weights(sigma, 4)
    y, x = frequencies(picture)
    blur_y, blur_x = (np.cos(2 * np.pi * f[..., None] * (np.arange(len(taps)) - len(taps) // 2)) @ taps for f in (y, x))
    blur, laplacian = blur_y * blur_x, 4 - 2 * np.cos(2 * np.pi * y) - 2 * np.cos(2 * np.pi * x)
    return np.asarray(blur / (blur**2 + balance * laplacian**2), dtype=np.float32)
