"""The loops that a user of numba would write. Each fills `y`, and is compiled once and cached."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

Loop = Callable[..., None]
compiled: Callable[[Loop], Loop] = numba.njit(cache=True)


class Loops(NamedTuple):
    rows: Loop  # along the last axis of two
    columns: Loop  # along the middle axis of three
    segments: Loop


@cache
def scans(op: np.ufunc) -> Loops:
    @compiled
    def rows(x: Any, y: Any) -> None:
        for k in range(x.shape[0]):
            y[k, 0] = x[k, 0]
            total = y[k, 0]
            for i in range(1, x.shape[1]):
                y[k, i] = total = op(total, x[k, i])

    @compiled
    def columns(x: Any, y: Any) -> None:
        for k in range(x.shape[0]):
            for j in range(x.shape[2]):
                y[k, 0, j] = x[k, 0, j]
            for i in range(1, x.shape[1]):
                before, row, into = y[k, i - 1], x[k, i], y[k, i]
                for j in range(len(row)):
                    into[j] = op(before[j], row[j])

    @compiled
    def segments(x: Any, starts: Any, y: Any) -> None:
        for k in range(len(starts) - 1):
            part, into = x[starts[k] : starts[k + 1]], y[starts[k] : starts[k + 1]]
            into[0] = part[0]
            total = into[0]
            for i in range(1, len(part)):
                into[i] = total = op(total, part[i])

    return Loops(rows, columns, segments)


@compiled
def recurrence_rows(a: Any, b: Any, y: Any) -> None:
    for k in range(b.shape[0]):
        y[k, 0] = last = b[k, 0]
        for i in range(1, b.shape[1]):
            y[k, i] = last = a * last + b[k, i]


@compiled
def recurrence_columns(a: Any, b: Any, y: Any) -> None:
    for k in range(b.shape[0]):
        for j in range(b.shape[2]):
            y[k, 0, j] = b[k, 0, j]
        for i in range(1, b.shape[1]):
            before, row, into = y[k, i - 1], b[k, i], y[k, i]
            for j in range(len(row)):
                into[j] = a * before[j] + row[j]


@compiled
def spmv(starts: Any, columns: Any, values: Any, x: Any, y: Any) -> None:
    for row in range(len(y)):
        total = y.dtype.type(0)
        for k in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            total += values[k] * x[np.uintp(columns[k])]  # unsigned, so not counted from the end
        y[row] = total


@compiled
def polyval(coefficients: Any, x: Any, y: Any) -> None:
    for j in range(len(x)):
        total = coefficients[0]
        for i in range(1, len(coefficients)):
            total = total * x[j] + coefficients[i]
        y[j] = total
