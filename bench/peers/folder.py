"""Makes a folder of photographs, or blurs one and prints the time that took.

make PHOTO OUT FILES MOST_PIXELS
opencv-threads|opencv-processes|pyvips IN OUT SIGMA
"""

import functools
import importlib.util
import math
import os
import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import cv2
from cv2.typing import MatLike

THREADS = int(os.environ["PEER_THREADS"])

# Files are shared among the threads, so each gets one.
cv2.setNumThreads(1)
os.environ["VIPS_CONCURRENCY"] = "1"


def read(path: Path) -> MatLike:
    picture = cv2.imread(str(path))
    if picture is None:
        raise OSError(f"cannot read {path}")
    return picture


def write(path: Path, picture: MatLike) -> None:
    if not cv2.imwrite(str(path), picture, [cv2.IMWRITE_JPEG_QUALITY, 90] if path.suffix == ".jpg" else []):
        raise OSError(f"cannot write {path}")


def cut(photo: MatLike, out: Path, most_pixels: int, number: int) -> None:
    """Write a part of the photograph, scaled by 1 to 1/2. One in ten is a PNG."""
    chance = random.Random(number)
    pixels, aspect = most_pixels * 0.075 ** chance.random(), chance.choice([3 / 2, 4 / 3, 16 / 9, 1, 3 / 4, 2 / 3])
    width, height = round(math.sqrt(pixels * aspect)), round(math.sqrt(pixels / aspect))
    scale = min(chance.uniform(1, 2), photo.shape[1] / width, photo.shape[0] / height)
    across, down = int(width * scale), int(height * scale)
    x, y = chance.randint(0, photo.shape[1] - across), chance.randint(0, photo.shape[0] - down)
    part = cv2.resize(photo[y : y + down, x : x + across], (width, height))
    write(out / f"{number:04}.{'png' if number % 10 == 7 else 'jpg'}", part)


def make(photo: Path, out: Path, files: int, most_pixels: int) -> None:
    out.mkdir()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(functools.partial(cut, read(photo), out, most_pixels), range(files)))


def opencv_blur(out: Path, sigma: float, path: Path) -> None:
    picture = read(path)
    write(out / path.name, cv2.GaussianBlur(picture, (0, 0), sigma, borderType=cv2.BORDER_REFLECT, hint=cv2.ALGO_HINT_APPROX))


def vips_blur(out: Path, sigma: float, path: Path) -> None:
    save = "[Q=90,subsample-mode=on]" if path.suffix == ".jpg" else "[compression=1,filter=up]"
    picture = importlib.import_module("pyvips").Image.new_from_file(str(path), access="sequential")
    picture.gaussblur(sigma).write_to_file(f"{out / path.name}{save}")


def loop(pool: Executor, blur: Callable[[Path], None], folder: Path) -> str:
    files = sorted(folder.iterdir())
    with pool:
        # Starting the workers and loading the library are not timed.
        list(pool.map(blur, files[:THREADS]))
        start = time.perf_counter_ns()
        list(pool.map(blur, files))
        return f"{time.perf_counter_ns() - start}ns"


def main(name: str, source: str, out: str, *numbers: str) -> None:
    if name == "make":
        make(Path(source), Path(out), *map(int, numbers))
    elif name == "pyvips" and importlib.util.find_spec(name) is None:
        print("absent")
    else:
        pool = ProcessPoolExecutor(THREADS) if name == "opencv-processes" else ThreadPoolExecutor(THREADS)
        blur = vips_blur if name == "pyvips" else opencv_blur
        print(loop(pool, functools.partial(blur, Path(out), float(numbers[0])), Path(source)))


if __name__ == "__main__":
    main(*sys.argv[1:])
