"""upsweep.tables agrees with pandas on every option."""

import datetime

import numpy as np
import pandas as pd
import pytest
from tables_support import (
    LONG,
    assert_close,
    assert_same,
    choices,
    in_each_group,
    needs_pandas_3,
    random_keys,
    random_times,
    random_values,
)

from upsweep import tables

pytestmark = needs_pandas_3

CUMULATIVE = ["cumsum", "cumprod", "cummax", "cummin"]
STATISTICS = ["sum", "mean", "count", "var", "std", "min", "max"]
CLOSED = [None, "left", "both", "neither"]
TYPES = ["float64", "float32", "int64", "int32", "uint64", "bool", "Int64", "UInt32", "Float64"]


def backwards(call, x, keys):
    return call(x[::-1], None if keys is None else keys[::-1])[::-1]


def grouped(x, keys):
    return x if keys is None else x.groupby(keys)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", CUMULATIVE)
def test_running_totals(name, dtype):
    rng = np.random.default_rng(1)

    def theirs(x, keys):
        return getattr(grouped(x, keys), name)()

    for case in choices(n=[1, 19], missing_keys=[None, 0, 0.2]):
        x = random_values(rng, case["n"], dtype)
        share = case["missing_keys"]
        keys = None if share is None else random_keys(rng, case["n"], missing=share)
        tolerance = 1e-5 if dtype == "float32" else 1e-11
        ours = getattr(tables, name)
        assert_same(ours(x, by=keys), theirs(x, keys), case, tolerance)
        assert_same(ours(x, by=keys, reverse=True), backwards(theirs, x, keys), case, tolerance)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_cumcount(missing):
    rng = np.random.default_rng(2)
    x = random_values(rng, 100)
    keys = pd.Series(random_keys(rng, 100, missing=missing), x.index, name="k")
    for reverse in (False, True):
        theirs = x.groupby(keys).cumcount(ascending=not reverse)
        assert_same(tables.cumcount(keys, reverse=reverse), theirs)
        assert_same(tables.cumcount(x, by=keys, reverse=reverse), theirs)


@pytest.mark.parametrize("dtype", ["float64", "float32", "Int64", "Int8", "boolean", "Float32"])
def test_fills(dtype):
    rng = np.random.default_rng(3)
    for case in choices(limit=[None, 1, 3], by=[False, True], name=["ffill", "bfill"]):
        x = random_values(rng, 70, dtype, missing=0.7)
        keys = random_keys(rng, 70) if case["by"] else None
        limit, name = case["limit"], case["name"]
        theirs = getattr(grouped(x, keys), name)(limit=limit)
        assert_same(getattr(tables, name)(x, by=keys, limit=limit), theirs, case)
        opposite = tables.bfill if name == "ffill" else tables.ffill
        assert_same(opposite(x, by=keys, limit=limit, reverse=True), theirs, case)


def check_rolling(x, keys, times, options, names=STATISTICS):
    ours = tables.rolling(x, by=keys, times=times, **options)
    indexed = x if times is None else x.set_axis(times)
    groups = [slice(None)] if keys is None else x.groupby(keys).indices.values()
    windows = [(rows, indexed.iloc[rows].rolling(**options)) for rows in groups]
    for name in names:
        theirs = np.full(len(x), np.nan)
        for rows, window in windows:
            theirs[rows] = getattr(window, name)()
        assert_close(getattr(ours, name)().values, theirs, (name, options), 1e-7)


@pytest.mark.parametrize("by", [False, True])
@pytest.mark.parametrize("window", [0, 1, 2, 5, 8, 70])
def test_windows_of_rows(window, by):
    rng = np.random.default_rng(window)
    periods = {None, 0, min(window, 2)}
    for options in choices(
        window=[window], min_periods=periods, center=[False, True], closed=CLOSED
    ):
        x = random_values(rng, 60, rng.choice(["float64", "float64", "Int64", "float32"]), 0.1)
        check_rolling(x, random_keys(rng, 60, 2) if by else None, None, options)


@pytest.mark.parametrize("by", [False, True])
@pytest.mark.parametrize("window", ["1s", "4s", "5s", "2500ms", "1min"])
def test_windows_of_time(window, by):
    rng = np.random.default_rng(4)
    for options in choices(
        window=[window], min_periods=[None, 0, 3], center=[False, True], closed=CLOSED
    ):
        x, times = random_values(rng, 60), random_times(rng, 60, "ns")
        keys = random_keys(rng, 60, 2) if by else None
        check_rolling(x, keys, times, options, rng.choice(STATISTICS, 3, replace=False))
        # The unit of the times changes nothing.
        fine, coarse = (
            tables.rolling(x, by=keys, times=t, **options).sum()
            for t in (times, times.astype("M8[s]"))
        )
        assert_close(coarse.values, fine.values, options)


def test_an_infinity_is_passed_over():
    x = random_values(np.random.default_rng(11), 60)
    x.iloc[[3, 20, 21]] = np.inf, -np.inf, np.inf
    check_rolling(x, None, None, {"window": 4, "min_periods": 2})
    assert_same(tables.ewm(x, span=3).mean(), x.ewm(span=3).mean())


