"""NVIDIA's NPP 13, called through ctypes on CuPy's memory and stream."""

import ctypes
import functools
from ctypes import c_float, c_int, c_short, c_size_t, c_uint, c_void_p

import cupy
import numpy as np

from . import Call, Pixels, disk_mask, gaussian_weights, square_kernel, table_shape
from .cupy import resident

FILTERS, MORPHOLOGY, STATISTICS = "libnppif.so.13", "libnppim.so.13", "libnppist.so.13"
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


type Argument = int | c_float | c_short | c_void_p | Pair | StreamContext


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


def symbol_for(name: str, image: Pixels) -> str:
    return f"nppi{name}_{TYPE_NAMES[image.dtype.name]}_C{image.shape[2]}R_Ctx"


def window(reach_x: float, reach_y: float) -> tuple[Pair, Pair]:
    """Return the size and the anchor of a centred mask."""
    x, y = int(reach_x), int(reach_y)
    return Pair(2 * x + 1, 2 * y + 1), Pair(x, y)


def border_filter(name: str, dst: cupy.ndarray, src: cupy.ndarray, *arguments: Argument, library: str = FILTERS) -> None:
    """Call one of the nppiFilter...Border functions, with the arguments that are its own."""
    call(symbol_for(name, src), *source(src), *rows(dst), size(dst), *arguments, BORDER_REPLICATE, CONTEXT, library=library)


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
    mask = window(len(kernel) // 2, len(kernel) // 2)
    return resident(picture, lambda dst, src: border_filter(f"FilterBorder{variant}", dst, src, c_void_p(kernel.data.ptr), *mask, *divisor))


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
    mask = window(radius, radius)
    return resident(picture, lambda dst, src: border_filter("FilterBoxBorder", dst, src, *mask))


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


def erode_square(picture: Pixels, radius: float) -> Call:
    """A row's minimum and then a column's, which is faster than a square mask."""
    between = cupy.empty(picture.shape, picture.dtype)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        border_filter("FilterMinBorder", between, src, *window(radius, 0))
        border_filter("FilterMinBorder", dst, between, *window(0, radius))

    return resident(picture, launch)


def erode_disk(picture: Pixels, radius: float) -> Call:
    """Under a disk, repeating the edge is the same as leaving out what lies past it."""
    disk, mask = cupy.asarray(disk_mask(radius)), window(radius, radius)
    return resident(picture, lambda dst, src: border_filter("ErodeBorder", dst, src, c_void_p(disk.data.ptr), *mask, library=MORPHOLOGY))


def median_scratch(name: str, picture: Pixels, mask: Pair, *border: int) -> cupy.ndarray:
    needed = c_uint()
    call(symbol_for(f"{name}GetBufferSize", picture), size(picture), mask, c_void_p(ctypes.addressof(needed)), *border, CONTEXT)
    return cupy.empty(needed.value, np.uint8)


def median(picture: Pixels, radius: float) -> Call:
    mask = window(radius, radius)
    scratch = median_scratch("FilterMedianBorder", picture, mask[0], BORDER_REPLICATE)
    return resident(picture, lambda dst, src: border_filter("FilterMedianBorder", dst, src, *mask, c_void_p(scratch.data.ptr)))


def median_padded(picture: Pixels, radius: float) -> Call:
    """The edge is repeated beforehand, which is not timed."""
    reach, mask, symbol = int(radius), window(radius, radius), symbol_for("FilterMedian", picture)
    inside = cupy.asarray(np.pad(picture, ((reach, reach), (reach, reach), (0, 0)), "edge"))[reach:, reach:]
    scratch = median_scratch("FilterMedian", picture, mask[0])
    return resident(picture, lambda dst, _src: call(symbol, *rows(inside), *rows(dst), size(dst), *mask, c_void_p(scratch.data.ptr), CONTEXT))


def bilateral(picture: Pixels, radius: float, sigma_space: float, sigma_colour: float) -> Call:
    step, variances = 1, (c_float(sigma_colour**2), c_float(sigma_space**2))
    return resident(picture, lambda dst, src: border_filter("FilterBilateralGaussBorder", dst, src, int(radius), step, *variances))
