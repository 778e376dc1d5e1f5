"""cuSPARSE through ctypes, and a naive convolution kernel."""

import ctypes
import functools
import math
from ctypes import byref, c_float, c_int64, c_size_t, c_void_p

import cupy
import numpy as np
from cupy.cuda.device import get_cusparse_handle

from . import Call, Pixels
from .cupy import resident
from .spmv import arrays

# Constants of cusparse.h.
FLOAT32, INDEX32, BASE_ZERO, AS_IT_IS = 0, 2, 0, 0
CSR_ALGORITHMS = {1: 2, 2: 3}

LOOP = """
extern "C" __global__ void convolve(float* dst, const float* src, const float* weights, int side, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int j = 0; j < side; j++)
    for (int i = 0; i < side; i++)
      sum += weights[j * side + i] * src[min(max(y + j - side / 2, 0), height - 1) * width + min(max(x + i - side / 2, 0), width - 1)];
  dst[y * width + x] = sum;
}
"""


def loop(picture: Pixels, *weights: float) -> Call:
    """One thread for each pixel, which visits every weight of a square kernel."""
    kernel, table = cupy.RawKernel(LOOP, "convolve"), cupy.asarray(np.array(weights, np.float32))
    height, width = picture.shape[:2]
    sizes = [np.int32(n) for n in (math.isqrt(len(weights)), width, height)]
    return resident(picture, lambda dst, src: kernel((math.ceil(width / 32), math.ceil(height / 8)), (32, 8), (dst, src, table, *sizes)))


@functools.cache
def library() -> ctypes.CDLL:
    """Return the cuSPARSE that CuPy loads to make a handle."""
    get_cusparse_handle()
    return ctypes.CDLL("libcusparse.so.12")


def call(name: str, *arguments: object) -> None:
    if status := getattr(library(), name)(*arguments):
        raise RuntimeError(f"{name} gave status {status}")


def address(array: cupy.ndarray) -> c_void_p:
    return c_void_p(array.data.ptr)


def describe(name: str, *arguments: object) -> c_void_p:
    descriptor = c_void_p()
    call(name, byref(descriptor), *arguments)
    return descriptor


@functools.lru_cache(maxsize=1)
def uploaded(file: float) -> list[cupy.ndarray]:
    return [cupy.asarray(a) for a in arrays(file)]


class Product:
    """cusparseSpMV on one pair of vectors, with its buffer made and preprocessed beforehand."""

    def __init__(self, matrix: list[cupy.ndarray], algorithm: int, dst: cupy.ndarray, src: cupy.ndarray) -> None:
        self.matrix = val, col, start = matrix
        side, needed = c_int64(src.size), c_size_t()
        csr = describe("cusparseCreateCsr", side, side, c_int64(val.size), address(start), address(col), address(val), INDEX32, INDEX32, BASE_ZERO, FLOAT32)
        x, y = (describe("cusparseCreateDnVec", side, address(v), FLOAT32) for v in (src, dst))
        arguments = (c_void_p(get_cusparse_handle()), AS_IT_IS, byref(c_float(1)), csr, x, byref(c_float(0)), y, FLOAT32, algorithm)
        call("cusparseSpMV_bufferSize", *arguments, byref(needed))
        self.buffer = cupy.empty(max(needed.value, 1), np.uint8)
        self.arguments = (*arguments, address(self.buffer))
        call("cusparseSpMV_preprocess", *self.arguments)


def cusparse(picture: Pixels, file: float, algorithm: float) -> Call:
    prepared: list[Product] = []

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        if not prepared:
            prepared.append(Product(uploaded(file), CSR_ALGORITHMS[int(algorithm)], dst, src))
        call("cusparseSpMV", *prepared[0].arguments)

    return resident(picture, launch)
