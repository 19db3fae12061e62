"""Calls into bridge.cpp."""

import ctypes
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .data import Array, Matrix

PROGRAMS = Path(os.environ.get("RBFSVM_BIN", "build-benchmarks/bin")).resolve()
TYPES = ["svc", "nu-svc", "one-class", "svr", "nu-svr", "ridge"]
KERNELS = ["exact", "taylor", "fourier", "nystroem", "lambda", "matern"]


class View(ctypes.Structure):
    _fields_ = [
        *[(name, ctypes.c_long) for name in ("rows", "cols", "scalar_bytes")],
        *[(name, ctypes.c_void_p) for name in ("values", "starts", "columns")],
    ]


class Recipe(ctypes.Structure):
    _fields_ = [
        *[(name, ctypes.c_long) for name in ("type", "kernel", "size", "seed")],
        *[(name, ctypes.c_long) for name in ("variant", "threads", "calibrate", "no_bias")],
        *[(name, ctypes.c_double) for name in ("c", "gamma", "nu", "memory_mib", "ridge")],
    ]


def recipe(gamma: float, kind: str = "svc", kernel: str = "exact", **more: float) -> Recipe:
    given = {"c": 1, "memory_mib": 1024, **more}
    return Recipe(type=TYPES.index(kind), kernel=KERNELS.index(kernel), gamma=gamma, **given)


def view(x: Matrix) -> View:
    if not sparse.issparse(x):
        return View(x.shape[0], x.shape[1], x.itemsize, x.ctypes.data)
    parts = (part.ctypes.data for part in (x.data, x.indptr, x.indices))
    return View(x.shape[0], x.shape[1], x.dtype.itemsize, *parts)


@cache
def function(name: str) -> Any:
    found = getattr(ctypes.CDLL(str(PROGRAMS / "libbridge.so")), name)
    found.restype = ctypes.c_char_p
    return found


def convert(argument: Any) -> Any:
    if isinstance(argument, ctypes.Structure):
        return ctypes.byref(argument)
    if isinstance(argument, np.ndarray):
        return ctypes.c_void_p(argument.ctypes.data)
    if isinstance(argument, Path):
        return bytes(argument)
    return ctypes.c_long(argument) if isinstance(argument, int) else argument


def call(name: str, *arguments: Any) -> None:
    if error := function(name)(*map(convert, arguments)):
        raise RuntimeError(error.decode())


def handle(name: str, *arguments: Any) -> ctypes.c_void_p:
    """Call a function whose last argument receives a pointer."""
    result = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(result))
    return result


def numbers(name: str, count: int, *arguments: Any) -> Array:
    """Call a function whose last argument receives numbers."""
    result = np.zeros(count)
    call(name, *arguments, result)
    return result


class Model:
    """Has the methods of a scikit-learn estimator that the benchmark needs."""

    def __init__(self, how: Recipe) -> None:
        self.how = how
        self.trained = ctypes.c_void_p()

    def fit(self, x: Matrix, y: Array) -> "Model":
        call("bench_free", self.trained)
        self.trained = ctypes.c_void_p()
        self.trained = handle("bench_train", self.how, view(x), y)
        return self

    def predict(self, x: Matrix) -> Array:
        return numbers("bench_predict", x.shape[0], self.trained, view(x))

    def coefficients(self) -> list[tuple[int, int, float]]:
        """The training row, the output and the value of each coefficient."""
        found: list[tuple[int, int, float]] = []
        signature = ctypes.CFUNCTYPE(None, ctypes.c_long, ctypes.c_long, ctypes.c_double)
        call("bench_coefficients", self.trained, signature(lambda *entry: found.append(entry)))
        return found
