"""SciPy's transforms, on the number of threads that the harness was given."""

import os
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

from . import Call, Pixels, butterworth_gain, returning, square_kernel, white, wiener_gain

WORKERS = int(os.environ["PEER_THREADS"])

type Plane = NDArray[np.float32]


def by_planes(src: Pixels, reach: int, convolve: Callable[[Plane], Plane]) -> Call:
    """Time the reflecting, converting and convolving of each channel, which is faster than all at once."""
    dst = np.empty_like(src)

    def run() -> None:
        with fft.set_workers(WORKERS):
            for c in range(src.shape[2]):
                plane = convolve(np.pad(src[..., c], reach, "symmetric").astype(np.float32, copy=False))
                dst[..., c] = plane if src.dtype == np.float32 else np.rint(plane, out=plane)

    return Call(run, dst.__getitem__)


def fftconvolve(src: Pixels, *weights: float) -> Call:
    kernel = square_kernel(weights)
    return by_planes(src, len(kernel) // 2, lambda plane: signal.fftconvolve(plane, kernel, "valid"))


def oaconvolve(src: Pixels, *weights: float) -> Call:
    kernel = square_kernel(weights)
    return by_planes(src, len(kernel) // 2, lambda plane: signal.oaconvolve(plane, kernel, "valid"))


def rfft2(src: Pixels, *weights: float) -> Call:
    """One product of whole spectra, with the kernel's found beforehand."""
    kernel = square_kernel(weights)
    lag = len(kernel) - 1
    shape = [fft.next_fast_len(side + lag, real=True) for side in src.shape[:2]]
    gain = fft.rfft2(kernel, shape)

    def convolve(plane: Plane) -> Plane:
        spectrum = fft.rfft2(plane, shape)
        spectrum *= gain
        whole: Plane = fft.irfft2(spectrum, shape, overwrite_x=True)
        return whole[lag : plane.shape[0], lag : plane.shape[1]]

    return by_planes(src, lag // 2, convolve)


def transform(src: Pixels, axes: float) -> Call:
    """The forward transform of the last one or two axes. Two channels are one complex number."""
    forward, points = (fft.rfftn, src) if src.shape[2] == 1 else (fft.fftn, src.view(np.complex64))
    return returning(lambda: forward(points[..., 0], axes=range(-int(axes), 0), workers=WORKERS)[..., None].view(np.float32))


def amplify(src: Pixels, gain: NDArray[np.float32]) -> Call:
    """Scale each channel's spectrum by a gain found beforehand."""
    dst, top = np.empty_like(src), white(src)

    def run() -> None:
        for c in range(src.shape[2]):
            spectrum = fft.rfft2(src[..., c].astype(np.float32, copy=False), workers=WORKERS)
            spectrum *= gain
            plane = fft.irfft2(spectrum, src.shape[:2], overwrite_x=True, workers=WORKERS)
            dst[..., c] = plane if src.dtype == np.float32 else np.rint(np.clip(plane, 0, top, out=plane), out=plane)

    return Call(run, dst.__getitem__)


def butterworth(src: Pixels, cutoff: float) -> Call:
    return amplify(src, butterworth_gain(src, cutoff))


def wiener(src: Pixels, sigma: float, balance: float) -> Call:
    return amplify(src, wiener_gain(src, sigma, balance))


def spectrum(src: Pixels) -> Call:
    return returning(lambda: fft.fftshift(np.log1p(abs(fft.fft2(src[..., 0].astype(np.float32, copy=False), workers=WORKERS)))))
