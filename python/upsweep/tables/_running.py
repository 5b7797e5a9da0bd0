"""Running totals, counts and fills."""

from typing import Any, SupportsIndex

import numpy as np

from .. import _core
from .._arrays import Array
from ._call import Call, as_keys, key_columns, whole_number
from ._layout import Chunk, Column, Job, Keys, UnsupportedTypeError, whole_mask

_INT64, _UINT64 = np.dtype(np.int64), np.dtype(np.uint64)


def _cumulate(op: str, x: Any, by: Any, reverse: bool, threads: SupportsIndex | None) -> Any:
    call = Call(x, by, threads)

    def work(part: Any, title: str, keys: Keys | None) -> Any:
        def kernel(job: Job) -> None:
            _core.table_cumulate(job, op, bool(reverse), time is not None)

        column = call.library.read(part, title)
        dtype, time = column.dtype, column.time
        if op in ("max", "min") or dtype.kind == "f":
            return column.build(*call.run(kernel, column, keys, dtype))
        if time is not None and (op == "prod" or time.kind == "M"):
            what = "dates" if time.kind == "M" else "durations"
            raise TypeError(f"{title} holds {what}, which have no cum{op}")
        # In pandas, narrow integers keep their type by group or in Arrow, where the totals fit it.
        if dtype.kind != "b" and dtype.itemsize < 8 and (keys is not None or column.is_arrow):
            try:
                return column.build(*call.run(kernel, column, keys, dtype))
            except OverflowError:
                pass
        return column.build(
            *call.run(kernel, column, keys, _UINT64 if dtype.kind == "u" else _INT64)
        )

    return call.each(work)


def cumsum(x: Any, by: Any = None, *, reverse: bool = False, threads: int | None = None) -> Any:
    """The running sum in each group, as ``x.groupby(by).cumsum()``.

    A missing value adds nothing, and stays missing. Integers are exact, and wrap at 64 bits.

    >>> tables.cumsum(np.array([1, 10, 2, 20]), by=["a", "b", "a", "b"])
    array([ 1, 10,  3, 30])
    """
    return _cumulate("sum", x, by, reverse, threads)


def cumprod(x: Any, by: Any = None, *, reverse: bool = False, threads: int | None = None) -> Any:
    """The running product in each group, as ``x.groupby(by).cumprod()``.

    >>> tables.cumprod(np.array([2, np.nan, 3]))
    array([ 2., nan,  6.])
    """
    return _cumulate("prod", x, by, reverse, threads)


def cummax(x: Any, by: Any = None, *, reverse: bool = False, threads: int | None = None) -> Any:
    """The running maximum in each group, as ``x.groupby(by).cummax()``.

    >>> tables.cummax(np.array([3, 1, 2, 0]), by=[7, 8, 7, 8])
    array([3, 1, 3, 1])
    """
    return _cumulate("max", x, by, reverse, threads)


def cummin(x: Any, by: Any = None, *, reverse: bool = False, threads: int | None = None) -> Any:
    """The running minimum in each group, as ``x.groupby(by).cummin()``.

    >>> tables.cummin(np.array([1, 3, 2]), reverse=True)
    array([1, 2, 2])
    """
    return _cumulate("min", x, by, reverse, threads)


def cumcount(x: Any, by: Any = None, *, reverse: bool = False, threads: int | None = None) -> Any:
    """How many rows of its group come before each row, as ``x.groupby(by).cumcount()``.

    Without ``by``, ``x`` is itself the keys. The result is always one column.

    >>> tables.cumcount(["a", "b", "a", "a"])
    array([0, 0, 1, 2])
    """
    if by is None:
        by = [as_keys(column) for column in key_columns(x)]
        x = by[0]
    call = Call(x, by, threads)
    counts = call.run(lambda job: _core.table_cumcount(job, bool(reverse)), None, call.keys, _INT64)
    return call.library.alone(call.x, call.library.build(*counts))


def _fill(x: Any, by: Any, limit: int | None, reverse: bool, threads: SupportsIndex | None) -> Any:
    reach = None if limit is None else whole_number(limit, "limit", 1)
    call = Call(x, by, threads)

    def kernel(job: Job) -> None:
        _core.table_fill(job, reverse, reach)

    def work(part: Any, title: str, keys: Keys | None) -> Any:
        def sources(missing: Array) -> tuple[Array, Array]:
            chunk = Chunk(np.arange(call.size), call.size, mask=np.ascontiguousarray(missing))
            rows = Column([[chunk]], (call.size,), _INT64, True, call.library.build)
            filled, validity = call.run(kernel, rows, keys, _INT64)
            return filled, whole_mask(filled, validity)

        try:
            column = call.library.read(part, title)
        except UnsupportedTypeError:  # strings, say: the rows' numbers are filled in their place
            if (result := call.library.moved(part, sources)) is None:
                raise
            return result
        return column.build(*call.run(kernel, column, keys, column.dtype))

    return call.each(work)


def ffill(
    x: Any,
    by: Any = None,
    *,
    limit: int | None = None,
    reverse: bool = False,
    threads: int | None = None,
) -> Any:
    """Fills each missing value with the last in its group, as ``x.groupby(by).ffill(limit)``.

    At most ``limit`` missing values in a row are filled.

    >>> tables.ffill(np.array([np.nan, 1, np.nan, np.nan]), limit=1)
    array([nan,  1.,  1., nan])
    """
    return _fill(x, by, limit, bool(reverse), threads)


def bfill(
    x: Any,
    by: Any = None,
    *,
    limit: int | None = None,
    reverse: bool = False,
    threads: int | None = None,
) -> Any:
    """Fills each missing value with the next in its group, as ``x.groupby(by).bfill(limit)``.

    >>> tables.bfill(np.array([np.nan, 1, np.nan]))
    array([ 1.,  1., nan])
    """
    return _fill(x, by, limit, not reverse, threads)
