"""upsweep.tables takes each library's columns, tables and keys, and gives the same kind back."""

import datetime
import decimal
import doctest
import gc
import itertools
import subprocess
import sys

import nanoarrow
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tables_support import (
    LONG,
    assert_close,
    assert_same,
    needs_pandas_3,
    random_keys,
    random_times,
    random_values,
)

from upsweep import tables


def in_pieces(array):
    """The same values, as chunks that start at odd offsets of their buffers. One is empty."""
    padded = pa.concat_arrays([array[:3], array])[3:]
    cuts = [0, 1, 1, len(array) // 3, len(array) // 3 + 70, len(array)]
    return pa.chunked_array([padded[a:b] for a, b in itertools.pairwise(cuts)])


def masked(x):
    plain = x.dtype.numpy_dtype
    return np.ma.MaskedArray(x.to_numpy(plain, na_value=plain.type(1)), x.isna())


def listed(x):
    """Its values, with None for the missing."""
    if isinstance(x, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return [None if pd.isna(value) else value for value in x.tolist()]
    return next(getattr(x, f) for f in ("to_pylist", "to_list", "tolist") if hasattr(x, f))()


KINDS = {
    "pandas array": lambda x: x.array,
    "pandas index": pd.Index,
    "pandas on Arrow": lambda x: pd.Series(pd.arrays.ArrowExtensionArray(in_pieces(pa.array(x)))),
    "masked": masked,
    "masked, backwards": lambda x: masked(x[::-1])[::-1],
    "Arrow": pa.array,
    "Arrow chunks": lambda x: in_pieces(pa.array(x)),
    "Polars chunks": lambda x: pl.from_arrow(in_pieces(pa.array(x)), rechunk=False).alias("x"),
    "nanoarrow": lambda x: nanoarrow.Array(in_pieces(pa.array(x))),
}


@pytest.mark.parametrize("dtype", ["Float64", "Float32", "Int64", "UInt8", "boolean"])
@pytest.mark.parametrize("kind", KINDS)
def test_columns(kind, dtype):
    rng = np.random.default_rng(1)
    x, keys = random_values(rng, 300, dtype), random_keys(rng, 300)
    given = KINDS[kind](x)
    for name in ("cummax", "bfill"):
        result = getattr(tables, name)(given, by=keys)
        assert type(result) is type(given)
        for attribute in ("dtype", "type", "name"):
            assert getattr(result, attribute, None) == getattr(given, attribute, None)
        assert listed(result) == listed(getattr(x.groupby(keys), name)())
    assert listed(tables.rolling(given, 3, 2).min()) == listed(x.rolling(3, 2).min())


@pytest.mark.parametrize("kind", ["pandas array", "masked", "Arrow", "Polars chunks"])
def test_no_rows(kind):
    empty = KINDS[kind](pd.Series([1] * 300, dtype="Int64"))[:0]
    for result in (
        tables.cumsum(empty, by=empty),
        tables.cumcount(empty),
        tables.rolling(empty, 2).std(),
    ):
        assert len(result) == 0


@pytest.mark.parametrize("dtype", ["float64", "float32", "Int64"])
def test_nulls_of_long_results(dtype):
    rng = np.random.default_rng(6)
    x, times = random_values(rng, 2 * LONG, dtype, 0.02), random_times(rng, 2 * LONG)
    if dtype == "Int64":
        x += 2**60  # too large for the kernels that work in doubles
    chunks, keys = in_pieces(pa.array(x)), random_keys(rng, 2 * LONG)
    for call in (
        lambda x: tables.cummax(x),
        lambda x: tables.rolling(x, 7).mean(),
        lambda x: tables.rolling(x, 1001, 980, center=True).max(),
        lambda x: tables.rolling(x, 7, center=True, by=keys).sum(),
        lambda x: tables.rolling(x, "9s", 3, times=times).sum(),
        lambda x: tables.ewm(x, span=3, by=keys).mean(),
    ):
        assert call(chunks).chunk(0) == pa.array(call(x))


def test_numpy_layouts():
    x = np.random.default_rng(2).normal(size=(50, 4))
    x[::7, 1] = np.nan
    keys = np.arange(50) % 3
    theirs = pd.DataFrame(x).groupby(keys).cumsum().values
    unaligned = np.frombuffer(b"." + x.tobytes(), offset=1).reshape(x.shape)
    for given in (x, np.asfortranarray(x), x.astype(">f8"), unaligned, x.tolist()):
        assert_close(tables.cumsum(given, by=keys), theirs)
    assert_close(tables.cumsum(x[::-1, 1], by=keys[::-1], reverse=True)[::-1], theirs[:, 1])
    assert tables.cumsum(np.ones(3000, np.float16))[-1] == 3000


def ledger():
    rng = np.random.default_rng(3)
    columns = {name: random_values(rng, 40, name).array for name in ("float64", "Int64", "float32")}
    keys = {"account": rng.choice(["a", "bb", None], 40), "desk": rng.integers(0, 2, 40)}
    return pd.DataFrame(keys | columns, pd.Index(rng.permutation(40), name="row"))


@needs_pandas_3
def test_pandas_frames():
    frame = ledger().rename_axis(columns="field")
    both, numbers = ["account", "desk"], frame.iloc[:, 2:]
    assert_same(tables.cummax(frame, by=both), frame.groupby(both).cummax())
    assert_same(
        tables.cummax(frame, by=["account", frame.index % 2]),
        frame.groupby(["account", frame.index % 2]).cummax(),
    )
    assert_same(tables.cummax(numbers, by=frame[both]), frame.groupby(both).cummax())
    assert_same(tables.cumcount(frame[both]), frame.groupby(both).cumcount())
    assert_same(tables.ewm(numbers, span=3).mean(), numbers.ewm(span=3).mean())
    assert_same(tables.ffill(frame, by="desk"), frame.groupby("desk").ffill())
    levelled = numbers.set_index(frame["desk"], append=True)
    assert_same(tables.cummin(levelled, by="desk"), levelled.groupby("desk").cummin())
    block = pd.DataFrame(numbers.to_numpy(float, na_value=np.nan), frame.index, ["a", "b", "a"])
    assert_same(tables.cumsum(block, by=frame["desk"]), block.groupby(frame["desk"]).cumsum())


@pytest.mark.parametrize("make", [pa.Table.from_pandas, pa.RecordBatch.from_pandas, pl.from_pandas])
@needs_pandas_3
def test_other_tables(make):
    frame = ledger().reset_index(drop=True)
    table = make(frame)
    assert tables.cummax(table, by=["account", "desk"]).equals(
        make(frame.groupby(["account", "desk"]).cummax())
    )
    assert tables.cumsum(table.select(["desk"]), by="desk").shape[1] == 0
    assert tables.bfill(table, by="desk").equals(make(frame.groupby("desk").bfill()))
    assert listed(tables.cumcount(table, by="account")) == listed(
        frame.groupby("account").cumcount()
    )


def test_dates_and_durations():
    rng = np.random.default_rng(4)
    dates = pd.Series(rng.permutation(random_times(rng, 40, "us"))).mask(rng.random(40) < 0.3)
    keys = random_keys(rng, 40)
    for x in (dates, dates.dt.tz_localize("Asia/Tokyo"), dates - dates.min()):
        for name in ("cummin", "ffill", *(["cumsum"] if x.dtype.kind == "m" else [])):
            ours = getattr(tables, name)
            # One group at a time, since groupby() lets some NaT spoil the rest of a group.
            theirs = pd.concat(getattr(part, name)() for _, part in x.groupby(keys)).reindex(
                x.index
            )
            assert_same(ours(x, by=keys), theirs, name)
            assert ours(pa.array(x), by=keys) == pa.array(theirs)
            assert ours(pl.Series(x), by=keys).equals(pl.Series(theirs), check_dtypes=True)


def test_times_of_each_library():
    days = np.array(["2024-02-27", "2024-02-28", "2024-03-01", "2024-03-02"], "M8[D]")
    for times in (days, days - days[0], pd.Series(days), pa.array(days), pl.Series(days)):
        assert tables.rolling(np.ones(4), "49h", times=times).sum().tolist() == [1, 2, 2, 2]
    table = pl.DataFrame({"day": days, "x": [1, 2, 3, 4]})
    assert tables.rolling(table, "2D", times="day").sum().to_dict(as_series=False) == {
        "x": [1, 3, 3, 7]
    }


def word(k):
    """Distinct, of every length from 0 to 39, and often alike but for the last character."""
    return "" if k == 0 else f"{k:x}".rjust(k % 40, "w")


def words(codes):
    return np.array([*map(word, range(codes.max() + 1)), None], object)[codes]


def own_dictionaries(codes):
    return pa.chunked_array(
        [part.dictionary_encode() for part in in_pieces(pa.array(words(codes))).chunks]
    )


def untidy_dictionary(codes):
    """Each word is there twice, and a missing key is an entry that is null."""
    entries = words(np.arange(-1, codes.max() + 1).repeat(2))
    return in_pieces(
        pa.DictionaryArray.from_arrays(2 * codes + 2 + np.arange(len(codes)) % 2, entries)
    )


def reals(codes):
    return np.where(
        codes < 0,
        np.nan,
        codes * np.where((codes == 0) & (np.arange(len(codes)) % 2 == 0), -0.5, 0.5),
    )


def dates(codes):
    return np.where(codes < 0, np.datetime64("NaT", "s"), codes.astype("M8[D]"))


def hidden(values, codes):
    return np.ma.MaskedArray(values, codes < 0)


# Each turns codes into keys. A code of -1 is a missing key.
KEYS = {
    "near integers": lambda c: hidden(c - 50, c),
    "far integers": lambda c: hidden(c.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15), c),
    "outliers": lambda c: hidden(np.where(c % 97 == 1, c << 40, c + np.iinfo(np.int64).min), c),
    "reals": reals,
    "dates": dates,
    "zoned dates": lambda c: pd.DatetimeIndex(dates(c), tz="UTC"),
    "periods": lambda c: pd.DatetimeIndex(dates(c)).to_period("D"),
    "Arrow dates": lambda c: pa.array(c.astype(np.int32), pa.date32(), mask=c < 0),
    "objects": words,
    "NumPy strings": lambda c: hidden(words(c).astype(str), c),
    "NumPy bytes": lambda c: hidden(c[::-1].astype("S6")[::-1], c),
    "pandas strings": lambda c: pd.array(words(c), "string[python]"),
    "pandas Arrow strings": lambda c: pd.array(words(c), "string[pyarrow]"),
    "Arrow strings": lambda c: in_pieces(pa.array(words(c))),
    "Polars strings": lambda c: pl.Series(["", *words(c)], dtype=pl.String)[1:],
    "categorical": lambda c: pd.Categorical.from_codes(c, range(c.max() + 9)),
    "Polars categorical": lambda c: pl.Series(list(words(c)), dtype=pl.Categorical),
    "own dictionaries": own_dictionaries,
    "untidy dictionary": untidy_dictionary,
    "three columns": lambda c: [pa.array(words(c % 7)), reals(c // 21), pl.Series(c % 3)],
}


@pytest.mark.parametrize("kind", KEYS)
def test_keys(kind):
    rng = np.random.default_rng(5)
    for n, groups in ((300, 90), (LONG, 20_000)):
        codes = rng.integers(-1, groups, n)
        theirs = pd.Series(codes).groupby(codes).cumcount().mask(codes < 0)
        np.testing.assert_array_equal(
            tables.cumcount(np.empty(n), by=KEYS[kind](codes), threads=3), theirs
        )


@pytest.mark.parametrize("step", [1, -(10**9)])
def test_sorted_keys(step):
    rng = np.random.default_rng(7)
    keys = rng.choice([0, 0, 1, 3], LONG).cumsum() * step
    almost = np.r_[keys[:-1], keys[9]]
    for given in (keys, almost, pd.array(keys).take(np.r_[-1, 1:LONG], allow_fill=True)):
        for reverse in (False, True):
            theirs = pd.Series(keys).groupby(given).cumcount(ascending=not reverse)
            np.testing.assert_array_equal(tables.cumcount(keys, by=given, reverse=reverse), theirs)


@pytest.mark.parametrize("dtype", ["float64", "int32"])
def test_the_columns_of_a_matrix_on_threads(dtype):
    rng = np.random.default_rng(8)
    x, keys = rng.integers(0, 9, (30_001, 13)).astype(dtype), random_keys(rng, 30_001, 50)
    assert_close(tables.cumsum(x, by=keys, threads=2), pd.DataFrame(x).groupby(keys).cumsum())
    assert_close(tables.rolling(x, 9, threads=2).max(), pd.DataFrame(x).rolling(9).max())


@pytest.mark.parametrize("shape", [(301, 8), (301, 17), (301, 18), (9001, 53), (140_001, 8)])
def test_a_wide_matrix_gives_what_its_columns_do(shape):
    rng = np.random.default_rng(9)
    x = np.ma.MaskedArray(rng.normal(size=shape), rng.random(shape) < 0.1)
    keys = random_keys(rng, len(x), 5)
    for call, given in (
        (lambda x, **more: tables.cumsum(x, by=keys, reverse=True, **more), x),
        (lambda x, **more: tables.rolling(x, 5, 1, **more).mean(), x.data),
        (tables.ffill, x[:, ::-1][:, :2]),
    ):
        alone = np.column_stack([np.ma.filled(call(part), np.nan) for part in given.T])
        for threads in (1, 2, 3):
            together = np.ma.filled(call(given, threads=threads), np.nan)
            np.testing.assert_array_equal(together, alone)


def test_rarer_keys():
    one, two = decimal.Decimal(1), decimal.Decimal(2)
    day = datetime.date(2024, 1, 1)
    for keys in (
        [1, "1", 1.0, float("nan")],
        [(1, 2), (2, 1), (1, 2), pd.NA],
        [day, two, day, pd.NaT],
        pa.array([True, False, True, None]),
        pa.array([one, two, one, None]),
        pa.array([b"a", b"a\0", b"a", None]),
        pa.array([b"ab", b"ba", b"ab", None], pa.binary(2)),
        pl.Series(["b", "a", "b", None], dtype=pl.Enum(["a", "b"])),
        pd.cut([1, 9, 2, 99], [0, 5, 10]),
    ):
        assert listed(tables.cumsum(pa.array([1, 2, 3, 4]), by=keys)) == [1, 2, 4, None], keys
    assert listed(tables.cumsum(pa.array([1, 2]), by=pl.Series([None, None]))) == [None, None]


@pytest.mark.parametrize("columns", ["x", ["x"], ["x", "y"]])
def test_renaming_a_results_axes_leaves_the_inputs(columns):
    x = pd.DataFrame(np.ones((3, 2)), columns=["x", "y"])[columns]
    for result in (tables.cumsum(x), tables.cumcount(x)):
        for axis in result.axes:
            axis.name = "renamed"
    assert all(axis.name is None for axis in x.axes)


@pytest.mark.parametrize("dtype", [int, object, "Int64", "string", "category", "M8[s]", "UTC"])
def test_a_frames_own_column_as_key_is_left_out(dtype):
    keys = pd.Series([1, 2, 1])
    keys = pd.to_datetime(keys, utc=True) if dtype == "UTC" else keys.astype(dtype)
    frame = pd.DataFrame({"k": keys, "x": [1, 2, 3]})
    assert tables.cumsum(frame, by=frame["k"]).to_dict("list") == {"x": [1, 2, 4]}
    assert list(tables.ffill(frame, by=frame["k"].copy())) == ["k", "x"]


@pytest.mark.parametrize("x", [pa.nulls(3), pl.Series([None] * 3)])
def test_a_column_of_the_null_type_keeps_it(x):
    assert pl.Series(tables.ffill(x, by=[1, 1, None])).dtype == pl.Null
    assert listed(tables.rolling(x, 2).count()) == [None, 0, 0]


def test_windows_keep_their_inputs_alive():
    windows = tables.rolling(pl.Series(np.arange(9000)), 2, by=pa.array(["key" * 9] * 9000))
    gc.collect()
    assert windows.sum()[-1] == 8998 + 8999


X, TIMES = pd.Series([1.0, 2, 3]), np.array([0, 1, 2], "M8[s]")
UNSORTED, GAPPED = TIMES[[0, 2, 1]], np.array([0, "NaT", 2], "M8[s]")
BAD_INDEX = pa.DictionaryArray.from_arrays([0, 1, 5], ["a", "b"], safe=False)
ERRORS = [
    (ValueError, "by has 2 rows, but x has 3", lambda: tables.cumsum(X, by=[1, 2])),
    (ValueError, "by has 2 rows", lambda: tables.cumcount([X, X.values[:2]])),
    (ValueError, "times has 2 rows", lambda: tables.rolling(X, "1s", times=TIMES[:2])),
    (ValueError, "index of by is not aligned", lambda: tables.cumsum(X, by=X[::-1])),
    (ValueError, "index of by is not aligned", lambda: tables.cumsum(X.values, by=[X, X[::-1]])),
    (ValueError, "index of times", lambda: tables.rolling(X, "1s", times=pd.Series(TIMES)[::-1])),
    (
        ValueError,
        "sorted.*row 2|row 2.*sorted",
        lambda: tables.rolling(X, "1s", times=UNSORTED).sum(),
    ),
    (
        ValueError,
        "sorted.*row 2|row 2.*sorted",
        lambda: tables.ewm(X, halflife="1s", times=UNSORTED).mean(),
    ),
    (ValueError, "missing", lambda: tables.rolling(X, "1s", times=GAPPED).sum()),
    (ValueError, "missing", lambda: tables.ewm(X, halflife="1s", times=GAPPED).mean()),
    (ValueError, "needs times", lambda: tables.rolling(X, "1s")),
    (TypeError, "must be a duration", lambda: tables.rolling(X, 2, times=TIMES)),
    (TypeError, "dates or durations, not float64", lambda: tables.rolling(X, "1s", times=X)),
    (ValueError, "no fixed duration", lambda: tables.rolling(X, "1M", times=TIMES)),
    (ValueError, "no fixed duration", lambda: tables.rolling(X, "-1s", times=TIMES)),
    (ValueError, "no fixed length", lambda: tables.rolling(X, "1s", times=TIMES.astype("M8[M]"))),
    (ValueError, "window must be at least 0", lambda: tables.rolling(X, -1)),
    (TypeError, "window must be an integer", lambda: tables.rolling(X, 2.5)),
    (ValueError, "more than the window", lambda: tables.rolling(X, 2, min_periods=3)),
    (ValueError, "closed must be", lambda: tables.rolling(X, 2, closed="open")),
    (ValueError, "limit must be at least 1", lambda: tables.ffill(X, limit=0)),
    (ValueError, "not com and span", lambda: tables.ewm(X, com=1, span=2)),
    (ValueError, "give one of", lambda: tables.ewm(X)),
    (ValueError, "alpha must be", lambda: tables.ewm(X, alpha=float("nan"))),
    (ValueError, "need each other", lambda: tables.ewm(X, halflife=2, times=TIMES)),
    (NotImplementedError, "no var", lambda: tables.ewm(X, halflife="1s", times=TIMES).var()),
    (ValueError, "threads must be positive", lambda: tables.cumsum(X, threads=0)),
    (KeyError, "no column of that name", lambda: tables.cumsum(ledger(), by=["desk", "acount"])),
    (TypeError, "column 'account' of x has the type", lambda: tables.cumsum(ledger())),
    (TypeError, "complex128", lambda: tables.cumsum(X.values * 1j)),
    (TypeError, "decimal", lambda: tables.cumsum(pa.array([decimal.Decimal(1)]))),
    (TypeError, "dictionary", lambda: tables.cumsum(pa.array([1]).dictionary_encode())),
    (TypeError, "category", lambda: tables.cummax(X.astype("category"))),
    (TypeError, "Int128", lambda: tables.cumsum(pl.Series([1], dtype=pl.Int128))),
    (TypeError, "dates, which have no cumsum", lambda: tables.cumsum(TIMES)),
    (TypeError, "holds times", lambda: tables.rolling(TIMES, 2).mean()),
    (TypeError, "collect it first", lambda: tables.cumsum(pl.LazyFrame({"x": [1]}))),
    (TypeError, "by is a lazy", lambda: tables.cumsum(pl.DataFrame({"x": [1]}), by=pl.col("x"))),
    (TypeError, "must be a column", lambda: tables.cumsum(X, by=3)),
    (ValueError, "one or two dimensions", lambda: tables.cumsum(np.ones((2, 2, 2)))),
    (TypeError, "List.*cannot be a key", lambda: tables.cumsum(X, by=pl.Series([[1], [2], [3]]))),
    (TypeError, "Object.*cannot be a key", lambda: tables.cumcount(pl.Series([object()]))),
    (TypeError, "unhashable", lambda: tables.cumsum(X, by=pd.Series([[1], [2], [3]]))),
    (ValueError, "outside its dictionary", lambda: tables.cumsum(X, by=BAD_INDEX)),
]


@pytest.mark.parametrize(("error", "message", "call"), ERRORS, ids=[case[1] for case in ERRORS])
def test_errors_name_the_cause(error, message, call):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("row", [0, 70_000, LONG - 1])
def test_an_error_on_any_thread_reaches_the_caller(row):
    indices = np.zeros(LONG, np.int8)
    indices[row] = 1
    keys = pa.DictionaryArray.from_arrays(indices, ["a"], safe=False)
    with pytest.raises(ValueError, match="outside its dictionary"):
        tables.cumcount(keys, threads=3)


def test_no_table_library_is_needed():
    program = """if True:
        import sys
        sys.modules.update(pandas=None, pyarrow=None, polars=None)
        import nanoarrow, upsweep
        assert upsweep.tables.cumsum([1, 2, 3], by=["a", "b", "a"]).tolist() == [1, 2, 4]
        column = nanoarrow.Array([1, None, 2], nanoarrow.int64())
        assert upsweep.tables.cumsum(column).to_pylist() == [1, None, 3]
    """
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("name", tables.__all__)
def test_docstring_examples(name):
    text = getattr(tables, name).__doc__
    test = doctest.DocTestParser().get_doctest(text, {"np": np, "tables": tables}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 0 and failed == 0
