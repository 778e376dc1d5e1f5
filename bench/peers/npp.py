"""NVIDIA's NPP 13, called through ctypes on CuPy's memory and stream."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import c_float, c_int, c_short, c_size_t, c_uint, c_void_p

import cupy
import numpy as np
from numpy.typing import NDArray

from . import Call, Factors, Pixels, disk_mask, dog_factors, gaussian_weights, lens_kernel, log_factors, motion_kernel
from . import rotation, scaled_shape, square_kernel, table_shape, white
from .cupy import Launch, resident

FILTERS, MORPHOLOGY, STATISTICS = "libnppif.so.13", "libnppim.so.13", "libnppist.so.13"
GEOMETRY, COLOUR, ARITHMETIC, EXCHANGE = "libnppig.so.13", "libnppicc.so.13", "libnppial.so.13", "libnppidei.so.13"
INTER_NEAREST, INTER_LINEAR, INTER_SUPER = 1, 2, 8
BORDER_REPLICATE = 2
FILTER_SOBEL = 0
MASK_3X3 = 200
NORM_L2 = 2
TYPE_NAMES = {"uint8": "8u", "uint16": "16u", "float32": "32f"}


class Pair(ctypes.Structure):
    """NppiSize or NppiPoint."""

    _fields_ = [("x", c_int), ("y", c_int)]


class Rect(ctypes.Structure):
    """NppiRect."""

    _fields_ = [("corner", Pair), ("size", Pair)]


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


type Argument = int | c_float | c_short | c_void_p | Pair | Rect | StreamContext


@functools.cache
def load(library: str) -> ctypes.CDLL:
    return ctypes.CDLL(library)


def call(symbol: str, *arguments: Argument, library: str = FILTERS) -> None:
    if not (function := getattr(load(library), symbol, None)):
        raise NotImplementedError(symbol)
    if status := function(*arguments):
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


def with_float_weights(picture: Pixels) -> str:
    return "" if picture.dtype == np.float32 else "32f"


def separable(like: Pixels, variant: str, across: cupy.ndarray, down: cupy.ndarray, *divisor: int) -> Launch:
    between = cupy.empty(like.shape, like.dtype)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        border_filter(f"FilterRowBorder{variant}", between, src, c_void_p(across.data.ptr), across.size, across.size // 2, *divisor)
        border_filter(f"FilterColumnBorder{variant}", dst, between, c_void_p(down.data.ptr), down.size, down.size // 2, *divisor)

    return launch


def blur(picture: Pixels, sigma: float) -> Launch:
    taps = cupy.asarray(gaussian_weights(sigma, 3))
    return separable(picture, with_float_weights(picture), taps, taps)


def gaussian(picture: Pixels, sigma: float) -> Call:
    return resident(picture, blur(picture, sigma))


def gaussian_integer(picture: Pixels, sigma: float) -> Call:
    taps = cupy.asarray(np.rint(gaussian_weights(sigma, 3) * 2**15).astype(np.int32))
    return resident(picture, separable(picture, "", taps, taps, int(taps.sum())))


def sharpen(picture: Pixels, sigma: float, amount: float) -> Call:
    smooth, top = blur(picture, sigma), white(picture)
    finish = "v" if picture.dtype == np.float32 else "rintf(fminf(fmaxf(v, 0), top))"
    mask = cupy.ElementwiseKernel("T x, T b, float32 k, float32 top", "T y", f"float v = x + k * (float(x) - b); y = {finish}")

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        smooth(dst, src)
        mask(src, dst, amount, top, dst)

    return resident(picture, launch)


def dense(variant: str, weights: NDArray[np.float32 | np.int32], *divisor: int) -> Launch:
    kernel, mask = cupy.asarray(weights), window(weights.shape[1] // 2, len(weights) // 2)
    return lambda dst, src: border_filter(f"FilterBorder{variant}", dst, src, c_void_p(kernel.data.ptr), *mask, *divisor)


def convolve(picture: Pixels, *weights: float) -> Call:
    return resident(picture, dense(with_float_weights(picture), square_kernel(weights)))


def convolve_integer(picture: Pixels, *weights: float) -> Call:
    kernel = np.rint(square_kernel(weights) * 2**15).astype(np.int32)
    return resident(picture, dense("", kernel, int(kernel.sum())))


def lens(picture: Pixels, radius: float) -> Call:
    return resident(picture, dense(with_float_weights(picture), lens_kernel(radius)))


def motion(picture: Pixels, length: float, degrees: float) -> Call:
    return resident(picture, dense(with_float_weights(picture), motion_kernel(length, degrees)))


def on_floats(picture: Pixels, launch: Launch) -> Call:
    """NPP's filters keep the sample type, so integers are converted first."""
    if picture.dtype == np.float32:
        return resident(picture, launch)
    floats = cupy.empty(picture.shape, np.float32)

    def convert_and_launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        symbol = f"nppiConvert_{TYPE_NAMES[src.dtype.name]}32f_C{src.shape[2]}R_Ctx"
        call(symbol, *rows(src), *rows(floats), size(src), CONTEXT, library=EXCHANGE)
        launch(dst, floats)

    return resident(picture, convert_and_launch, np.float32)


