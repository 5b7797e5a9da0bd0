"""Times calls in turns, so that a change in the machine's speed falls on all of them."""

import statistics
import timeit
from collections.abc import Callable, Iterable
from typing import Any

Call = Callable[[], Any]

BATCH_SECONDS = 3e-4
LONG_SECONDS = 0.02  # a call of this length gains nothing from the one before


def median_seconds(calls: Iterable[Call], rounds: int) -> list[float]:
    batches = [(timer, _batch_size(timer)) for timer in map(timeit.Timer, calls)]
    times = [[_warm_seconds(timer, size) for timer, size in batches] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.1f} ms" if seconds > 1e-3 else f"{seconds * 1e6:.2f} us"


def _warm_seconds(timer: timeit.Timer, size: int) -> float:
    """The first call refills the caches that another entrant used, at up to a fifth of its time."""
    first = timer.timeit(1)
    return first if first > LONG_SECONDS else timer.timeit(size) / size


def _batch_size(timer: timeit.Timer) -> int:
    if timer.timeit(1) > 10 * BATCH_SECONDS:
        return 1
    return 1 + int(BATCH_SECONDS / timer.timeit(1))  # that first call was cold
