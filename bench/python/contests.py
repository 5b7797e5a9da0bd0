"""Usage: contests.py [REGEX]

Times upsweep beside NumPy, SciPy and pandas, in turns, and prints the ratios of the medians.
"""

import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ml_dtypes  # noqa: F401  # NumPy then knows bfloat16 by name
import numpy as np
import pandas as pd
import scipy
from scipy import signal, sparse
from timing import Call, duration, median_seconds

import upsweep

Entrants = dict[str, Call]  # upsweep's comes first

N = 2**25
ROUNDS = 5
RNG = np.random.default_rng(0)


def scan(dtype: str, shape: tuple[int, ...], axis: int | None, allocate: bool) -> Entrants:
    x = RNG.random(shape, np.float32)
    x = x if dtype == "float32" else (2 * x).astype(dtype)
    if allocate and axis is None:
        return {"upsweep": lambda: upsweep.cumsum(x), "np.cumsum": lambda: np.cumsum(x)}
    out = None if allocate else upsweep.cumsum(x, axis)
    return {
        "upsweep": lambda: upsweep.cumsum(x, axis, out=out),
        "np.cumsum": lambda: np.cumsum(x, axis, out=out),
    }


def relative(ours: Callable[..., Any], ufunc: np.ufunc) -> Entrants:
    x = RNG.uniform(0.999, 1.001, N)
    return {
        "upsweep": lambda: ours(x),
        f"np.{ufunc.__name__}.accumulate": lambda: ufunc.accumulate(x),
    }


def with_gaps(name: str) -> Entrants:
    x = np.where(RNG.random(N) < 0.02, np.nan, RNG.uniform(0.999, 1.001, N))
    return {
        "upsweep": partial(getattr(upsweep, name), x),
        f"np.{name}": partial(getattr(np, name), x),
    }


def recurrence(allocate: bool) -> Entrants:
    b = RNG.random(N)
    out = None if allocate else np.empty(N)
    return {
        "upsweep": lambda: upsweep.linear_recurrence(0.99, b, out=out),
        "lfilter": lambda: signal.lfilter([1.0], [1.0, -0.99], b),
    }


def by_key(mean_length: int) -> Entrants:
    keys = np.cumsum(RNG.random(N, np.float32) < 1 / mean_length)
    frame = pd.DataFrame({"key": keys, "x": RNG.random(N)}, copy=False)
    return {
        "upsweep": lambda: upsweep.segmented_scan(frame["x"], keys=frame["key"]),
        "groupby().cumsum": lambda: frame.groupby("key", sort=False)["x"].cumsum(),
    }


def running_argmax() -> Entrants:
    x = RNG.normal(size=N).cumsum()

    def idiom() -> Any:
        peaks = np.maximum.accumulate(x)
        return np.maximum.accumulate(np.where(np.r_[True, x[1:] > peaks[:-1]], np.arange(N), 0))

    return {"upsweep": lambda: upsweep.cumargmax(x), "np.maximum.accumulate, twice": idiom}


def polynomial() -> Entrants:
    coefficients, x = RNG.random(16), RNG.random(N // 8)
    return {
        "upsweep": lambda: upsweep.polyval(coefficients, x),
        "np.polyval": lambda: np.polyval(coefficients, x),
    }


def product() -> Entrants:
    rows, width = N // 32, 32
    near = np.arange(rows, dtype=np.int32)[:, None] + RNG.integers(0, 999, (rows, width), np.int32)
    starts = np.arange(0, N + 1, width, dtype=np.int32)
    matrix = sparse.csr_array((RNG.random(N), near.ravel() % rows, starts), shape=(rows, rows))
    x = RNG.random(rows)
    return {"upsweep": lambda: upsweep.spmv(matrix, x), "A @ x": lambda: matrix @ x}


def contests() -> Iterator[tuple[str, Callable[[], Entrants]]]:
    side = round(N**0.5)  # not a power of two, whose cache conflicts would slow NumPy further
    yield "float32 cumsum, with out", partial(scan, "float32", (N,), None, False)
    yield "float32 cumsum", partial(scan, "float32", (N,), None, True)
    yield "float64 cumsum", partial(scan, "float64", (N,), None, True)
    yield "float16 cumsum of rows of 4,096", partial(scan, "float16", (N >> 12, 4096), 1, True)
    yield "bfloat16 cumsum of rows of 4,096", partial(scan, "bfloat16", (N >> 12, 4096), 1, True)
    yield "int32 cumsum", partial(scan, "int32", (N,), None, True)
    yield "bool cumsum", partial(scan, "bool", (N,), None, True)
    yield "float32 axis 0 of a square, with out", partial(scan, "float32", (side, side), 0, False)
    yield "float32 axis 0 of a square", partial(scan, "float32", (side, side), 0, True)
    yield "float64 axis 0 of a square", partial(scan, "float64", (side, side), 0, True)
    yield "float64 cumprod", partial(relative, upsweep.cumprod, np.multiply)
    yield "float64 nancumsum, 2% NaN", partial(with_gaps, "nancumsum")
    yield "float64 nancumprod, 2% NaN", partial(with_gaps, "nancumprod")
    yield "float64 cummax", partial(relative, upsweep.cummax, np.maximum)
    yield "float64 logcumsumexp", partial(relative, upsweep.logcumsumexp, np.logaddexp)
    yield "float64 cumargmax of a random walk", running_argmax
    yield "float64 recurrence, with out", partial(recurrence, False)
    yield "float64 recurrence", partial(recurrence, True)
    yield "float64 sum by sorted key, runs of 10", partial(by_key, 10)
    yield "float64 sum by sorted key, runs of 1,000", partial(by_key, 1000)
    yield "polyval, 16 coefficients at 2^22 points", polynomial
    yield "spmv, 32 entries a row in a band", product
    yield "10 elements", partial(scan, "float64", (10,), None, True)
    yield "10 elements, with out", partial(scan, "float64", (10,), None, False)
    yield "10 elements, int32", partial(scan, "int32", (10,), None, True)
    yield "10 elements, axis 0 of 5 x 2", partial(scan, "float64", (5, 2), 0, True)


def main(pattern: str = "") -> None:
    print(f"NumPy {np.__version__}, SciPy {scipy.__version__}, pandas {pd.__version__}\n")
    print("| Work | Peer | Peer's time | upsweep's time | Ratio |\n| --- | --- | --- | --- | --- |")
    for work, stage in contests():
        if re.search(pattern, work):
            entrants = stage()
            ours, theirs = median_seconds(entrants.values(), ROUNDS)
            cells = [work, list(entrants)[1], duration(theirs), duration(ours)]
            print(f"| {' | '.join(cells)} | {theirs / ours:.1f}x |", flush=True)
            del entrants


if __name__ == "__main__":
    main(*sys.argv[1:])