def test_times_need_be_sorted_only_within_each_group():
    rng = np.random.default_rng(5)
    x, keys = random_values(rng, 60), np.repeat([2, 1, 0], 20)
    times = np.concatenate([random_times(rng, 20, "ns") for _ in range(3)])
    check_rolling(x, keys, times, {"window": "6s"})
    check_rolling(x, keys, times[::-1], {"window": "6s"})


def test_every_spelling_of_a_duration():
    rng = np.random.default_rng(6)
    x = random_values(rng, 200).set_axis(pd.DatetimeIndex(random_times(rng, 200), tz="UTC"))
    theirs = x.rolling("90s").sum()
    deltas = [datetime.timedelta(seconds=90), np.timedelta64(90, "s"), pd.Timedelta(seconds=90)]
    for window in ["90s", "1.5min", "1min30s", "90 seconds", pd.offsets.Second(90), *deltas]:
        assert_same(tables.rolling(x, window).sum(), theirs, window)


@pytest.mark.parametrize("ddof", [0, 2])
def test_degrees_of_freedom(ddof):
    x = random_values(np.random.default_rng(7), 60)
    assert_same(tables.rolling(x, 4, 1).var(ddof), x.rolling(4, 1).var(ddof), None, 1e-9)
    assert_same(tables.rolling(x, 4, 1).std(ddof), x.rolling(4, 1).std(ddof), None, 1e-7)


@pytest.mark.parametrize("by", [False, True])
@pytest.mark.parametrize(
    "decay",
    [{"alpha": 0.3}, {"alpha": 0.5}, {"alpha": 1}, {"span": 9}, {"com": 0.5}, {"halflife": 2.5}],
    ids=str,
)
def test_exponential_weights(decay, by):
    rng = np.random.default_rng(8)
    calls = [("mean", {}), ("var", {}), ("var", {"bias": True}), ("std", {})]
    for options in choices(adjust=[True, False], ignore_na=[True, False], min_periods=[0, 3]):
        x = random_values(rng, 50, rng.choice(["float64", "Int64"]))
        keys = random_keys(rng, 50, 2) if by else None
        ours = tables.ewm(x, by=keys, **decay, **options)
        for name, more in calls:
            weights = decay | options
            theirs = in_each_group(
                x, keys, lambda part, _, w=weights, n=name, m=more: getattr(part.ewm(**w), n)(**m)
            )
            assert_close(getattr(ours, name)(**more), theirs, (name, more, options), 1e-9)


@pytest.mark.parametrize("by", [False, True])
def test_exponential_weights_in_time(by):
    rng = np.random.default_rng(9)
    cases = choices(
        halflife=["3s", "2500ms"], adjust=[True, False], ignore_na=[True, False], min_periods=[0, 3]
    )
    for options in [*cases, {"halflife": "3s", "alpha": 0.1}]:
        x, times = random_values(rng, 50), random_times(rng, 50, "ns")
        keys = random_keys(rng, 50, 2) if by else None
        theirs = in_each_group(
            x, keys, lambda part, rows, t=times, o=options: part.ewm(times=t[rows], **o).mean()
        )
        for unit in ("ns", "s"):
            ours = tables.ewm(x, by=keys, times=times.astype(f"M8[{unit}]"), **options).mean()
            assert_same(ours, theirs, options, 1e-9)


LONG_CALLS = {
    "cumsum": (lambda x, **k: tables.cumsum(x, **k), lambda x: x.cumsum()),
    "cummin": (
        lambda x, **k: tables.cummin(x, reverse=True, **k),
        lambda x: x[::-1].cummin()[::-1],
    ),
    "bfill": (lambda x, **k: tables.bfill(x, limit=2, **k), lambda x: x.bfill(limit=2)),
    "mean": (
        lambda x, **k: tables.rolling(x, 999, 5, True, **k).mean(),
        lambda x: x.rolling(999, 5, True).mean(),
    ),
    "std": (lambda x, **k: tables.rolling(x, 20, 9, **k).std(), lambda x: x.rolling(20, 9).std()),
    "ewm": (lambda x, **k: tables.ewm(x, span=50, **k).var(), lambda x: x.ewm(span=50).var()),
}


@pytest.mark.parametrize("dtype", ["float64", "Int64"])
@pytest.mark.parametrize("name", LONG_CALLS)
def test_long_columns_have_the_same_bits_on_any_threads(name, dtype):
    ours, theirs = LONG_CALLS[name]
    rng = np.random.default_rng(10)
    x = random_values(rng, LONG, dtype)

    def reals(column):
        return column.to_numpy(float, na_value=np.nan)

    for keys in (None, random_keys(rng, LONG, 3)):
        alone, together = (reals(ours(x, by=keys, threads=count)) for count in (1, 3))
        assert alone.tobytes() == together.tobytes()
        assert_close(
            together, in_each_group(x, keys, lambda part, _: reals(theirs(part))), name, 1e-8
        )
