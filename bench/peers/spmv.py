"""The CSR matrices that spmv.go writes beside this folder."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

type Arrays = tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int32]]


def arrays(file: float) -> Arrays:
    """Return the weights, the columns and where each row starts."""
    folder = Path(__file__).parent.parent / f"matrix{int(file)}"
    return np.memmap(folder / "val", np.float32, "r"), np.memmap(folder / "col", np.int32, "r"), np.memmap(folder / "start", np.int32, "r")
