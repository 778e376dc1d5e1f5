"""cuFFT, through CuPy's convolution and through bare plans."""

import cupy
import numpy as np
from cupy.cuda import cufft
from cupyx.scipy import signal
from cupyx.scipy.fft import get_fft_plan
from numpy.typing import NDArray

from . import Call, Pixels, butterworth_gain, square_kernel, white, wiener_gain
from .cupy import resident

ROUND = cupy.ElementwiseKernel("float32 x, float32 top", "T y", "y = rintf(fminf(fmaxf(x, 0), top))")


def fftconvolve(picture: Pixels, *weights: float) -> Call:
    """Each channel in turn, with zeros outside."""
    kernel = cupy.asarray(square_kernel(weights))
    # A float result stays where CuPy made it, which saves a copy.
    results: list[cupy.ndarray] = []

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        for c in range(src.shape[2]):
            plane = signal.fftconvolve(src[..., c].astype(np.float32, copy=False), kernel, "same")
            if src.dtype == np.float32:
                results[:] = [plane]
            else:
                dst[..., c] = cupy.rint(plane)

    call = resident(picture, launch)
    return Call(call.run, lambda rows: results[0][rows].get() if results else call.output(rows))


def product(picture: Pixels, *weights: float) -> Call:
    """A circular convolution of float32: two planned transforms, and a product with a spectrum found beforehand."""
    kernel, shape = square_kernel(weights), picture.shape[:2]
    padded = np.zeros(shape, np.float32)
    offsets = np.arange(len(kernel)) - len(kernel) // 2
    padded[np.ix_(offsets, offsets)] = kernel / padded.size
    plane, gain = cupy.asarray(padded), cupy.empty((shape[0], shape[1] // 2 + 1), np.complex64)
    spectrum = cupy.empty_like(gain)
    forward, inverse = get_fft_plan(plane, axes=(0, 1), value_type="R2C"), get_fft_plan(gain, shape, (0, 1), "C2R")
    forward.fft(plane, gain, cufft.CUFFT_FORWARD)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        forward.fft(src, spectrum, cufft.CUFFT_FORWARD)
        cupy.multiply(spectrum, gain, out=spectrum)
        inverse.fft(spectrum, dst, cufft.CUFFT_INVERSE)

    return resident(picture, launch)


def transform(picture: Pixels, axes: float) -> Call:
    """The planned forward transform of the last one or two axes. Two channels are one complex number."""
    height, width, channels = picture.shape
    dtype, kind, columns = (np.float32, "R2C", width // 2 + 1) if channels == 1 else (np.complex64, "C2C", width)
    plan = get_fft_plan(cupy.empty((height, width), dtype), axes=(0, 1)[-int(axes) :], value_type=kind)
    return resident(picture, lambda dst, src: plan.fft(src, dst, cufft.CUFFT_FORWARD), shape=(height, columns, 2))


def amplify(picture: Pixels, gain: NDArray[np.float32]) -> Call:
    """Scale each channel's spectrum by a gain found beforehand."""
    resident_gain, top = cupy.asarray(gain), white(picture)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        for c in range(src.shape[2]):
            spectrum = cupy.fft.rfft2(src[..., c].astype(np.float32, copy=False))
            spectrum *= resident_gain
            plane = cupy.fft.irfft2(spectrum, src.shape[:2])
            if src.dtype == np.float32:
                dst[..., c] = plane
            else:
                ROUND(plane, top, dst[..., c])

    return resident(picture, launch)


def butterworth(picture: Pixels, cutoff: float) -> Call:
    return amplify(picture, butterworth_gain(picture, cutoff))


def wiener(picture: Pixels, sigma: float, balance: float) -> Call:
    return amplify(picture, wiener_gain(picture, sigma, balance))


def spectrum(picture: Pixels) -> Call:
    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        cupy.log1p(cupy.fft.fftshift(abs(cupy.fft.fft2(src[..., 0].astype(np.float32, copy=False)))), out=dst[..., 0])

    return resident(picture, launch, np.float32)
