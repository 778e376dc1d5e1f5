"""NumPy's column sums and SciPy's distance map, which have one thread."""

import numpy as np
from scipy import ndimage

from . import Call, Pixels


def cumsum(src: Pixels) -> Call:
    dst = np.empty_like(src)
    return Call(lambda: np.cumsum(src, axis=0, dtype=src.dtype, out=dst), dst.__getitem__)


def add_rows(src: Pixels) -> Call:
    """A loop over rows, which reads memory in order where cumsum does not."""
    dst = np.empty_like(src)

    def run() -> None:
        dst[0] = src[0]
        for y in range(1, len(src)):
            np.add(dst[y - 1], src[y], out=dst[y])

    return Call(run, dst.__getitem__)


def squared_distance(src: Pixels) -> Call:
    """Only the search for the nearest sites is timed. The squares come from them in integers."""
    mask = src[..., 0]
    nearest = np.empty((2, *mask.shape), np.int32)

    def squares(rows: slice) -> Pixels:
        y, x = np.arange(mask.shape[0])[:, None], np.arange(mask.shape[1])
        result: Pixels = (nearest[0, rows] - y[rows]) ** 2 + (nearest[1, rows] - x) ** 2
        return result

    return Call(lambda: ndimage.distance_transform_edt(mask, return_distances=False, return_indices=True, indices=nearest), squares)
