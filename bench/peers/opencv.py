"""OpenCV on the CPU, on the number of threads that the harness was given."""

import math
import os
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from . import Call, Factors, Pixels, disk_mask, dog_factors, gaussian_weights, lens_kernel, log_factors, motion_kernel
from . import rotation, scaled_shape, square_kernel, table_shape, white

REFLECT = cv2.BORDER_REFLECT
FLOAT = cv2.CV_32F

cv2.setNumThreads(int(os.environ["PEER_THREADS"]))


def gaussian(src: Pixels, sigma: float) -> Call:
    dst = np.empty_like(src)
    return Call(
        lambda: cv2.GaussianBlur(src, (0, 0), sigma, dst=dst, borderType=REFLECT, hint=cv2.ALGO_HINT_APPROX),
        dst.__getitem__,
    )


def gaussian_separable(src: Pixels, sigma: float) -> Call:
    """GaussianBlur's 8-bit window through the general filter, which is often faster."""
    dst = np.empty_like(src)
    taps = gaussian_weights(sigma, 3)
    return Call(lambda: cv2.sepFilter2D(src, -1, taps, taps, dst=dst, borderType=REFLECT), dst.__getitem__)


def correlate(src: Pixels, kernel: NDArray[np.floating]) -> Call:
    dst = np.empty_like(src)
    weights = np.ascontiguousarray(kernel, dtype=np.float32)
    return Call(lambda: cv2.filter2D(src, -1, weights, dst=dst, borderType=REFLECT), dst.__getitem__)


def convolve(src: Pixels, *weights: float) -> Call:
    return correlate(src, np.flip(square_kernel(weights)))


def lens(src: Pixels, radius: float) -> Call:
    return correlate(src, lens_kernel(radius))


def motion(src: Pixels, length: float, degrees: float) -> Call:
    return correlate(src, motion_kernel(length, degrees))


def sharpen(src: Pixels, sigma: float, amount: float) -> Call:
    blur, dst = gaussian(src, sigma), np.empty_like(src)
    blurred = blur.output(slice(None))

    def run() -> None:
        blur.run()
        cv2.addWeighted(src, 1 + amount, blurred, -amount, 0, dst=dst)

    return Call(run, dst.__getitem__)


def gray(src: Pixels) -> Call:
    dst = np.empty(src.shape[:2], src.dtype)
    return Call(lambda: cv2.cvtColor(src, cv2.COLOR_RGB2GRAY, dst=dst), dst.__getitem__)


def floats(like: Pixels) -> NDArray[np.float32]:
    return np.empty(like.shape, np.float32)


def sobel_x(src: Pixels) -> Call:
    dst = floats(src)
    return Call(lambda: cv2.Sobel(src, FLOAT, 1, 0, dst=dst, borderType=REFLECT), dst.__getitem__)


def sobel_x_int16(src: Pixels) -> Call:
    dst = np.empty(src.shape, np.int16)
    return Call(lambda: cv2.Sobel(src, cv2.CV_16S, 1, 0, dst=dst, borderType=REFLECT), dst.__getitem__)


def sobel_x_widened(src: Pixels) -> Call:
    """The int16 filter and then a conversion, which can beat the float32 filter."""
    narrow, dst = sobel_x_int16(src), floats(src)

    def run() -> None:
        narrow.run()
        np.copyto(dst, narrow.output(slice(None)))

    return Call(run, dst.__getitem__)


def sobel_magnitude(src: Pixels) -> Call:
    x, y = floats(src), floats(src)

    def run() -> None:
        cv2.Sobel(src, FLOAT, 1, 0, dst=x, borderType=REFLECT)
        cv2.Sobel(src, FLOAT, 0, 1, dst=y, borderType=REFLECT)
        cv2.magnitude(x, y, x)

    return Call(run, x.__getitem__)


def spatial_gradient_magnitude(src: Pixels) -> Call:
    """For one 8-bit channel only. At a reach of one, replicating the edge is reflecting it."""
    dx, dy, x, y = np.empty(src.shape, np.int16), np.empty(src.shape, np.int16), floats(src), floats(src)

    def run() -> None:
        cv2.spatialGradient(src, dx, dy, borderType=cv2.BORDER_REPLICATE)
        np.copyto(x, dx)
        np.copyto(y, dy)
        cv2.magnitude(x, y, x)

    return Call(run, x.__getitem__)


