"""No value changes on the way in: what cannot be taken exactly is refused, by name."""

import collections
import datetime
import itertools
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import FUNCTIONS, assert_same

import upsweep

BIG = 2**60
NOON = datetime.datetime(2020, 1, 1, 12)
HOUR = datetime.timedelta(hours=1)


def in_pandas(arrow):
    return pd.Series(pd.arrays.ArrowExtensionArray(arrow))


COLUMNS = {
    "nullable": lambda x: pd.Series(pd.array(x)),
    "arrow-backed": lambda x: in_pandas(pa.array(x)),
    "polars": pl.Series,
    "arrow": pa.array,
    "chunked": lambda x: pa.chunked_array([pa.array(x)[:1], pa.array(x)[1:]]),
    "dictionary": lambda x: pa.array(x).dictionary_encode(),
    "null in the dictionary": lambda x: pa.DictionaryArray.from_arrays(np.arange(len(x)), x),
    "runs": lambda x: pa.RunEndEncodedArray.from_arrays(np.arange(len(x)) + 1, x),
}
TABLES = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "batch": pa.record_batch,
}

# Each takes three values, at every argument that is an array.
VALUE_ARGUMENTS = [
    *FUNCTIONS,
    lambda x: upsweep.segmented_scan(x, [0, 3]),
    lambda x: upsweep.segmented_scan([1, 2], offsets=x),
    lambda x: upsweep.segmented_scan([1, 2, 3], flags=x),
    lambda x: upsweep.linear_recurrence(x, 1),
    lambda x: upsweep.linear_recurrence(1, x),
    lambda x: upsweep.linear_recurrence(1, np.ones((3, 2)), initial=x),
    lambda x: upsweep.polyval(x, 1),
    lambda x: upsweep.polyval([1], x),
    lambda x: upsweep.spmv(sparse.csr_matrix(np.eye(3)), x),
    upsweep.Fenwick,
    lambda x: upsweep.Fenwick([1.0]).append(x),
    lambda x: upsweep.Fenwick([1.0]).add(0, x),
    lambda x: upsweep.Fenwick([1.0]).set(x, 0),
    lambda x: upsweep.Fenwick([1.0]).prefix(x),
    lambda x: upsweep.Fenwick([1.0]).range(0, x),
    lambda x: upsweep.Fenwick([1.0]).upper_bound(x),
    lambda x: upsweep.Fenwick([1]).upper_bound(x),
]


def assert_refused_everywhere(x, kind, cause):
    for call in VALUE_ARGUMENTS:
        with pytest.raises(kind, match=cause):
            call(x)


def starts(keys):
    return (upsweep.segmented_scan(np.ones(len(keys), int), keys=keys) == 1).tolist()


@pytest.mark.parametrize("library", COLUMNS)
def test_a_column_without_nulls_is_exact(library):
    x = COLUMNS[library]([BIG, BIG + 1, BIG + 1])
    assert_same(upsweep.cumsum(x), np.array([BIG, 2 * BIG + 1, 3 * BIG + 2]))
    assert upsweep.Fenwick(x).total() == 3 * BIG + 2
    assert starts(x) == [True, True, False]


@pytest.mark.parametrize("library", COLUMNS)
def test_a_null_is_refused_in_keys_and_everywhere_else(library):
    for values in ([BIG, BIG + 1, None], [0.5, None, 1.5], [True, None, False]):
        x = COLUMNS[library](values)
        assert_refused_everywhere(x, TypeError, "missing")
        with pytest.raises(TypeError, match="keys has missing"):
            starts(x)
        with pytest.raises(TypeError, match="missing"):
            upsweep.cumsum([x, x])


class OtherArrowColumn:
    def __len__(self):
        return 3

    def __array__(self, dtype=None, copy=None):
        return np.array([BIG, BIG + 1, np.nan])

    def __arrow_c_stream__(self, requested_schema=None):
        return pa.chunked_array([[BIG, BIG + 1, None]]).__arrow_c_stream__(requested_schema)


ORDERED = pa.DictionaryArray.from_arrays([0, 0, 1], [30, 10], ordered=True)
ZONED = pa.array([NOON, NOON, NOON + HOUR], pa.timestamp("us", "Asia/Tokyo"))
DECIMALS = pa.array([Decimal(BIG), Decimal(BIG), Decimal(BIG + 1)])
GOOD_ONLY_AS_KEYS = [
    (pd.Series(pd.Categorical([30, 30, 10], [30, 10], ordered=True)), "order of its own"),
    (pd.CategoricalIndex([30, 30, 10], [30, 10], ordered=True), "order of its own"),
    (pl.Series(["b", "b", "a"], dtype=pl.Enum(["b", "a"])), "order of its own"),
    *((x, "order of its own") for x in (ORDERED, in_pandas(ORDERED))),
    *((x, "Asia/Tokyo") for x in (ZONED, in_pandas(ZONED), pl.Series(ZONED), ZONED.to_pandas())),
    *((x, "(?i)decimal") for x in (DECIMALS, in_pandas(DECIMALS), pl.Series(DECIMALS))),
    (pl.Series([2**100, 2**100, 2**100 + 1], dtype=pl.Int128), "Int128"),
    (pl.Series([1, 1, 2]).cast(pl.Time), "Time"),
    (pd.Series(pd.Categorical.from_codes([0, 0, -1], [BIG])), "missing"),
]


