"""A call of upsweep.tables takes memory for its result, its groups and its windows, and no more."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from upsweep import tables

PERIOD = 100_000  # the columns repeat, so that they are quick to make


def resident(field):
    return int(re.search(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())[1]) << 10


def growth_during(call):
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident("VmRSS")
    call()
    return resident("VmHWM") - before


def cases(n):
    """The bytes in each row of a result, and the call."""
    rng = np.random.default_rng(0)
    reals = np.where(rng.random(PERIOD) < 0.02, np.nan, rng.random(PERIOD))
    codes, repeats = rng.integers(0, 1000, PERIOD), n // PERIOD
    x, keys = np.tile(reals, repeats), np.tile(codes, repeats)
    whole = pa.chunked_array([pa.array(codes, mask=np.isnan(reals))] * repeats)
    words = pa.chunked_array([pa.array(codes.astype(str))] * repeats)
    series = pd.Series(x, copy=False)
    yield "sum by key", 8, lambda: tables.cumsum(series, by=keys)
    yield "integers with nulls by string", 8.125, lambda: tables.cumsum(whole, by=words)
    yield "rolling on chunks", 8.125, lambda: tables.rolling(whole, 10_000).std()
    yield "rolling by key", 8, lambda: tables.rolling(x, 20, center=True, by=keys).max()
    yield "exponential, by two keys", 8, lambda: tables.ewm(x, span=9, by=[keys, words]).var()
    yield "count by keys with gaps", 8.125, lambda: tables.cumcount(x, by=whole)
    yield "backward fill", 8, lambda: tables.bfill(series)
    times = np.arange(n).view("M8[s]")
    yield "window of time", 8, lambda: tables.rolling(x, "5min", times=times).mean()
    frame = pd.DataFrame({"a": x, "b": x, "c": keys}, copy=False)
    yield "frame", 24.125, lambda: tables.cummin(frame, by=keys)
    # Last, since Polars gives freed memory back whenever it likes.
    columns = [pl.from_arrow(each, rechunk=False) for each in (whole, words)]
    yield "Polars", 8.125, lambda: tables.cummax(columns[0], by=columns[1])


def test_slow_memory_is_the_result_and_little_more():
    n = 100_000_000
    spare = 40 << 20  # a column of 32-bit codes would be ten times that
    for name, row_bytes, call in cases(n):
        assert 0.9 * row_bytes * n < growth_during(call) < row_bytes * n + spare, name
