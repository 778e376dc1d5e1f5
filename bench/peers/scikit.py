"""scikit-image on one channel of float32. Its transforms are SciPy's, and have as many threads."""

# mypy: allow-untyped-calls

from collections.abc import Callable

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