@pytest.mark.parametrize(("x", "cause"), GOOD_ONLY_AS_KEYS, ids=range(len(GOOD_ONLY_AS_KEYS)))
def test_what_numpy_would_lose_is_refused_but_for_keys(x, cause):
    assert_refused_everywhere(x, TypeError, cause)
    assert starts(x) == [True, False, True]


def test_nulls_that_lie_deeper_are_refused():
    for x, cause in [
        (pl.Series([[BIG + 1, None]] * 3, dtype=pl.Array(pl.Int64, 2)), "missing"),
        (pl.Series([{"a": BIG + 1, "b": 0.5}] * 3), "Struct"),
        (pa.array([{"a": BIG}, {"a": BIG + 1}, {"a": None}]), "struct"),
        (OtherArrowColumn(), "nulls"),
    ]:
        assert_refused_everywhere(x, TypeError, cause)
        with pytest.raises(TypeError, match=cause):
            starts(x)


def test_categories_that_change_nothing_are_taken():
    for ordered in (False, True):
        ratings = pd.Series(pd.Categorical([2, 1, 3], ordered=ordered))
        assert upsweep.cummax(ratings).tolist() == [2, 2, 3]
    keys = pd.Categorical.from_codes([0, 1, 1, -1, -1], [BIG, BIG + 1])
    assert starts(keys) == [True, True, False, True, True]


def test_a_null_among_times_is_nat_and_nothing_else_is():
    for library in (pa.array, pl.Series):
        sums = upsweep.cumsum(library([HOUR, HOUR, None, HOUR]))
        assert sums.tolist() == [HOUR, 2 * HOUR, None, None]
    with pytest.raises(OverflowError, match="NaT"):
        upsweep.cummax(pa.array([-(2**63), 1], pa.duration("ns")))


@pytest.mark.parametrize("library", TABLES)
def test_a_table_of_two_columns_needs_an_axis(library):
    table = TABLES[library]({"a": [1, 2], "b": [10, 20]})
    for call in [*FUNCTIONS, upsweep.Fenwick([1]).append]:
        with pytest.raises(ValueError, match="2 columns"):
            call(table)
    assert_same(upsweep.cumsum(table, axis=0), np.array([[1, 10], [3, 30]]))
    assert_same(upsweep.cumsum(table, axis=1), np.array([[1, 11], [2, 22]]))
    assert upsweep.cumsum(TABLES[library]({"a": [1, 2]})).tolist() == [1, 3]


@pytest.mark.parametrize("library", TABLES)
def test_the_common_type_of_a_table_rounds_no_column(library):
    def sums(**columns):
        return upsweep.cumsum(TABLES[library](columns), axis=0)

    assert_same(sums(n=[1, 2], x=[0.5, 1]), np.array([[1, 0.5], [3, 1.5]]))
    assert_same(sums(n=[BIG, 1], b=[True, True]), np.array([[BIG, 1], [BIG + 1, 2]]))
    for counts in ([2**53 + 1, 0], [2**53 - 1, 2]):
        with pytest.raises(ValueError, match=r"column 'n'.*round"):
            sums(n=counts, x=[0.5, 1])
    with pytest.raises(ValueError, match=r"column 'u'.*round"):
        sums(n=[1, 2], u=np.array([BIG + 1, 1], np.uint64))
    with pytest.raises(TypeError, match=r"column 'n'.*missing"):
        sums(x=[0.5, 1], n=pd.array([1, None]) if library == "pandas" else [1, None])
    with pytest.raises(TypeError, match="mixes"):
        sums(n=[1, 2], t=[HOUR, HOUR])
    with pytest.raises(TypeError, match="column 's'"):
        sums(n=[1, 2], s=["a", "b"])


@pytest.mark.parametrize("library", TABLES)
def test_a_table_is_taken_where_its_large_sums_are_not_asked_for(library):
    table = TABLES[library]({"n": [2**53 - 1, 2], "x": [1.0, 0.5]})
    assert upsweep.cummax(table, axis=0).tolist() == [[2**53 - 1, 1], [2**53 - 1, 1]]
    assert upsweep.cumsum(table, axis=1).tolist() == [[2**53 - 1, 2**53], [2, 2.5]]
    assert upsweep.cumsum(table, 0, np.int64)[:, 0].tolist() == [2**53 - 1, 2**53 + 1]
    assert upsweep.linear_recurrence(0, table).tolist() == [[2**53 - 1, 1], [2, 0.5]]
    with pytest.raises(ValueError, match=r"column 'n'.*round"):
        upsweep.cummax(TABLES[library]({"n": [2**53 + 1], "x": [0.5]}), axis=0)


