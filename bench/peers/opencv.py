"""OpenCV on the CPU, on the number of threads that the harness was given."""

import os

import cv2
import numpy as np

from . import Call, Pixels, gaussian_weights

cv2.setNumThreads(int(os.environ["PEER_THREADS"]))


def gaussian(src: Pixels, sigma: float) -> Call:
    dst = np.empty_like(src)
    return Call(
        lambda: cv2.GaussianBlur(src, (0, 0), sigma, dst=dst, borderType=cv2.BORDER_REFLECT, hint=cv2.ALGO_HINT_APPROX),
        dst.__getitem__,
    )


def gaussian_separable(src: Pixels, sigma: float) -> Call:
    """GaussianBlur's 8-bit window through the general filter, which is often faster."""
    dst = np.empty_like(src)
    taps = gaussian_weights(sigma, 3)
    return Call(lambda: cv2.sepFilter2D(src, -1, taps, taps, dst=dst, borderType=cv2.BORDER_REFLECT), dst.__getitem__)
