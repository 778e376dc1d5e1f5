"""Write arrays.zip: .npy files as NumPy saves them, for the tests of the reader and writer."""

import zipfile
from pathlib import Path

import numpy as np
from numpy.lib.format import write_array
from numpy.typing import NDArray


def add(archive: zipfile.ZipFile, name: str, array: NDArray[np.generic], version: int = 1) -> None:
    """Store one array under a fixed date, so that the archive repeats."""
    with archive.open(zipfile.ZipInfo(name), "w") as file:
        write_array(file, array, (version, 0))


def main() -> None:
    """Each ramp counts up from 0 in row order; the folder says what a reader must do."""
    ramp = np.arange(30).reshape(2, 5, 3)
    with zipfile.ZipFile(Path(__file__).with_name("arrays.zip"), "w") as archive:
        for code in "u1 u2 u4 u8 i1 i2 i4 i8 f4 f8".split():
            add(archive, f"copy/{np.dtype(code)}", ramp.astype(code))
            add(archive, f"read/big-endian/{np.dtype(code)}", ramp.astype(">" + code))
            add(archive, f"read/fortran/{np.dtype(code)}", ramp.astype(code, order="F"))
        add(archive, "copy/two-axes/uint8", ramp.reshape(2, 15).astype("u1"))
        add(archive, "copy/one-channel/uint8", ramp.reshape(2, 15, 1).astype("u1"))
        add(archive, "read/version-2/int16", ramp.astype("i2"), 2)
        add(archive, "read/version-3/int16", ramp.astype("i2"), 3)
        add(archive, "read/half/float32", ramp.astype(">f2", order="F"))
        halves = np.array([[-0.0, 6e-8, -6e-5, 1 / 3, 65504, np.inf, -np.inf, np.nan]], "f2")
        add(archive, "narrow/half", halves)
        add(archive, "wide/half", halves.astype("f4"))
        add(archive, "narrow/bool", ramp % 2 == 1)
        add(archive, "wide/bool", (ramp % 2 * 255).astype("u1"))
        for name, shape in {"scalar": (), "vector": (4,), "empty": (0, 4), "bands": (2, 2, 5), "stack": (1, 2, 2, 3)}.items():
            add(archive, f"refuse/{name}", np.zeros(shape, "u1"))
        for code in ["c8", "U2", "M8[s]", "u1,f4"]:
            add(archive, f"refuse/{code}", np.zeros((2, 2), code))


if __name__ == "__main__":
    main()
