"""Usage: grid.py [REGEX [SEED]]

Prints each cell whose "operator | shape | size" matches, as a table for summary.py and heat_map.py
of bench/grid. With a seed, it draws the sizes and the shapes at random. The peer is NumPy or SciPy.
The aim is a numba loop, or PyTorch if that is installed and faster.
"""

import ctypes
import random
import re
import sys
from collections.abc import Callable, Iterator

import numpy as np
from cells import Shape, subjects
from timing import median_seconds

ROUNDS = 5


def shapes_of(n: int, pick: Callable[[int], int]) -> Iterator[Shape]:
    """The shapes of about `n` elements. `pick(usual)` gives a dimension."""
    for name in ("scan", "with out", "exclusive", "reverse", "strided"):
        yield Shape(name, (n,))
    segment, row, rows, narrow, wide = (min(pick(k), n // 2) for k in (50, 8, 4, 4, 1024))
    channels = pick(6)
    time = max(2, min(pick(16), n // channels // 2))
    yield Shape("segmented", (n // segment, segment), 1)
    yield Shape("short rows", (n // row, row), 1)
    tiny = 3 - row % 2
    yield Shape("tiny rows", (n // tiny, tiny), 1)
    yield Shape("reversed rows", (n // row, row), 1)
    yield Shape("few rows", (rows, n // rows))
    yield Shape("narrow columns", (n // narrow, narrow))
    middling = min(pick(45), n // 2)
    yield Shape("middling columns", (n // middling, middling))
    yield Shape("wide columns", (n // wide, wide))
    yield Shape("three axes", (n // time // channels + 1, time, channels), 1)
    yield Shape("Fortran order", (n // row, row), 1)


def shapes(seed: str | None) -> Iterator[Shape]:
    draw = random.Random(seed)

    def pick(usual: int) -> int:  # from half of it to twice
        return usual if seed is None else draw.randrange(usual // 2, 2 * usual)

    for bits in (4, 8, 12, 16, 20):
        yield from shapes_of(pick(2**bits), pick)
    yield Shape("scan", (pick(2**23),))


def keep_freed_memory() -> None:
    """Or else glibc may return what one entrant frees to the system, and the next pays for it."""
    trim_threshold, mmap_threshold = -1, -3
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, 1 << 30)
        mallopt(mmap_threshold, 32 << 20)  # which it reaches by itself


def main(pattern: str = "", seed: str | None = None) -> None:
    np.seterr(all="ignore")
    keep_freed_memory()
    print(
        "| Operator | Shape | Elements | Peer, ns | upsweep, ns | Over the peer | Over one thread "
        f"| Floor | Over the aim |\n|{' --- |' * 9}"
    )
    for subject in subjects():
        longest = [Shape("scan", (2**26,))] if subject.name in ("float32 sum", "bool sum") else []
        for shape in (*shapes(seed), *longest):
            name = f"{subject.name} | {shape.name} | {shape.size}"
            cell = subject.enter(shape) if re.search(pattern, name) else None
            if cell is None:
                continue
            calls = [cell.peer, cell.ours(None), cell.ours(1), *cell.aims]
            peer, ours, alone, *aims = median_seconds(calls, ROUNDS)
            floor = f"{subject.floor:.2f}{', missed' if peer / ours < subject.floor else ''}"
            print(
                f"| {name} | {peer * 1e9:.0f} | {ours * 1e9:.0f} | {peer / ours:.3f} "
                f"| {alone / ours:.2f} | {floor} | {f'{min(aims) / ours:.2f}' if aims else ''} |",
                flush=True,
            )
            del cell, calls  # before the next cell's arrays are made


if __name__ == "__main__":
    main(*sys.argv[1:])
