"""What each cell of the grid runs: upsweep's call, NumPy's or SciPy's, and those it aims at.

All of them allocate their result, unless the shape is "with out".
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import loops
import numpy as np
from numpy.typing import NDArray
from scipy import signal, sparse
from timing import Call

import upsweep

Array = NDArray[Any]

INTEGERS = ["bool", "int8", "int32", "int64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
NUMPY_ONLY = ["longdouble", "timedelta64[s]"]

torch: Any = None
with contextlib.suppress(ImportError):
    torch = import_module("torch")


@dataclass
class Shape:
    name: str
    dimensions: tuple[int, ...]
    axis: int = 0

    @property
    def size(self) -> int:
        return math.prod(self.dimensions)


class Entrants(NamedTuple):
    ours: Callable[[int | None], Call]  # for a number of threads
    peer: Call
    aims: list[Call]


class Subject(NamedTuple):
    name: str
    enter: Callable[[Shape], Entrants | None]  # nothing for a call that it lacks
    floor: float = 1


@cache
def pattern(dtype: str, factor: float | None) -> Array:
    """With a `factor`, floats lie so near it that, from 1, a long product stays normal."""
    small = np.random.default_rng(1).integers(-100, 101, 2**16 + 1)
    small[1::2] = -small[:-1:2]  # or a product would drift
    if dtype in INTEGERS or dtype == "timedelta64[s]":
        return (small > 0 if dtype == "bool" else small).astype(dtype)
    spread = (1e-6 if factor else 1e-2) + (1e-3j if dtype in COMPLEX else 0)
    return np.asarray((factor or 1) * np.exp(small * spread), dtype)


def values(dtype: str, shape: Shape, factor: float | None = None) -> Array:
    step = 2 if shape.name == "strided" else 1
    x = np.resize(pattern(dtype, factor)[: step * shape.size], step * shape.size).copy()[::step]
    return x.reshape(shape.dimensions, order="F" if shape.name == "Fortran order" else "C")


def by_loop(rows: loops.Loop, columns: loops.Loop, x: Array, shape: Shape, out: Array) -> Call:
    """The loop that suits the layout. It gets the views that it wants for nothing."""
    along, dtype, empty = shape.axis, out.dtype, np.empty
    if shape.name == "Fortran order":
        x, along = x.T, x.ndim - 1 - along
    outer, length = math.prod(x.shape[:along]), x.shape[along]
    loop, rest = (rows, ()) if along == x.ndim - 1 else (columns, (-1,))
    x = x.reshape(outer, length, *rest)
    form = x.shape
    if shape.name == "with out":
        return partial(loop, x, out.reshape(form))
    if shape.name in ("reverse", "reversed rows"):
        return lambda: loop(x[:, ::-1], empty(form, dtype)[:, ::-1])
    if shape.name == "exclusive":
        return lambda: loop(x, empty((1, length + 1), dtype)[:, 1:])
    return lambda: loop(x, empty(form, dtype))


def scan(
    ours: Any, op: np.ufunc, dtype: str, factor: float | None, shape: Shape
) -> Entrants | None:
    if dtype == "longdouble" and shape.name == "segmented":
        return None
    x, axis = values(dtype, shape, factor), shape.axis
    out = ours(x, axis)
    accumulate, result = op.accumulate, out.dtype  # np.cumsum is this, after a microsecond
    if shape.name == "segmented":
        flat, starts, name = x.ravel(), np.arange(0, x.size + 1, x.shape[1]), ours.op

    def exclusive() -> None:
        y = np.empty(len(x) + 1, result)
        y[0] = 0
        accumulate(x, out=y[1:])

    def enter(threads: int | None) -> Call:
        return {
            "with out": lambda: ours(x, out=out, threads=threads),
            "reverse": lambda: ours(x, reverse=True, threads=threads),
            "reversed rows": lambda: ours(x, 1, reverse=True, threads=threads),
            "exclusive": lambda: ours(x, include_initial=True, threads=threads),
            "segmented": lambda: upsweep.segmented_scan(flat, starts, op=name, threads=threads),
        }.get(shape.name, lambda: ours(x, axis, threads=threads))

    peer = {
        "with out": lambda: accumulate(x, out=out),
        "reverse": lambda: accumulate(x[::-1])[::-1],
        "reversed rows": lambda: accumulate(x[:, ::-1], 1)[:, ::-1],
        "exclusive": exclusive,
        # NumPy has no segmented scan, but these segments have one length.
        "segmented": lambda: accumulate(flat.reshape(shape.dimensions), 1).ravel(),
    }.get(shape.name, lambda: accumulate(x, axis))

    rows, columns, segments = loops.scans(op)
    aims = [by_loop(rows, columns, x, shape, out)]
    if shape.name == "segmented":
        aims = [lambda: segments(flat, starts, np.empty(len(flat), result))]
    if dtype in ("float16", *NUMPY_ONLY):  # which numba lacks
        aims = []
    plain = shape.name not in ("with out", "reverse", "reversed rows", "exclusive", "segmented")
    if torch and plain and dtype not in NUMPY_ONLY:
        aims.append(partial(getattr(torch, ours.__name__), torch.from_numpy(x), axis))
    return Entrants(enter, peer, aims)


def recurrence(dtype: str, shape: Shape) -> Entrants | None:
    if shape.name in ("exclusive", "segmented", "reversed rows"):
        return None
    b, axis, reverse = values(dtype, shape), shape.axis, shape.name == "reverse"
    a, y = 0.875, np.empty_like(b)
    out = y if shape.name == "with out" else None
    numerator, denominator = np.array([1], dtype), np.array([1, -a], dtype)
    rows, columns = (
        partial(loop, b.real.dtype.type(a))
        for loop in (loops.recurrence_rows, loops.recurrence_columns)
    )

    def enter(threads: int | None) -> Call:
        solve = upsweep.linear_recurrence
        return lambda: solve(a, b, axis=axis, reverse=reverse, out=out, threads=threads)

    def peer() -> Any:
        if reverse:
            return signal.lfilter(numerator, denominator, b[::-1])[::-1]
        return signal.lfilter(numerator, denominator, b, axis)

    return Entrants(enter, peer, [by_loop(rows, columns, b, shape, y)])


def spmv(dtype: str, shape: Shape) -> Entrants | None:
    """The matrix's rows are the shape's slices, and its entries lie in a band."""
    if shape.name not in ("segmented", "short rows", "few rows", "wide columns"):
        return None
    length = shape.dimensions[shape.axis]
    rows, width = shape.size // length, max(shape.size // length, length)
    offsets = np.resize(np.random.default_rng(2).integers(0, 999, 999, np.int32), (rows, length))
    columns = (np.arange(rows, dtype=np.int32)[:, None] + offsets).ravel() % width
    starts = np.arange(0, shape.size + 1, length, dtype=np.int32)
    entries, x = values(dtype, shape).ravel(), values(dtype, Shape("scan", (width,)))
    matrix = sparse.csr_array((entries, columns, starts), shape=(rows, width))
    return Entrants(
        lambda threads: lambda: upsweep.spmv(matrix, x, threads=threads),
        lambda: matrix @ x,
        [lambda: loops.spmv(starts, columns, entries, x, np.empty(rows, x.dtype))],
    )


def polyval(dtype: str, shape: Shape) -> Entrants | None:
    """The shape's slices are as long as the polynomial, and as many as the points."""
    if shape.name not in ("segmented", "short rows", "few rows"):
        return None
    length = shape.dimensions[shape.axis]
    terms, x = (values(dtype, Shape("scan", (n,))) for n in (length, shape.size // length))
    return Entrants(
        lambda threads: lambda: upsweep.polyval(terms, x, threads=threads),
        lambda: np.polyval(terms, x),
        [lambda: loops.polyval(terms, x, np.empty(len(x), x.dtype))],
    )


def subjects() -> Iterator[Subject]:
    for name, ours, op, types in [
        ("sum", upsweep.cumsum, np.add, INTEGERS + FLOATS + COMPLEX + NUMPY_ONLY),
        ("product", upsweep.cumprod, np.multiply, INTEGERS[2:] + FLOATS + COMPLEX),
        ("maximum", upsweep.cummax, np.maximum, INTEGERS + FLOATS),
        ("log-sum-exp", upsweep.logcumsumexp, np.logaddexp, FLOATS),
    ]:
        for dtype in types:
            factor = 1 if op is np.multiply else None
            yield Subject(f"{dtype} {name}", partial(scan, ours, op, dtype, factor))
    for dtype, small in [("float32", 1e-12), ("float64", 1e-12), ("float64", 1e-20)]:
        tiny = partial(scan, upsweep.cumprod, np.multiply, dtype, small)
        yield Subject(f"{dtype} product of {small}", tiny, 0.8)
    for dtype in FLOATS[1:] + COMPLEX[1:]:
        yield Subject(f"{dtype} recurrence", partial(recurrence, dtype))
    for dtype in INTEGERS + FLOATS[1:] + COMPLEX[1:]:
        yield Subject(f"{dtype} spmv", partial(spmv, dtype))
    for dtype in INTEGERS[3:] + FLOATS[1:]:
        yield Subject(f"{dtype} polyval", partial(polyval, dtype))
