"""NVIDIA's NPP 13, called through ctypes on CuPy's memory and stream."""

import ctypes
import functools
from ctypes import c_int, c_short, c_size_t, c_uint, c_void_p

import cupy
import numpy as np

from . import Call, Pixels, gaussian_weights, square_kernel, table_shape
from .cupy import resident

FILTERS, STATISTICS = "libnppif.so.13", "libnppist.so.13"
BORDER_REPLICATE = 2
FILTER_SOBEL = 0
MASK_3X3 = 200
NORM_L2 = 2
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


type Argument = int | c_short | c_void_p | Pair | StreamContext


@functools.cache
def load(library: str) -> ctypes.CDLL:
    return ctypes.CDLL(library)


def call(symbol: str, *arguments: Argument, library: str = FILTERS) -> None:
    if status := getattr(load(library), symbol)(*arguments):
        raise RuntimeError(f"{symbol} returned {status}")


def size(image: cupy.ndarray) -> Pair:
    return Pair(image.shape[1], image.shape[0])


def rows(image: cupy.ndarray) -> tuple[c_void_p, int]:
    return c_void_p(image.data.ptr), image.strides[0]


def source(image: cupy.ndarray) -> tuple[Argument, ...]:
    return *rows(image), size(image), Pair(0, 0)


def border_filter(name: str, dst: cupy.ndarray, src: cupy.ndarray, *arguments: Argument) -> None:
    """Call one of the nppiFilter...Border functions, with the arguments that are its own."""
    symbol = f"nppi{name}_{TYPE_NAMES[src.dtype.name]}_C{src.shape[2]}R_Ctx"
    call(symbol, *source(src), *rows(dst), size(dst), *arguments, BORDER_REPLICATE, CONTEXT)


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


def dense(picture: Pixels, variant: str, kernel: cupy.ndarray, *divisor: int) -> Call:
    side = len(kernel)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        window = c_void_p(kernel.data.ptr), Pair(side, side), Pair(side // 2, side // 2)
        border_filter(f"FilterBorder{variant}", dst, src, *window, *divisor)

    return resident(picture, launch)


def convolve(picture: Pixels, *weights: float) -> Call:
    return dense(picture, "" if picture.dtype == np.float32 else "32f", cupy.asarray(square_kernel(weights)))


def convolve_integer(picture: Pixels, *weights: float) -> Call:
    kernel = np.rint(square_kernel(weights) * 2**15).astype(np.int32)
    return dense(picture, "", cupy.asarray(kernel), int(kernel.sum()))


def sobel_magnitude(picture: Pixels) -> Call:
    """The result is int16, which is all that NPP offers on 8 bits."""
    unwanted = c_void_p(), 0

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        x_y_magnitude_angle = *unwanted, *unwanted, *rows(dst), *unwanted
        method = MASK_3X3, NORM_L2, BORDER_REPLICATE
        call("nppiGradientVectorSobelBorder_8u16s_C1R_Ctx", *source(src), *x_y_magnitude_angle, size(dst), *method, CONTEXT)

    return resident(picture, launch, np.int16)


def canny(picture: Pixels, low: float, high: float) -> Call:
    needed = c_int()
    call("nppiFilterCannyBorderGetBufferSize", size(picture), c_void_p(ctypes.addressof(needed)))
    scratch = cupy.empty(needed.value, np.uint8)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        method = FILTER_SOBEL, MASK_3X3, c_short(round(low)), c_short(round(high)), NORM_L2, BORDER_REPLICATE
        call("nppiFilterCannyBorder_8u_C1R_Ctx", *source(src), *rows(dst), size(dst), *method, c_void_p(scratch.data.ptr), CONTEXT)

    return resident(picture, launch)


def box(picture: Pixels, radius: float) -> Call:
    reach = int(radius)
    window = Pair(2 * reach + 1, 2 * reach + 1), Pair(reach, reach)
    return resident(picture, lambda dst, src: border_filter("FilterBoxBorder", dst, src, *window))


def table(picture: Pixels) -> Call:
    """NPP's sums are int32, which wraps round to the same bits as uint32."""

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        call("nppiIntegral_8u32s_C1R_Ctx", *rows(src), *rows(dst), size(src), 0, CONTEXT, library=STATISTICS)

    return resident(picture, launch, np.uint32, table_shape(picture))


def distance(picture: Pixels) -> Call:
    needed = c_size_t()
    call("nppiDistanceTransformPBAGetBufferSize", size(picture), c_void_p(ctypes.addressof(needed)))
    scratch = cupy.empty(needed.value, np.uint8)
    site_values, voronoi_maps = (0, 0), (c_void_p(), 0) * 3

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        call("nppiDistanceTransformPBA_8u32f_C1R_Ctx", *rows(src), *site_values, *voronoi_maps, *rows(dst), size(dst), c_void_p(scratch.data.ptr), CONTEXT)

    return resident(picture, launch, np.float32)
