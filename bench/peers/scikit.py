"""scikit-image on one channel. Its transforms are SciPy's, and have as many threads."""

# mypy: allow-untyped-calls

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import fft
from skimage import filters, restoration

from . import Call, Pixels, returning, square_kernel
from .fourier_scipy import WORKERS


def threaded(work: Callable[[], Pixels]) -> Call:
    def run() -> Pixels:
        with fft.set_workers(WORKERS):
            return work()

    return returning(run)


def butterworth(src: Pixels, cutoff: float) -> Call:
    return threaded(lambda: filters.butterworth(src[..., 0], cutoff, high_pass=False, order=2))


def wiener(src: Pixels, balance: float, *weights: float) -> Call:
    psf = square_kernel(weights)
    return threaded(lambda: restoration.wiener(src[..., 0], psf, balance, clip=False))


def richardson_lucy(src: Pixels, iterations: float, *weights: float) -> Call:
    psf = square_kernel(weights)
    return threaded(lambda: restoration.richardson_lucy(src[..., 0], psf, int(iterations), clip=False))


def rolling_ball(src: Pixels, radius: float) -> Call:
    return returning(lambda: restoration.rolling_ball(src[..., 0], radius=radius, workers=WORKERS))


def rolling_ball_in_bands(src: Pixels, radius: float) -> Call:
    """A thread for each band of rows, since a build without OpenMP ignores workers."""
    pool, reach = ThreadPoolExecutor(WORKERS), int(radius)

    def band(i: int) -> Pixels:
        top, bottom = i * len(src) // WORKERS, (i + 1) * len(src) // WORKERS
        above = min(top, reach)
        eroded: Pixels = restoration.rolling_ball(src[top - above : bottom + reach, :, 0], radius=radius, workers=1)
        return eroded[above : above + bottom - top]

    return returning(lambda: np.concatenate(list(pool.map(band, range(WORKERS)))))
