"""What every call shares: finding its columns, checking that they agree, and running a kernel."""

import sys
from collections.abc import Callable
from functools import cache, reduce
from importlib import import_module
from typing import Any, SupportsIndex, cast

import numpy as np

from .. import _core
from .._arrays import Array, DType, as_array, is_sequence, thread_limit
from .._columns import is_a
from . import _numpy
from ._layout import Column, Job, Keys, Library

Kernel = Callable[[Job], None]

_REAL = np.dtype(np.float64)
_CLASSES = {
    "pandas": ("Series", "DataFrame", "Index"),
    "pandas.api.extensions": ("ExtensionArray",),
    "polars": ("Series", "DataFrame"),
    "pyarrow": ("Array", "ChunkedArray", "Table", "RecordBatch"),
}
_LIBRARIES: dict[type, Library] = {np.ndarray: _numpy}


@cache
def _module(name: str) -> Library:
    return cast(Library, import_module(f"._{name}", __package__))


def identified(x: Any, name: str) -> tuple[Library, Any]:
    """The library that reads `x`, and `x` as that takes it."""
    if (library := _LIBRARIES.get(type(x))) is None:
        for module, classes in _CLASSES.items():
            if is_a(x, module, *classes):
                library = _LIBRARIES[type(x)] = _module(module.partition(".")[0])
    if library is not None and library is not _numpy:
        return library, x
    if not isinstance(x, np.ndarray):
        if is_a(x, "polars", "LazyFrame", "Expr"):
            raise TypeError(f"{name} is a lazy {type(x).__name__}: collect it first")
        if hasattr(x, "__arrow_c_stream__") or hasattr(x, "__arrow_c_array__"):
            return _module("other"), import_module("nanoarrow").Array(x)
        given, x = x, as_array(x, name)
        if x.ndim == 0:
            raise TypeError(f"{name} must be a column or a table, not {type(given).__name__}")
    if not 1 <= x.ndim <= 2:
        raise ValueError(f"{name} must have one or two dimensions, but has shape {x.shape}")
    return _numpy, x


def _is_column(x: Any) -> bool:
    """Whether an item of a list is a column of keys, rather than one key."""
    if type(x) in _LIBRARIES:
        return True
    if isinstance(x, str | bytes | tuple | np.generic) or is_a(x, "pyarrow", "Scalar"):
        return False
    return hasattr(x, "__len__") or hasattr(x, "__arrow_c_stream__")


def as_keys(x: Any) -> Any:
    """NumPy would turn a list of a string and a NaN into two strings."""
    return np.fromiter(x, object, len(x)) if type(x) not in _LIBRARIES and is_sequence(x) else x


def key_columns(by: Any) -> list[Any]:
    several = isinstance(by, (list, tuple)) and len(by) > 0 and _is_column(by[0])
    return list(by) if several else [by]


