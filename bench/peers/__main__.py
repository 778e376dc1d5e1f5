"""Answers each JSON request on standard input with a line: a median time in nanoseconds, or -1 if the library lacks that peer."""

import functools
import importlib
import json
import statistics
import sys
import time
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from . import Call, Pixels


class Request(TypedDict):
    """The fields of request in python.go."""

    function: str
    parameters: list[float]
    input: str
    shape: list[int]
    dtype: str
    holder: str
    result: str
    budget: int
    output: str
    step: int


@functools.lru_cache(maxsize=1)
def load(path: str, shape: tuple[int, ...], dtype: str) -> Pixels:
    return np.fromfile(path, dtype=dtype).reshape(shape)


@dataclass(frozen=True)
class Work:
    """A request without what changes from turn to turn."""

    function: str
    parameters: tuple[float, ...]
    input: str
    shape: tuple[int, ...]
    dtype: str
    holder: str
    result: str


# The peers of one row take turns, so all of them must stay prepared.
@functools.cache
def prepare(w: Work) -> Call:
    module, name = w.function.split(".")
    peer = getattr(importlib.import_module(f".{module}", __package__), name)

    def on(picture: Pixels) -> Call:
        call: Call = peer(picture, *w.parameters)
        return call

    if not w.holder:
        return on(load(w.input, w.shape, w.dtype))
    from . import holders

    if w.holder.startswith("."):
        return holders.file_to_file(on, w.input, w.result)
    return holders.once(on, load(w.input, w.shape, w.dtype), planar=w.holder == "YCbCr")


def median(call: Call, budget: int) -> int:
    times: list[int] = []
    deadline = time.perf_counter_ns() + budget
    while not times or time.perf_counter_ns() < deadline:
        start = time.perf_counter_ns()
        call.run()
        times.append(time.perf_counter_ns() - start)
    return statistics.median_low(times)


def answer(r: Request) -> int:
    if not r["function"]:
        prepare.cache_clear()
        return 0
    try:
        call = prepare(Work(r["function"], tuple(r["parameters"] or ()), r["input"], tuple(r["shape"]), r["dtype"], r["holder"], r["result"]))
        if not r["output"]:
            return median(call, r["budget"])
    except NotImplementedError:
        return -1
    np.save(r["output"], np.ascontiguousarray(call.output(slice(None, None, r["step"]))))
    return 0


for line in sys.stdin:
    print(answer(json.loads(line)), flush=True)
