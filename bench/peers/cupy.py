"""CuPy. Like gpuimg's, its calls are timed on the host's clock until the GPU has finished."""

import math
from collections.abc import Callable

import cupy
import numpy as np
from cupyx.scipy import ndimage
from numpy.typing import DTypeLike

from . import Call, Pixels

type Launch = Callable[[cupy.ndarray, cupy.ndarray], object]

COLUMN_SCAN = """
extern "C" __global__ void scan(unsigned* __restrict__ dst, const unsigned* __restrict__ src, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x >= width) return;
  unsigned sum = 0;
#pragma unroll 8
  for (int y = 0; y < height; y++) dst[size_t(y) * width + x] = sum += src[size_t(y) * width + x];
}
"""


def resident(picture: Pixels, launch: Launch, dtype: DTypeLike | None = None, shape: tuple[int, ...] | None = None) -> Call:
    """Time launch(dst, src) on arrays that stay on the GPU. dst has src's type and shape unless given others."""
    src = cupy.asarray(picture)
    dst = cupy.zeros_like(src, dtype=dtype, shape=shape)
    stream = cupy.cuda.get_current_stream()

    def run() -> None:
        launch(dst, src)
        stream.synchronize()

    return Call(run, lambda rows: dst[rows].get())


def host_to_host(picture: Pixels, launch: Launch) -> Call:
    """Time launch(dst, src) with the transfers from and to ordinary host memory."""
    src = cupy.asarray(picture)
    dst = cupy.zeros_like(src)
    result = np.empty_like(picture)

    def run() -> None:
        src.set(picture)
        launch(dst, src)
        dst.get(out=result)

    return Call(run, result.__getitem__)


def copy(picture: Pixels, size: float = 0) -> Call:
    """Copy size bytes, or as many as the picture has."""
    src = cupy.ones(int(size) or picture.nbytes, np.uint8)
    dst = cupy.empty_like(src)
    return resident(picture[:1], lambda _dst, _src: dst.data.copy_from_device_async(src.data, src.nbytes))


def column_scan(picture: Pixels) -> Call:
    """One thread for each column of uint32."""
    kernel, (height, width) = cupy.RawKernel(COLUMN_SCAN, "scan"), picture.shape[:2]
    return resident(picture, lambda dst, src: kernel((math.ceil(width / 64),), (64,), (dst, src, np.int32(width), np.int32(height))))


def blur(sigma: float, border: str) -> Launch:
    return lambda dst, src: ndimage.gaussian_filter(src, (sigma, sigma, 0), output=dst, mode=border, truncate=3)


def gaussian(picture: Pixels, sigma: float) -> Call:
    return resident(picture, blur(sigma, "nearest"))


def gaussian_from_host(picture: Pixels, sigma: float) -> Call:
    return host_to_host(picture, blur(sigma, "reflect"))


def erode_square(picture: Pixels, radius: float) -> Call:
    side = 2 * int(radius) + 1
    return resident(picture, lambda dst, src: ndimage.minimum_filter(src[..., 0], side, output=dst[..., 0], mode="nearest"))
