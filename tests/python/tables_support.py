"""Random tables, and pandas as their reference."""

import itertools

import numpy as np
import pandas as pd
import pytest

needs_pandas_3 = pytest.mark.skipif(
    int(pd.__version__.split(".")[0]) < 3,
    reason="pandas 2 turns nullable integers into floats beside a missing key, and lacks options",
)

# Long enough for several batches of keys, and for a second thread.
LONG = 150_001


def choices(**options):
    """Every combination, as keyword arguments."""
    return [dict(zip(options, each, strict=True)) for each in itertools.product(*options.values())]


def random_values(rng, n, dtype="float64", missing=0.2):
    """A named series with a shuffled index. Values are missing only if the type allows it."""
    kind = pd.api.types.pandas_dtype(dtype).kind
    if kind == "f":
        values = rng.normal(size=n)
    else:
        values = rng.integers(-3 if kind == "i" else 0, 2 if kind == "b" else 4, n)
    x = pd.Series(values, rng.permutation(n), name="x").astype(dtype)
    holds_gaps = kind == "f" or not isinstance(x.dtype, np.dtype)
    return x.mask(rng.random(n) < missing) if holds_gaps else x


def random_keys(rng, n, groups=4, missing=0.1):
    return np.where(rng.random(n) < missing, np.nan, rng.integers(0, groups, n))


def random_times(rng, n, unit="s"):
    """Sorted, with repeats and long pauses."""
    steps = rng.choice([0, 1, 1, 2, 3, 20], n)
    return (np.datetime64("2024-03-01", "s") + steps.cumsum()).astype(f"M8[{unit}]")


def in_each_group(x, keys, call):
    """`call(values, positions)` on each group by itself, with the results in the rows' order."""
    result = np.full(len(x), np.nan)
    for rows in [np.arange(len(x))] if keys is None else x.groupby(keys).indices.values():
        result[rows] = call(x.iloc[rows], rows)
    return pd.Series(result, x.index, name=x.name)


def assert_same(ours, theirs, context=None, tolerance=1e-11):
    """The same type, index and names. Integers are equal, and floats close."""
    check = pd.testing.assert_frame_equal if theirs.ndim == 2 else pd.testing.assert_series_equal
    exact = theirs.ndim == 1 and theirs.dtype.kind != "f"
    closeness = {"check_exact": True} if exact else {"rtol": tolerance, "atol": tolerance}
    check(ours, theirs, obj=str(context), **closeness)


def assert_close(ours, theirs, context=None, tolerance=1e-11):
    """For floats alone, and quicker."""
    if not np.allclose(ours, theirs, tolerance, tolerance, equal_nan=True):
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=str(context))
