"""CuPy's complex FFT from host to host, with its plan and device memory kept between calls."""

import cupy
import cupyx
import numpy as np

from . import Call, Pixels


def fourier(source: Pixels, result: Pixels) -> Call:
    height, width = source.shape[:2]
    shape = (height, width) if height > 1 else (width,)
    values, spectrum = (a.view(np.complex64).reshape(shape) for a in (source, result))
    on_device = cupy.asarray(values)
    transform = cupy.fft.fft2 if height > 1 else cupy.fft.fft

    def run() -> None:
        on_device.set(values)
        transform(on_device).get(out=spectrum)

    return Call(run, result.__getitem__)


def fourier_from_host(picture: Pixels) -> Call:
    return fourier(picture, np.empty_like(picture))


def fourier_from_pinned(picture: Pixels) -> Call:
    source = cupyx.empty_like_pinned(picture)
    source[...] = picture
    return fourier(source, cupyx.empty_like_pinned(picture))