def joined(picture: Pixels, join: cupy.ufunc, first: Launch, second: Launch) -> Call:
    other = cupy.empty(picture.shape, np.float32)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        first(dst, src)
        second(other, src)
        join(dst, other, dst)

    return on_floats(picture, launch)


def sum_of_separable(picture: Pixels, *terms: Factors) -> Call:
    like = np.broadcast_to(np.float32(0), picture.shape)
    return joined(picture, cupy.add, *(separable(like, "", cupy.asarray(across), cupy.asarray(down)) for across, down in terms))


def log(picture: Pixels, sigma: float) -> Call:
    return sum_of_separable(picture, *log_factors(sigma))


def dog(picture: Pixels, sigma: float) -> Call:
    return sum_of_separable(picture, *dog_factors(sigma))


def laplacian(picture: Pixels) -> Call:
    return on_floats(picture, dense("", square_kernel([0, 1, 0, 1, -4, 1, 0, 1, 0])))


def sobel_of_floats(picture: Pixels) -> Call:
    across = square_kernel([-1, 0, 1, -2, 0, 2, -1, 0, 1])
    return joined(picture, cupy.hypot, dense("", across), dense("", across.T.copy()))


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


def extreme(picture: Pixels, name: str, radius: float) -> Launch:
    """A row's Min or Max and then a column's, which is faster than a square mask."""
    between = cupy.empty(picture.shape, picture.dtype)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        border_filter(f"Filter{name}Border", between, src, *window(radius, 0))
        border_filter(f"Filter{name}Border", dst, between, *window(0, radius))

    return launch


def morphology(*names: str, less: str = "") -> Callable[[Pixels, float], Call]:
    """Take those extremes in turn. less says which of the "input" and the "result" is then subtracted from the other."""

    def peer(picture: Pixels, radius: float) -> Call:
        steps = [extreme(picture, name, radius) for name in names]

        def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
            for i, step in enumerate(steps):
                step(dst, dst if i else src)
            if less:
                cupy.subtract(*((dst, src) if less == "input" else (src, dst)), out=dst)

        return resident(picture, launch)

    return peer


erode_square, dilate_square = morphology("Min"), morphology("Max")
open_square, close_square = morphology("Min", "Max"), morphology("Max", "Min")
tophat_square, bottomhat_square = morphology("Min", "Max", less="result"), morphology("Max", "Min", less="input")


def morphgradient_square(picture: Pixels, radius: float) -> Call:
    least, greatest, eroded = extreme(picture, "Min", radius), extreme(picture, "Max", radius), cupy.empty(picture.shape, picture.dtype)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        least(eroded, src)
        greatest(dst, src)
        dst -= eroded

    return resident(picture, launch)


def erode_3x3(picture: Pixels) -> Call:
    return resident(picture, lambda dst, src: border_filter("Erode3x3Border", dst, src, library=MORPHOLOGY))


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