class Call:
    """The arguments of one call, checked."""

    def __init__(self, x: Any, by: Any, threads: SupportsIndex | None, times: Any = None) -> None:
        self.library, self.x = identified(x, "x")
        self.size = len(self.x)
        self.index = self._first_index = index_of(self.x)
        self.threads = thread_limit(threads)
        self._labels = self.library.labels(self.x)
        self._named: list[Any] = []
        self.keys = None if by is None else self._keys(by)
        self.times = None if times is None else self._times(times)
        if self._named:
            self.x = self.library.without(self.x, self._named)

    def _is_label(self, item: Any) -> bool:
        try:
            return self._labels is not None and item in self._labels
        except TypeError:  # it has no hash
            return False

    def _is_own(self, item: Any) -> bool:
        """pandas takes a frame's own column as it takes the column's name."""
        is_frame = self.index is not None and self._labels is not None
        return is_frame and cast(Any, self.library).is_own(self.x, item)

    def _beside(self, item: Any, name: str) -> tuple[Library, Any]:
        """A column or table that is given beside `x`, or named in it."""
        if not _is_column(item) or isinstance(item, tuple):
            if self._is_label(item):
                self._named.append(item)
                item = self.x[item]
            elif self.index is not None and item is not None and item in self.index.names:
                item = self.index.get_level_values(item)
            elif isinstance(item, str):
                raise KeyError(f"{name} is {item!r}, but x has no column of that name")
        elif name == "by" and self._is_own(item):
            self._named.append(item.name)
        library, given = identified(as_keys(item) if name == "by" else item, name)
        if len(given) != self.size:
            raise ValueError(f"{name} has {len(given)} rows, but x has {self.size}")
        index = index_of(given)
        if self._first_index is None:
            self._first_index = index
        elif index is not None and not index.equals(self._first_index):
            other = "x" if self.index is not None else "an earlier argument"
            raise ValueError(f"the index of {name} is not aligned with that of {other}: reindex it")
        return library, given

    def _keys(self, by: Any) -> Keys:
        items = key_columns(by)
        if isinstance(by, list) and by and not _is_column(by[0]) and self._are_names(by):
            items = by
        found = []
        for item in items:
            library, given = self._beside(item, "by")
            for title, part in library.split(given, "by"):
                lanes = part.T if getattr(part, "ndim", 1) == 2 else [part]
                found += [library.keys(lane, title) for lane in lanes]
        if not found:
            raise ValueError("by has no columns")
        return reduce(lambda left, right: ("pair", left, right), found)

    def _are_names(self, by: list[Any]) -> bool:
        """Whether a list names columns, rather than holding each row's key."""
        levels = () if self.index is None else [n for n in self.index.names if n is not None]
        if len(by) != self.size:
            has_names = self._labels is not None or bool(levels)
            return self._is_label(by[0]) or (has_names and isinstance(by[0], str))
        return all(
            _is_column(n) or self._is_label(n) or (type(n) is str and n in levels) for n in by
        )

    def _times(self, times: Any) -> Column:
        library, given = self._beside(times, "times")
        parts = library.split(given, "times")
        if len(parts) != 1 or getattr(parts[0][1], "ndim", 1) != 1:
            raise ValueError("times must be one column")
        try:
            column = library.read(parts[0][1], "times")
        except TypeError:
            column = None
        if column is None or column.time is None:
            described = getattr(given, "dtype", None) or getattr(given, "type", "another type")
            raise TypeError(f"times must hold dates or durations, not {described}")
        return column

    def each(self, work: Callable[[Any, str, Keys | None], Any]) -> Any:
        """Joins the results of `work(part, title, keys)` on each part of `x`."""
        parts = self.library.split(self.x, "x")
        results = []
        # The codes take less room than the last result will, so keeping them until then is free.
        codes = self._codes() if len(parts) > 2 else self.keys
        for title, part in parts[:-1]:
            results.append(work(part, title, codes))
        del codes
        for title, part in parts[-1:]:
            results.append(work(part, title, self.keys))
        return self.library.join(self.x, results)

    def _codes(self, room: Array | None = None) -> Keys | None:
        """The keys in the form that is quickest to read again, maybe in the memory of `room`."""
        if self.keys is None:
            return None
        codes = (
            np.empty(self.size, np.uint32) if room is None else room.view(np.uint32)[: self.size]
        )
        return "codes", codes, _core.table_codes((None, self.keys, None, codes, None, self.threads))

    def run(
        self, kernel: Kernel, column: Column | None, keys: Keys | None, dtype: DType
    ) -> tuple[Array, Array | None]:
        """The values of a new result, and its validity unless that says nothing. Without a
        `column`, the kernel reads the keys alone."""
        values = np.empty((self.size,) if column is None else column.shape, dtype)
        validity = None
        if column is None or (column.is_arrow if dtype.kind == "f" else keys or column.has_gaps):
            validity = np.empty((*values.shape[:-1], (self.size + 7) // 8), np.uint8)
            validity.fill(255)
        if values.size == 0:
            return values, None
        times = None if self.times is None else self.times.lanes[0]
        if column is None or keys is None or len(column.lanes) <= 2 or dtype.itemsize < 4:
            kernel((column and column.lanes, keys, times, values, validity, self.threads))
        else:  # the last result holds the codes until its own turn
            for some, own in ((slice(-1), self._codes(values[-1])), (slice(-1, None), keys)):
                bits = None if validity is None else validity[some]
                kernel((column.lanes[some], own, times, values[some], bits, self.threads))
        if validity is not None and dtype.kind != "f" and validity.min() == 255:
            validity = None
        return values, validity

    def statistic(self, kernel: Kernel, name: str) -> Any:
        """A result of doubles for each column."""

        def work(part: Any, title: str, keys: Keys | None) -> Any:
            column = self.library.read(part, title)
            if column.time is not None and name != "count":
                raise TypeError(f"{title} holds times, but {name}() takes numbers")
            return self.library.build(*self.run(kernel, column, keys, _REAL))

        return self.each(work)


def index_of(x: Any) -> Any:
    """pandas' index of a series or a frame, or else None."""
    pandas = sys.modules.get("pandas")
    return x.index if pandas and isinstance(x, (pandas.Series, pandas.DataFrame)) else None


def whole_number(value: Any, name: str, least: int) -> int:
    """Capped where no table has as many rows."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return min(int(value), 2**62)
