"""SciPy's rank filters and morphology on one channel, which have one thread."""

import math

import numpy as np
from scipy import ndimage

from . import Call, Pixels, returning


def median(src: Pixels, radius: float) -> Call:
    dst = np.empty_like(src[..., 0])
    return Call(lambda: ndimage.median_filter(src[..., 0], 2 * int(radius) + 1, output=dst), dst.__getitem__)


def erode_paraboloid(src: Pixels, radius: float) -> Call:
    """A parabola along each axis of 8-bit samples, as far as one can matter. Scaling by its width keeps the sums whole."""
    width = 2 * radius
    reach = math.ceil(math.sqrt(255 * width))
    parabola = -(np.arange(-reach, reach + 1.0)[None] ** 2)

    def run() -> Pixels:
        scaled = src[..., 0].astype(np.float64) * width
        for heights in parabola, parabola.T:
            scaled = ndimage.grey_erosion(scaled, structure=heights, mode="nearest")
        return np.asarray(np.rint(scaled / width), dtype=np.uint8)

    return returning(run)
