"""upsweep.tables agrees with exact arithmetic where pandas rounds badly."""

import math
import statistics
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tables_support import random_times

from upsweep import tables

BIG = 2**60 + 1


def test_a_missing_value_stays_missing_in_the_same_type():
    np.testing.assert_array_equal(
        tables.cumsum(np.array([1, np.nan, 2])), [1, np.nan, 3], strict=True
    )
    for given, summed in (([1, None, 2], [1, None, 3]), ([BIG, None, 2], [BIG, None, BIG + 2])):
        assert tables.cumsum(pa.array(given)) == pa.array(summed)
        assert tables.cumsum(pl.Series(given)).equals(pl.Series(summed), check_dtypes=True)
        for dtype in ("Int64", "UInt64", "int64[pyarrow]"):
            assert tables.cumsum(pd.Series(given, dtype=dtype)).equals(
                pd.Series(summed, dtype=dtype)
            )


def test_a_missing_key_gives_a_missing_result():
    keys, values = ["a", "b", "a", None, "b"], [1, 10, 2, 5, 20]
    assert tables.cumsum(pa.array(values), by=keys).to_pylist() == [1, 10, 3, None, 30]
    np.testing.assert_array_equal(tables.cumsum(np.array(values), by=keys), [1, 10, 3, np.nan, 30])


def test_integers_that_a_float_would_round_become_nullable():
    keys, values = [1, None, 1], np.array([BIG, 5, 2])
    assert tables.cumsum(values, by=keys).tolist() == [BIG, None, BIG + 2]
    expected = pd.Series([BIG, None, BIG + 2], dtype="Int64")
    assert tables.cumsum(pd.Series(values), by=keys).equals(expected)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32"])
def test_narrow_integers_widen_rather_than_wrap(dtype):
    top = int(np.iinfo(dtype).max)
    fits, overflows = np.array([top - 1, 1], dtype), np.array([top, 1], dtype)
    assert tables.cumsum(fits, by=[0, 0]).dtype == dtype
    assert tables.cumsum(overflows, by=[0, 0]).tolist() == [top, top + 1]
    assert tables.cumsum(pa.array(overflows)).to_pylist() == [top, top + 1]


@pytest.mark.parametrize("sign", [1, -1])
def test_durations_do_not_wrap(sign):
    x = (sign * np.array([2**62, 2**62, 2**62 + 1])).astype("m8[ns]")
    np.testing.assert_array_equal(tables.cumsum(x, by=[1, 2, None])[:2], x[:2])
    for given, keys, row in ((x, None, 1), (pa.array(x), [1, 2, 1], 2)):
        with pytest.raises(OverflowError, match=f"row {row}"):
            tables.cumsum(given, by=keys)


def test_unsigned_integers_keep_their_order():
    x = pa.array([1, 2**64 - 1, None, 2], pa.uint64())
    assert tables.cummax(x).to_pylist() == [1, 2**64 - 1, None, 2**64 - 1]
    assert tables.rolling(x, 1).max().to_pylist() == [1, 2.0**64, None, 2]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_sums_do_not_drift(dtype):
    n = 200_000
    x = np.full(n, 0.1, dtype)
    for keys, count in ((None, n), (np.arange(n) % 2, n // 2)):
        exact = float(Fraction(float(x[0])) * count)
        assert abs(float(tables.cumsum(x, by=keys)[-1]) - exact) <= 32 * np.finfo(dtype).eps * exact


def test_a_large_value_that_has_left_spoils_nothing():
    x = np.array([900, 2.1e17, 2.6e17, 1204, 1210])
    assert tables.rolling(x, 2).std()[-1] == pytest.approx(math.sqrt(18), rel=1e-15)
    assert tables.rolling(np.array([1e40, 1e20, 1, 2, 3]), 2).mean()[-1] == 2.5


@pytest.mark.parametrize("level", [0.0, 0.1, 1e9 + 0.3])
@pytest.mark.parametrize("keys", [None, np.zeros(60)], ids=["whole", "grouped"])
def test_a_constant_stretch_has_no_variance(level, keys):
    x = np.r_[1000, np.full(59, level)]
    x[30] = np.nan
    times = np.arange(60).astype("M8[s]")
    for window in (tables.rolling(x, 7, 2, by=keys), tables.rolling(x, "7s", by=keys, times=times)):
        assert not window.var()[7:].any()


@pytest.mark.parametrize("poison", [np.inf, -np.inf, np.nan, 1e300])
def test_a_value_outside_the_window_or_the_group_leaves_no_trace(poison):
    clean = np.random.default_rng(1).normal(size=80)
    spoiled, keys = clean.copy(), np.arange(80) % 2
    spoiled[10] = poison
    for name in ("sum", "mean", "count", "var", "std", "min", "max"):
        after, before = (getattr(tables.rolling(x, 5), name)() for x in (spoiled, clean))
        np.testing.assert_allclose(after[15:], before[15:], rtol=1e-13)
    for call in (
        lambda x: tables.cumsum(x, by=keys),
        lambda x: tables.cumprod(x, by=keys),
        lambda x: tables.cummax(x, by=keys),
        lambda x: tables.rolling(x, 9, by=keys).var(),
        lambda x: tables.ewm(x, alpha=0.1, by=keys).std(),
    ):
        assert call(spoiled)[1::2].tobytes() == call(clean)[1::2].tobytes()


def test_an_infinity_stays_in_a_sum():
    for keys in (None, [0, 0, 0]):
        assert tables.cumsum(np.array([1, np.inf, 2]), by=keys).tolist() == [1, np.inf, np.inf]


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("groups", [None, 2])
@pytest.mark.parametrize("family", ["wide range", "large mean"])
def test_windows_against_fractions(family, groups, timed):
    n, rng = 150, np.random.default_rng(2)
    noise = rng.normal(size=n)
    x = (
        noise * 10.0 ** rng.choice([0, 0, 0, 0, -9, 17], n)
        if family == "wide range"
        else 1e12 + noise
    )
    x[rng.random(n) < 0.1] = np.nan
    keys, times = rng.integers(0, groups or 1, n), random_times(rng, n)
    options = {"window": "9s", "times": times} if timed else {"window": 6, "min_periods": 1}
    windows = tables.rolling(x, by=groups and keys, **options)
    sums, variances = windows.sum(), windows.var()
    for i in range(n):
        rows = np.flatnonzero(keys[: i + 1] == keys[i])
        rows = rows[times[rows] > times[i] - 9] if timed else rows[-6:]
        inside = [Fraction(value) for value in x[rows] if not np.isnan(value)]
        if len(inside) > 1:
            assert abs(Fraction(sums[i]) - sum(inside)) <= 1e-15 * sum(map(abs, inside))
            assert variances[i] == pytest.approx(
                float(statistics.variance(inside)), rel=1e-13, abs=0
            )


@pytest.mark.parametrize(
    ("adjust", "ignore_na", "weights"),
    [
        (True, True, [9, 12, 16]),
        (True, False, [27, 48, 64]),
        (False, True, [9, 3, 4]),
        (False, False, [27, 12, 13]),
    ],
)
def test_exponential_weights_across_a_gap(adjust, ignore_na, weights):
    x = np.array([2, np.nan, 8, 4])
    means = tables.ewm(x, alpha=0.25, adjust=adjust, ignore_na=ignore_na).mean()
    assert means[:2].tolist() == [2, 2]
    assert means[-1] == pytest.approx(np.average([2, 8, 4], weights=weights), rel=1e-15)
