"""SciPy's CSR product, which has one thread."""

import functools

import numpy as np
from scipy.sparse import csr_array

from . import Call, Pixels
from .spmv import arrays


# A matrix can take a gigabyte, so calls hold on to none.
@functools.lru_cache(maxsize=1)
def matrix(file: float, side: int) -> csr_array:
    return csr_array(tuple(np.array(a) for a in arrays(file)), shape=(side, side))


def product(picture: Pixels, file: float) -> Call:
    def run() -> Pixels:
        result: Pixels = matrix(file, picture.size) @ picture.ravel()
        return result.reshape(picture.shape)

    run()
    return Call(run, lambda rows: run()[rows])
