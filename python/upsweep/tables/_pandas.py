"""pandas' series, frames, indexes and arrays."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import pandas
from pandas.core.internals.managers import SingleBlockManager

from .._arrays import Array, DType
from . import _numpy
from ._layout import Chunk, Column, Keys, UnsupportedTypeError, whole_mask

_MASKED = {
    "i": pandas.arrays.IntegerArray,
    "u": pandas.arrays.IntegerArray,
    "f": pandas.arrays.FloatingArray,
    "b": pandas.arrays.BooleanArray,
}
_MASKED_ARRAYS = tuple(_MASKED.values())
_INDEXED = (pandas.Series, pandas.DataFrame)
_LABELLED = (pandas.Series, pandas.Index)


def labels(x: Any) -> Any:
    return x.columns if isinstance(x, pandas.DataFrame) else None


def without(table: Any, labels: list[Any]) -> Any:
    return table.drop(columns=labels)


def _bare(x: Any) -> Any:
    """The ndarray or extension array that holds a column."""
    if not isinstance(x, _LABELLED):
        return x
    values = x._values
    return np.asarray(values) if isinstance(values.dtype, np.dtype) else values


def is_own(table: Any, column: Any) -> bool:
    """Whether `column` is `table[column.name]` itself, rather than a copy or a function of it."""
    if not isinstance(column, pandas.Series) or column.name not in table.columns:
        return False
    own, given = (getattr(a, "asi8", a) for a in map(_bare, (table[column.name], column)))
    if isinstance(own, np.ndarray) and isinstance(given, np.ndarray):
        return own.__array_interface__ == given.__array_interface__
    return own is given


def _is_matrix(frame: Any) -> bool:
    """Whether its numbers are one NumPy array, which pandas has no public way to tell."""
    if not frame._mgr.is_single_block or frame.shape[1] < 2:
        return False
    dtype = frame._mgr.blocks[0].dtype
    return isinstance(dtype, np.dtype) and dtype.kind == "f"


def split(x: Any, name: str) -> list[tuple[str, Any]]:
    if not isinstance(x, pandas.DataFrame):
        return [(name, _bare(x))]
    if _is_matrix(x):
        return [(name, x.values)]
    return [(f"column {label!r} of {name}", _bare(part)) for label, part in x.items()]


def join(x: Any, parts: list[Any]) -> Any:
    if not isinstance(x, pandas.DataFrame):
        return _labelled(x, parts[0], getattr(x, "name", None))
    index, names = x.index.view(), x.columns.view()  # renaming the result's must not rename x's
    if parts and parts[0].ndim == 2:
        return pandas.DataFrame(parts[0], index, names, copy=False)
    # As series, objects are not taken for strings.
    columns = [_labelled(x, part, None) if part.dtype == object else part for part in parts]
    frame = pandas.DataFrame(dict(enumerate(columns)), index, copy=False)
    frame.columns = names
    return frame


def alone(x: Any, part: Any) -> Any:
    return _labelled(x, part, None)


def _labelled(x: Any, part: Any, name: Any) -> Any:
    if isinstance(x, _INDEXED):
        # As pandas builds its own results. The constructor takes longer than a thousand rows do.
        manager = SingleBlockManager.from_array(part, x.index.view())
        series = pandas.Series._from_mgr(manager, manager.axes)
        object.__setattr__(series, "_name", name)
        return series
    if isinstance(x, pandas.Index):
        return pandas.Index(part, object if part.dtype == object else None, copy=False, name=name)
    return pandas.array(part, part.dtype, copy=False)


def _arrow_part(part: Any) -> Any:
    """The chunks behind an array, if it is one that PyArrow holds."""
    return part.__arrow_array__() if isinstance(part, pandas.arrays.ArrowExtensionArray) else None


def read(part: Any, title: str) -> Column:
    if isinstance(part, np.ndarray):
        return _numpy.column_of(part, None, title, _build_plain)
    if isinstance(part, _MASKED_ARRAYS):
        return _numpy.column_of(part._data, part._mask, title, _build_masked)
    dtype = part.dtype
    if (chunks := _arrow_part(part)) is not None:
        column: Column = import_module("._pyarrow", __package__).read(chunks, title)
        return column._replace(build=lambda *result: type(part)(column.build(*result)))
    if isinstance(dtype, pandas.DatetimeTZDtype):
        times = _numpy.column_of(part.asi8.view(dtype.base), None, title, _build_plain)
        return times._replace(
            build=lambda *result: pandas.array(times.build(*result), copy=False).view(dtype)
        )
    if isinstance(getattr(dtype, "numpy_dtype", dtype), np.dtype):
        return read(np.asarray(part), title)
    raise UnsupportedTypeError(title, dtype)


def keys(part: Any, title: str) -> Keys:
    if isinstance(part, np.ndarray):
        return _numpy.keys(part, title)
    if isinstance(part, pandas.Categorical):
        return "categories", [Chunk(part.codes, len(part))]
    if isinstance(part, pandas.arrays.PeriodArray):
        return "numbers", [Chunk(part.asi8, len(part), has_nat=True)]
    if (chunks := _arrow_part(part)) is not None:
        found: Keys = import_module("._pyarrow", __package__).keys(chunks, title)
        return found
    if isinstance(part, _MASKED_ARRAYS) or part.dtype.kind in "mM":
        return "numbers", read(part, title).lanes[0]
    return _numpy.keys(np.asarray(part), title)


def build(values: Array, validity: Array | None) -> Any:
    plain = _numpy.build(values, validity)
    return plain if type(plain) is np.ndarray else _MASKED[plain.dtype.kind](plain.data, plain.mask)


def _build_plain(dtype: DType, values: Array, validity: Array | None) -> Any:
    if dtype.kind in "mM":
        return _numpy.with_nat(values, validity).view(dtype)
    return build(values, validity)


def _build_masked(dtype: DType, values: Array, validity: Array | None) -> Any:
    return _MASKED[values.dtype.kind](values, whole_mask(values, validity))


def moved(part: Any, sources: Callable[[Array], tuple[Array, Array]]) -> Any:
    rows, missing = sources(np.asarray(pandas.isna(part)))
    rows[missing] = -1
    return pandas.api.extensions.take(part, rows, allow_fill=True)
