"""Usage: table_contests.py [REGEX]

Times upsweep.tables beside pandas, Polars and Bottleneck, in turns. Each gets the data in its own
form, allocates its result and handles its own keys. upsweep is timed on pandas' columns and on
Polars'. The ratio is of the fastest peer to upsweep on that peer's columns.
"""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import bottleneck
import numpy as np
import pandas as pd
import polars as pl
from timing import Call, duration, median_seconds

from upsweep import tables

MISSING = 0.02


@dataclass
class Work:
    """Each call takes a table, with values in "x", keys in "k" and times in "t"."""

    ours: Callable[[Any], Any]
    pandas: Callable[[Any], Any]
    polars: pl.Expr
    bottleneck: Callable[[Any], Any] | None = None
    keys: Callable[[Any], Any] | None = None  # makes them from random integers below `groups`
    groups: int = 1000


def scattered(codes: Any) -> Any:
    return codes * 1_000_003_019


def named(pattern: str, codes: Any) -> Any:
    return pd.array([pattern.format(k) for k in range(codes.max() + 1)], "str").take(codes)


def running_sum(groups: int, keys: Callable[[Any], Any] = np.asarray) -> Work:
    return Work(
        lambda t: tables.cumsum(t["x"], by=t["k"]),
        lambda t: t["x"].groupby(t["k"], sort=False).cumsum(),
        pl.col("x").cum_sum().over("k"),
        keys=keys,
        groups=groups,
    )


def exponential_mean(groups: int) -> Work:
    return Work(
        lambda t: tables.ewm(t["x"], alpha=0.1, by=t["k"]).mean(),
        lambda t: t["x"].groupby(t["k"], sort=False).ewm(alpha=0.1).mean(),
        pl.col("x").ewm_mean(alpha=0.1).over("k"),
        keys=np.asarray,
        groups=groups,
    )


def rolling(name: str, window: int) -> Work:
    options = {"ddof": 1} if name == "std" else {}
    return Work(
        lambda t: getattr(tables.rolling(t["x"], window, min_periods=1), name)(),
        lambda t: getattr(t["x"].rolling(window, min_periods=1), name)(),
        getattr(pl.col("x"), f"rolling_{name}")(window, min_samples=1),
        partial(getattr(bottleneck, f"move_{name}"), window=window, min_count=1, **options),
    )


def rolling_by_key(groups: int) -> Work:
    return Work(
        lambda t: tables.rolling(t["x"], 20, min_periods=1, by=t["k"]).mean(),
        lambda t: t["x"].groupby(t["k"], sort=False).rolling(20, min_periods=1).mean(),
        pl.col("x").rolling_mean(20, min_samples=1).over("k"),
        keys=np.asarray,
        groups=groups,
    )


def rolling_in_time() -> Work:
    return Work(
        lambda t: tables.rolling(t["x"], "5min", times=t["t"]).mean(),
        lambda t: t["x"].set_axis(t["t"]).rolling("5min").mean(),
        pl.col("x").rolling_mean_by("t", "5m"),
    )


def fill_by_key(groups: int) -> Work:
    return Work(
        lambda t: tables.ffill(t["x"], by=t["k"]),
        lambda t: t["x"].groupby(t["k"], sort=False).ffill(),
        pl.col("x").forward_fill().over("k"),
        keys=np.asarray,
        groups=groups,
    )


def ungrouped(name: str, polars: pl.Expr) -> Work:
    return Work(lambda t: getattr(tables, name)(t["x"]), lambda t: getattr(t["x"], name)(), polars)


def rows() -> Iterator[tuple[str, int, Work]]:
    short, long = partial(named, "account-{}"), partial(named, "customer/{0:012}/account/{0}")
    for n, few, many in ((10_000_000, 1000, 1_000_000), (1000, 10, 1000)):
        for groups in (few, many):
            for kind, keys in (
                ("integer", np.asarray),
                ("scattered integer", scattered),
                ("string", short),
            ):
                yield f"Sum by {kind} key, {groups:,} groups", n, running_sum(groups, keys)
        yield "Sum by integer key, 4 groups", n, running_sum(4)
        yield f"Sum by sorted integer key, {few:,} groups", n, running_sum(few, np.sort)
        yield f"Sum by 34-byte string key, {few:,} groups", n, running_sum(few, long)
        for groups in (few, many // 10):
            yield f"Exponential mean by key, {groups:,} groups", n, exponential_mean(groups)
        for name in ("mean", "std", "max"):
            for window in (w for w in (5, 100, 10_000) if w < n):
                yield f"Rolling {name}, window of {window:,}", n, rolling(name, window)
        yield "Rolling mean, 5 minutes of about 300 rows", n, rolling_in_time()
        yield f"Rolling mean by key, window of 20, {few:,} groups", n, rolling_by_key(few)
        yield f"Forward fill by key, {few:,} groups", n, fill_by_key(few)
        yield "Sum without keys", n, ungrouped("cumsum", pl.col("x").cum_sum())
        yield "Forward fill without keys", n, ungrouped("ffill", pl.col("x").forward_fill())


def entrants(work: Work, n: int) -> dict[str, Call]:
    rng = np.random.default_rng(0)
    x = np.where(rng.random(n) < MISSING, np.nan, rng.normal(size=n))
    if work.keys is None:
        beside = {"t": rng.integers(0, 2000, n).cumsum().astype("M8[ms]")}
    else:
        beside = {"k": work.keys(rng.integers(0, work.groups, n))}
    frame = pd.DataFrame({"x": x, **beside})
    columns, polars = dict(frame.items()), pl.from_pandas(frame)  # where each NaN is a null
    calls: dict[str, Call] = {
        "upsweep on pandas": partial(work.ours, columns),
        "upsweep on Polars": partial(work.ours, polars.to_dict()),
        "pandas": partial(work.pandas, columns),
        "Polars": partial(polars.select, work.polars),
    }
    if work.bottleneck is not None:
        calls["Bottleneck"] = partial(work.bottleneck, x)
    return calls


def main(pattern: str = "") -> None:
    print(
        f"pandas {pd.__version__}, Polars {pl.__version__}, Bottleneck {bottleneck.__version__}\n"
    )
    names = ["pandas", "Polars", "Bottleneck", "upsweep on pandas", "upsweep on Polars"]
    print(
        f"| Work | Rows | {' | '.join(names)} | Over the fastest | Over pandas |\n|{' --- |' * 9}"
    )
    for title, n, work in rows():
        if not re.search(pattern, f"{title} | {n:,} |"):
            continue
        calls = entrants(work, n)
        times = dict(zip(calls, median_seconds(calls.values(), 3 if n > 1000 else 25), strict=True))
        fastest = min((name for name in times if "upsweep" not in name), key=times.__getitem__)
        ours = times["upsweep on Polars" if fastest == "Polars" else "upsweep on pandas"]
        cells = [duration(times[name]) if name in times else "" for name in names]
        ratios = (
            f"{times[fastest] / ours:.1f}x | {times['pandas'] / times['upsweep on pandas']:.1f}x"
        )
        print(f"| {title} | {n:,} | {' | '.join(cells)} | {ratios} |", flush=True)
        del calls


if __name__ == "__main__":
    main(*sys.argv[1:])
