"""OpenCV on the CPU, on the number of threads that the harness was given."""

import math
import os

import cv2
import numpy as np
from numpy.typing import NDArray

from . import Call, Pixels, disk_mask, gaussian_weights, square_kernel, table_shape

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


def offsets(reach: int) -> NDArray[np.float64]:
    """Return x, to the right, and y, upwards, at each place of a kernel."""
    steps = np.arange(-reach, reach + 1.0)
    return np.array(np.meshgrid(steps, -steps))


def lens(src: Pixels, radius: float) -> Call:
    x, y = offsets(math.ceil(radius - 0.5))
    disk = np.clip(radius + 0.5 - np.hypot(x, y), 0, 1)
    return correlate(src, disk / disk.sum())


def motion(src: Pixels, length: float, degrees: float) -> Call:
    x, y = offsets(math.ceil(length / 2) + 1)
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    line = np.clip(length / 2 + 0.5 - abs(x * cos + y * sin), 0, 1) * np.clip(1 - abs(y * cos - x * sin), 0, 1)
    return correlate(src, line[line.any(axis=1)][:, line.any(axis=0)] / line.sum())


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
    dst = np.empty_like(src)
    return Call(lambda: cv2.Canny(src, low, high, edges=dst, L2gradient=True), dst.__getitem__)


type Factors = tuple[NDArray[np.float32], NDArray[np.float32]]


def sum_of_separable(src: Pixels, first: Factors, second: Factors) -> Call:
    a, b = floats(src), floats(src)

    def run() -> None:
        cv2.sepFilter2D(src, FLOAT, *first, dst=a, borderType=REFLECT)
        cv2.sepFilter2D(src, FLOAT, *second, dst=b, borderType=REFLECT)
        cv2.add(a, b, dst=a)

    return Call(run, a.__getitem__)


def log(src: Pixels, sigma: float) -> Call:
    bell = gaussian_weights(sigma, 4)
    squares = (np.arange(len(bell)) - len(bell) // 2) ** 2
    second = np.asarray(bell * (squares - bell @ squares) / sigma**4, dtype=np.float32)
    return sum_of_separable(src, (second, bell), (bell, second))


def dog(src: Pixels, sigma: float) -> Call:
    narrow, wide = gaussian_weights(sigma, 4), gaussian_weights(1.6 * sigma, 4)
    return sum_of_separable(src, (narrow, narrow), (-wide, wide))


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


def otsu(src: Pixels) -> Call:
    dst = np.empty_like(src)
    return Call(lambda: cv2.threshold(src, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU, dst=dst), dst.__getitem__)


def sauvola(src: Pixels, radius: float, k: float) -> Call:
    """It repeats the edge, and rounds the threshold to a whole level."""
    dst, side, method = np.empty_like(src), 2 * int(radius) + 1, cv2.ximgproc.BINARIZATION_SAUVOLA
    return Call(lambda: cv2.ximgproc.niBlackThreshold(src, 255, cv2.THRESH_BINARY, side, k, dst, method, 127.5), dst.__getitem__)


def guided(src: Pixels, radius: float, eps: float) -> Call:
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


def erode_square(src: Pixels, radius: float) -> Call:
    return erode(src, np.ones((2 * int(radius) + 1,) * 2, np.uint8))


def erode_disk(src: Pixels, radius: float) -> Call:
    return erode(src, disk_mask(radius))


def erode_line(src: Pixels, radius: float, degrees: float) -> Call:
    """For 0, 45 or 90 degrees."""
    if degrees == 45:
        return erode(src, np.eye(2 * round(radius / math.sqrt(2)) + 1, dtype=np.uint8)[::-1].copy())
    row = np.ones((1, 2 * int(radius) + 1), np.uint8)
    return erode(src, row.T if degrees else row)


def median(src: Pixels, radius: float) -> Call:
    dst = np.empty_like(src)
    return Call(lambda: cv2.medianBlur(src, 2 * int(radius) + 1, dst=dst), dst.__getitem__)


def bilateral(src: Pixels, radius: float, sigma_space: float, sigma_colour: float) -> Call:
    dst, side = np.empty_like(src), 2 * int(radius) + 1
    return Call(lambda: cv2.bilateralFilter(src, side, sigma_colour, sigma_space, dst=dst, borderType=REFLECT), dst.__getitem__)
