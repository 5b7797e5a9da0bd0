"""Usage: signal_contests.py [REGEX]

Times upsweep.signal beside scipy.signal and a copy, in turns. Each allocates its result.
"""

import re
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.signal
from timing import Call, duration, median_seconds

import upsweep

Row = tuple[str, Any, Call, Call]  # a title, the samples, our call and SciPy's

N = 10_000_000
FOUR = scipy.signal.butter(8, 0.1, output="sos")
POLE = 0.99 * np.exp(0.1j)


def row(title: str, name: str, coefficients: Any, x: Any, axis: int = -1) -> Row:
    ours, theirs = (
        partial(getattr(module, name), *coefficients, x, axis)
        for module in (upsweep.signal, scipy.signal)
    )
    return f"`{name}`, {title}", x, ours, theirs


def long_rows(noise: Any) -> Iterator[Row]:
    second_order = scipy.signal.butter(2, 0.1)
    for name, what, coefficients, counts in (
        ("sosfilt", "4 sections", [FOUR], (2, 8, 20, 64, 256, 10_000)),
        ("sosfiltfilt", "4 sections", [FOUR], (8, 256)),
        ("lfilter", "order 2", second_order, (8, 256)),
    ):
        yield row(what, name, coefficients, noise)
        for count in counts:
            x = noise[: N // count * count]
            yield row(f"{what}, {count} rows", name, coefficients, x.reshape(count, -1))
            yield row(f"{what}, {count} columns", name, coefficients, x.reshape(-1, count), 0)
    for order in (2, 20):
        sos = scipy.signal.butter(order, 0.1, output="sos")
        yield row(f"order {order}", "sosfilt", [sos], noise)
    yield row("4 sections, all float32", "sosfilt", [FOUR.astype("f4")], noise.astype("f4"))
    yield row("4 sections, float32 samples", "sosfilt", [FOUR], noise.astype("f4"))
    yield row("4 sections, int16 samples", "sosfilt", [FOUR], (999 * noise).astype("i2"))
    yield row("4 sections, complex samples", "sosfilt", [FOUR], noise.view(complex))
    yield row("4 sections, an impulse", "sosfilt", [FOUR], np.r_[1, 0 * noise[1:]])
    ringing = scipy.signal.cheby1(20, 1, 0.2, output="sos")
    yield row("Chebyshev of order 20, in sequence", "sosfilt", [ringing], noise)
    yield row("an integrator, in sequence", "lfilter", [[1.0], [1, -1]], noise)
    yield row("order 6, in sequence", "lfilter", scipy.signal.butter(6, 0.1), noise)

    z = noise.view(complex)
    *_, theirs = pole = row("one complex pole", "lfilter", [[1], [1, -POLE]], z)
    yield pole
    for what, a in (("that pole", POLE), ("an array of poles", np.full(len(z), POLE))):
        yield f"`linear_recurrence`, {what}", z, partial(upsweep.linear_recurrence, a, z), theirs


def rows() -> Iterator[Row]:
    noise = np.random.default_rng(0).normal(size=N)
    yield from long_rows(noise)
    for n in (64, 1000, 8500, 21_000, 100_000, 1_000_000):
        yield row("4 sections", "sosfilt", [FOUR], noise[:n])
        yield row("4 sections", "sosfiltfilt", [FOUR], noise[:n])
        yield row("order 2", "lfilter", scipy.signal.butter(2, 0.1), noise[:n])


def main(pattern: str = "") -> None:
    print(f"SciPy {scipy.__version__}\n")
    print(f"| Work | Samples | SciPy | upsweep | Over SciPy | Of a copy |\n|{' --- |' * 6}")
    for title, x, ours, theirs in rows():
        if re.search(pattern, start := f"| {title} | {x.size:,} |"):
            own, peer, copy = median_seconds((ours, theirs, x.copy), 5 if x.size > 10**6 else 25)
            ratios = f"{peer / own:.1f}x | {copy / own:.0%}"
            print(f"{start} {duration(peer)} | {duration(own)} | {ratios} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
