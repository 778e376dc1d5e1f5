"""Answers each JSON request on standard input with a line: a median time in nanoseconds."""

import functools
import importlib
import json
import statistics
import sys
import time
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
    budget: int
    output: str
    step: int


@functools.lru_cache(maxsize=1)
def load(path: str, shape: tuple[int, ...], dtype: str) -> Pixels:
    return np.fromfile(path, dtype=dtype).reshape(shape)


# The peers of one row take turns, so all of them must stay prepared.
@functools.lru_cache(maxsize=8)
def prepare(function: str, parameters: tuple[float, ...], path: str, shape: tuple[int, ...], dtype: str) -> Call:
    module, name = function.split(".")
    peer = getattr(importlib.import_module(f".{module}", __package__), name)
    call: Call = peer(load(path, shape, dtype), *parameters)
    return call


def median(call: Call, budget: int) -> int:
    times: list[int] = []
    deadline = time.perf_counter_ns() + budget
    while not times or time.perf_counter_ns() < deadline:
        start = time.perf_counter_ns()
        call.run()
        times.append(time.perf_counter_ns() - start)
    return statistics.median_low(times)


def answer(r: Request) -> int:
    call = prepare(r["function"], tuple(r["parameters"] or ()), r["input"], tuple(r["shape"]), r["dtype"])
    if not r["output"]:
        return median(call, r["budget"])
    np.save(r["output"], np.ascontiguousarray(call.output(slice(None, None, r["step"]))))
    return 0


for line in sys.stdin:
    print(answer(json.loads(line)), flush=True)