def canny(src: Pixels, low: float, high: float) -> Call:
    dst = np.empty(src.shape[:2], np.uint8)
    return Call(lambda: cv2.Canny(src, low, high, edges=dst, L2gradient=True), dst.__getitem__)


def sum_of_separable(src: Pixels, first: Factors, second: Factors) -> Call:
    a, b = floats(src), floats(src)

    def run() -> None:
        cv2.sepFilter2D(src, FLOAT, *first, dst=a, borderType=REFLECT)
        cv2.sepFilter2D(src, FLOAT, *second, dst=b, borderType=REFLECT)
        cv2.add(a, b, dst=a)

    return Call(run, a.__getitem__)


def log(src: Pixels, sigma: float) -> Call:
    return sum_of_separable(src, *log_factors(sigma))


def dog(src: Pixels, sigma: float) -> Call:
    return sum_of_separable(src, *dog_factors(sigma))


def laplacian(src: Pixels) -> Call:
    dst = floats(src)
    return Call(lambda: cv2.Laplacian(src, FLOAT, dst=dst, borderType=REFLECT), dst.__getitem__)


def table(src: Pixels, bits: float) -> Call:
    """OpenCV sums in int32, which wraps round to the same bits as uint32, or in float64."""
    if bits == 32:
        narrow = np.empty(table_shape(src), np.int32)
        return Call(lambda: cv2.integral(src, narrow, cv2.CV_32S), narrow.view(np.uint32).__getitem__)
    wide = np.empty(table_shape(src), np.float64)
    return Call(lambda: cv2.integral(src, wide, cv2.CV_64F), wide.__getitem__)


def box(src: Pixels, radius: float) -> Call:
    dst, side = np.empty_like(src), 2 * int(radius) + 1
    return Call(lambda: cv2.blur(src, (side, side), dst=dst, borderType=REFLECT), dst.__getitem__)


def distance(src: Pixels) -> Call:
    dst = floats(src)
    return Call(lambda: cv2.distanceTransform(src, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, dst=dst), dst.__getitem__)


def threshold(src: Pixels) -> Call:
    dst, top = np.empty_like(src), white(src)
    return Call(lambda: cv2.threshold(src, top / 2, top, cv2.THRESH_BINARY, dst=dst), dst.__getitem__)


def otsu(src: Pixels) -> Call:
    dst, top = np.empty_like(src), white(src)
    return Call(lambda: cv2.threshold(src, 0, top, cv2.THRESH_BINARY | cv2.THRESH_OTSU, dst=dst), dst.__getitem__)


def need_contrib() -> None:
    if not hasattr(cv2, "ximgproc"):
        raise NotImplementedError


def sauvola(src: Pixels, radius: float, k: float) -> Call:
    """It repeats the edge, and rounds the threshold to a whole level."""
    need_contrib()
    dst, side, method = np.empty_like(src), 2 * int(radius) + 1, cv2.ximgproc.BINARIZATION_SAUVOLA
    return Call(lambda: cv2.ximgproc.niBlackThreshold(src, 255, cv2.THRESH_BINARY, side, k, dst, method, 127.5), dst.__getitem__)


def guided(src: Pixels, radius: float, eps: float) -> Call:
    need_contrib()
    dst = np.empty_like(src)
    return Call(lambda: cv2.ximgproc.guidedFilter(src, src, int(radius), eps * 255**2, dst=dst), dst.__getitem__)


def match(src: Pixels, side: float) -> Call:
    """Look for the top left corner.

    OpenCV takes a mean from each channel, and gpuimg one from all. So the call on all
    the channels is timed, and the output is that of one on the samples as a gray image.
    """
    height, width, channels = src.shape
    template = src[: int(side), : int(side)].copy()
    dst = np.empty((height - len(template) + 1, width - len(template) + 1), np.float32)

    def output(rows: slice) -> Pixels:
        if channels == 1:
            return dst[rows]
        scores = cv2.matchTemplate(src.reshape(height, -1), template.reshape(len(template), -1), cv2.TM_CCOEFF_NORMED)
        return np.asarray(scores[rows, ::channels], dtype=np.float32)

    return Call(lambda: cv2.matchTemplate(src, template, cv2.TM_CCOEFF_NORMED, result=dst), output)


