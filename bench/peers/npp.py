"""NVIDIA's NPP 13, called through ctypes on CuPy's memory and stream."""

import ctypes
from ctypes import c_int, c_size_t, c_uint, c_void_p

import cupy
import numpy as np

from . import Call, Pixels, gaussian_weights
from .cupy import resident

FILTERS = ctypes.CDLL("libnppif.so.13")
BORDER_REPLICATE = 2
TYPE_NAMES = {"uint8": "8u", "uint16": "16u", "float32": "32f"}


class Pair(ctypes.Structure):
    """NppiSize or NppiPoint."""

    _fields_ = [("x", c_int), ("y", c_int)]


class StreamContext(ctypes.Structure):
    """NppStreamContext."""

    _fields_ = [
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_memory_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", c_uint),
        ("reserved", c_int),
    ]


def stream_context() -> StreamContext:
    device = cupy.cuda.runtime.getDevice()
    properties = cupy.cuda.runtime.getDeviceProperties(device)
    names = "multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock", "sharedMemPerBlock", "major", "minor"
    return StreamContext(cupy.cuda.get_current_stream().ptr, device, *(properties[name] for name in names))


CONTEXT = stream_context()


def border_filter(name: str, dst: cupy.ndarray, src: cupy.ndarray, *arguments: int | c_void_p) -> None:
    """Call one of the nppiFilter...Border functions, with the arguments that are its own."""
    height, width, channels = src.shape
    size = Pair(width, height)
    symbol = f"nppi{name}_{TYPE_NAMES[src.dtype.name]}_C{channels}R_Ctx"
    source = c_void_p(src.data.ptr), src.strides[0], size, Pair(0, 0)
    destination = c_void_p(dst.data.ptr), dst.strides[0], size
    if status := getattr(FILTERS, symbol)(*source, *destination, *arguments, BORDER_REPLICATE, CONTEXT):
        raise RuntimeError(f"{symbol} returned {status}")


def separable(picture: Pixels, variant: str, taps: cupy.ndarray, *divisor: int) -> Call:
    between = cupy.empty(picture.shape, picture.dtype)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        kernel = c_void_p(taps.data.ptr), taps.size, taps.size // 2, *divisor
        border_filter(f"FilterRowBorder{variant}", between, src, *kernel)
        border_filter(f"FilterColumnBorder{variant}", dst, between, *kernel)

    return resident(picture, launch)


def gaussian(picture: Pixels, sigma: float) -> Call:
    variant = "" if picture.dtype == np.float32 else "32f"
    return separable(picture, variant, cupy.asarray(gaussian_weights(sigma, 3)))


def gaussian_integer(picture: Pixels, sigma: float) -> Call:
    taps = np.rint(gaussian_weights(sigma, 3) * 2**15).astype(np.int32)
    return separable(picture, "", cupy.asarray(taps), int(taps.sum()))