def bilateral_by_default(picture: Pixels) -> Call:
    return bilateral(picture, 4, 2, white(picture) / 10)


def gray(picture: Pixels) -> Call:
    symbol = f"nppiRGBToGray_{TYPE_NAMES[picture.dtype.name]}_C3C1R_Ctx"
    return resident(picture, lambda dst, src: call(symbol, *rows(src), *rows(dst), size(src), CONTEXT, library=COLOUR), shape=(*picture.shape[:2], 1))


def invert(picture: Pixels) -> Call:
    if picture.dtype != np.uint8:
        top = picture.dtype.type(white(picture))
        return resident(picture, lambda dst, src: cupy.subtract(top, src, out=dst))
    symbol = symbol_for("Not", picture)
    return resident(picture, lambda dst, src: call(symbol, *rows(src), *rows(dst), size(src), CONTEXT, library=ARITHMETIC))


def threshold(picture: Pixels) -> Call:
    """Through CuPy: NPP has no threshold that sets both sides at once."""
    kernel, top = cupy.ElementwiseKernel("T x, float32 top", "T y", "y = x > top / 2 ? top : 0"), white(picture)
    return resident(picture, lambda dst, src: kernel(src, top, dst))


def normalize(picture: Pixels) -> Call:
    """Through CuPy, which keeps the least and the greatest on the GPU."""
    half, top = 0 if picture.dtype == np.float32 else 0.5, white(picture)
    kernel = cupy.ElementwiseKernel("T x, T low, T high, float32 top, float32 half", "T y", "y = float(x - low) * (top / (high - low)) + half")
    return resident(picture, lambda dst, src: kernel(src, src.min(), src.max(), top, half, dst))


def fill(picture: Pixels) -> Call:
    if picture.dtype == np.float32:
        return resident(picture, lambda dst, _src: dst.fill(1))
    return resident(picture, lambda dst, _src: dst.data.memset_async(255, dst.nbytes))


def crop(picture: Pixels, corner: float, side: float) -> Call:
    start, symbol = int(corner) * sum(picture.strides[:2]), symbol_for("Copy", picture)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        call(symbol, c_void_p(src.data.ptr + start), src.strides[0], *rows(dst), size(dst), CONTEXT, library=EXCHANGE)

    return resident(picture, launch, shape=(int(side), int(side), picture.shape[2]))


def whole(image: cupy.ndarray) -> Rect:
    return Rect(Pair(0, 0), size(image))


def warp(picture: Pixels, matrix: NDArray[np.float64], shape: tuple[int, ...], method: int) -> Call:
    symbol, coefficients = symbol_for("WarpAffine", picture), np.ascontiguousarray(matrix)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        origin = c_void_p(src.data.ptr), size(src), src.strides[0], whole(src)
        call(symbol, *origin, *rows(dst), whole(dst), c_void_p(coefficients.ctypes.data), method, CONTEXT, library=GEOMETRY)

    return resident(picture, launch, shape=shape)


def quarter_turn(picture: Pixels) -> Call:
    return warp(picture, np.array([[0.0, 1, 0], [-1, 0, picture.shape[1] - 1]]), np.rot90(picture).shape, INTER_NEAREST)


def rotate(picture: Pixels, degrees: float) -> Call:
    return warp(picture, *rotation(picture, degrees), INTER_LINEAR)


def resize(picture: Pixels, scale: float, method: int) -> Call:
    symbol = symbol_for("Resize", picture)

    def launch(dst: cupy.ndarray, src: cupy.ndarray) -> None:
        call(symbol, *rows(src), size(src), whole(src), *rows(dst), size(dst), whole(dst), method, CONTEXT, library=GEOMETRY)

    return resident(picture, launch, shape=scaled_shape(picture, scale))


def shrink(picture: Pixels, scale: float) -> Call:
    return resize(picture, scale, INTER_SUPER)


def enlarge(picture: Pixels, scale: float) -> Call:
    return resize(picture, scale, INTER_LINEAR)