def erode(src: Pixels, mask: NDArray[np.uint8]) -> Call:
    dst = np.empty_like(src)
    return Call(lambda: cv2.erode(src, mask, dst=dst), dst.__getitem__)


def erode_disk(src: Pixels, radius: float) -> Call:
    return erode(src, disk_mask(radius))


def erode_line(src: Pixels, radius: float, degrees: float) -> Call:
    """For 0, 45 or 90 degrees."""
    if degrees == 45:
        return erode(src, np.eye(2 * round(radius / math.sqrt(2)) + 1, dtype=np.uint8)[::-1].copy())
    row = np.ones((1, 2 * int(radius) + 1), np.uint8)
    return erode(src, row.T if degrees else row)


def morphology(operation: int) -> Callable[[Pixels, float], Call]:
    def peer(src: Pixels, radius: float) -> Call:
        dst, square = np.empty_like(src), np.ones((2 * int(radius) + 1,) * 2, np.uint8)
        return Call(lambda: cv2.morphologyEx(src, operation, square, dst=dst), dst.__getitem__)

    return peer


erode_square, dilate_square = morphology(cv2.MORPH_ERODE), morphology(cv2.MORPH_DILATE)
open_square, close_square = morphology(cv2.MORPH_OPEN), morphology(cv2.MORPH_CLOSE)
tophat_square, bottomhat_square = morphology(cv2.MORPH_TOPHAT), morphology(cv2.MORPH_BLACKHAT)
morphgradient_square = morphology(cv2.MORPH_GRADIENT)


def median(src: Pixels, radius: float) -> Call:
    dst = np.empty_like(src)
    return Call(lambda: cv2.medianBlur(src, 2 * int(radius) + 1, dst=dst), dst.__getitem__)


def bilateral(src: Pixels, radius: float, sigma_space: float, sigma_colour: float) -> Call:
    dst, side = np.empty_like(src), 2 * int(radius) + 1
    return Call(lambda: cv2.bilateralFilter(src, side, sigma_colour, sigma_space, dst=dst, borderType=REFLECT), dst.__getitem__)


def bilateral_by_default(src: Pixels) -> Call:
    return bilateral(src, 4, 2, white(src) / 10)


def invert(src: Pixels) -> Call:
    dst = np.empty_like(src)
    if src.dtype == np.float32:
        return Call(lambda: np.subtract(1, src, out=dst), dst.__getitem__)
    return Call(lambda: cv2.bitwise_not(src, dst=dst), dst.__getitem__)


def normalize(src: Pixels) -> Call:
    dst, top = np.empty_like(src), white(src)
    return Call(lambda: cv2.normalize(src, dst, 0, top, cv2.NORM_MINMAX), dst.__getitem__)


def fill(src: Pixels) -> Call:
    dst, top = np.empty_like(src), white(src)
    return Call(lambda: dst.fill(top), dst.__getitem__)


def crop(src: Pixels, corner: float, side: float) -> Call:
    part = src[int(corner) :, int(corner) :][: int(side), : int(side)]
    dst = np.empty(part.shape, part.dtype)
    return Call(lambda: np.copyto(dst, part), dst.__getitem__)


def quarter_turn(src: Pixels) -> Call:
    dst = np.empty(np.rot90(src).shape, src.dtype)
    return Call(lambda: cv2.rotate(src, cv2.ROTATE_90_COUNTERCLOCKWISE, dst=dst), dst.__getitem__)


def rotate(src: Pixels, degrees: float) -> Call:
    matrix, shape = rotation(src, degrees)
    dst = np.empty(shape, src.dtype)
    return Call(lambda: cv2.warpAffine(src, matrix, shape[1::-1], dst=dst), dst.__getitem__)


def resize(src: Pixels, scale: float, method: int) -> Call:
    dst = np.empty(scaled_shape(src, scale), src.dtype)
    size = dst.shape[1::-1]
    return Call(lambda: cv2.resize(src, size, dst=dst, interpolation=method), dst.__getitem__)


def shrink(src: Pixels, scale: float) -> Call:
    return resize(src, scale, cv2.INTER_AREA)


def enlarge(src: Pixels, scale: float) -> Call:
    return resize(src, scale, cv2.INTER_LINEAR)