def test_the_nulls_among_strings_are_one_key():
    names = ["a", "a", None, None, ""]
    arrow = [pa.array(names, kind) for kind in (None, pa.large_string(), pa.binary())]
    polars = [pl.Series(names, dtype=kind) for kind in (None, pl.Categorical, pl.Enum(["a", ""]))]
    for keys in (*arrow, arrow[0].dictionary_encode(), *polars):
        assert starts(keys) == [True, False, True, False, True]


def test_a_list_rounds_no_integer():
    for x in [
        [2**53 + 1, 0.5, 0],
        (1j, -(2**53) - 1, 0),
        [2**63 + 1, -1, 0],
        [np.uint64(BIG + 1), np.int64(1), 0],
        collections.deque([BIG + 1, 0.5, 0]),
        range(2**63 - 1, 2**63 + 2),
        [[BIG + 1], [0.5], [0]],
        [np.array([BIG + 1]), np.array([0.5]), [0]],
    ]:
        assert_refused_everywhere(x, ValueError, r"holds -?\d+, which \w+ would round")
    with pytest.raises(ValueError, match="round"):
        upsweep.cumsum([BIG + 1] * 2**20 + [0.5])


@given(
    st.lists(st.integers(-(2**63), 2**64 - 1) | st.sampled_from([0.5, BIG, 2**53, 7]), min_size=1)
)
def test_a_list_is_taken_if_numpy_takes_it_exactly(values):
    for x in (values, [[value] for value in values], [np.array(value) for value in values]):
        if np.array(values).tolist() == values:
            assert upsweep.cummax(x).tolist() == list(itertools.accumulate(values, max))
        else:
            with pytest.raises(ValueError, match="round"):
                upsweep.cummax(x)


def test_keys_in_any_sequence_stay_distinct():
    for keys in [
        collections.deque([BIG, BIG + 1, 0.5]),
        range(2**63 - 1, 2**63 + 2),
        [np.float64(BIG), np.int64(BIG + 1), np.float32(BIG)],
    ]:
        assert starts(keys) == [True, True, True]
    with pytest.raises(TypeError, match="mask"):
        starts([1, np.ma.masked, 2])


def test_times_do_not_wrap_into_a_finer_unit():
    far, tick = np.datetime64("3000-01-01"), np.datetime64(1, "ns")
    with pytest.raises(OverflowError):
        upsweep.cummax([far, tick])
    out = np.zeros(1, "m8[ns]")
    with pytest.raises(OverflowError):
        upsweep.cumsum(np.array([2**40], "m8[s]"), out=out)
    assert not out.any()
    with pytest.raises(TypeError, match="mixes"):
        upsweep.cummax([far, np.timedelta64(1, "D")])
    mixed = [np.timedelta64(1, "s"), np.timedelta64(1, "ms")]
    assert_same(upsweep.cumsum(mixed), np.array([1000, 1001], "m8[ms]"))


def test_an_out_of_the_other_signedness_rounds_nothing():
    for source, target in itertools.permutations(["u8", "i8"]):
        x = np.array([BIG + 1, 2], source)
        assert upsweep.cumsum(x, out=np.empty(2, target)).tolist() == [BIG + 1, BIG + 3]
        assert upsweep.cummax(x, out=np.empty(2, target)).tolist() == [BIG + 1, BIG + 1]


def test_a_tree_of_floats_rounds_nothing():
    tree = upsweep.Fenwick([0.0])
    for call in (tree.append, lambda x: tree.add(0, x), lambda x: tree.set(0, x), tree.upper_bound):
        for x in (BIG + 1, [BIG + 1], np.uint64(2**64 - 1), np.int64(2**63 - 1), 2**70 + 1):
            with pytest.raises(ValueError, match="round"):
                call(x)
        with pytest.raises(OverflowError):
            call(10**400)
    with pytest.raises(ValueError, match="round"):
        upsweep.Fenwick([BIG + 1], float)
    if np.dtype(np.longdouble).itemsize > 8:
        with pytest.raises(TypeError):
            upsweep.Fenwick(np.ones(1, np.longdouble))
    tree.append([-(2**63), 2**62])
    tree.append(2**70)
    assert tree.values().tolist() == [0, -(2**63), 2**62, 2**70]


def test_large_arrays_are_converted_whole():
    x = (np.arange(3 * 700 * 1100) % 3).astype(">i2").reshape(3, 700, 1100)
    for view in (x, x.T, x.reshape(2, -1)[:, ::-1]):
        assert_same(upsweep.cumsum(view), np.cumsum(view))
    keys = (np.arange(2**20 + 9) // 2).astype("m8[s]")
    assert starts(keys) == (np.arange(len(keys)) % 2 == 0).tolist()
