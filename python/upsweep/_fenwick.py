"""Prefix sums of data that changes."""

from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import Array, DType, Input, as_array, as_vector, packed, thread_limit
from ._casts import blocks, converted, exactly
from ._columns import refuse_flattening

_INT64_END = 2**63


class Fenwick:
    """An array whose prefix sums stay up to date, at O(log n) a change or a query.

    Each method takes numbers, or arrays, which are broadcast together and done as one batch. A
    batch is checked before anything changes. Indices count from 0 and are never negative. Threads
    may share a tree, and it can be pickled and copied.

    Parameters
    ----------
    values : one-dimensional array_like
    dtype : int64 or float64, optional
        By default int64, which wraps, for integers and bool; otherwise float64, whose sums never
        drift, however many changes are made.
    threads : int, optional
        The most threads to use, to build the tree and for batches of `prefix` and `upper_bound`.

    Examples
    --------
    >>> tree = upsweep.Fenwick([3, 0, 2, 5])
    >>> tree.add(1, 4)
    >>> tree.prefix(2), tree.range(1, 3), tree.total()
    (7, 6, 14)
    >>> tree.add([0, 0, 3], 1)
    >>> tree.prefix([0, 1, 4])
    array([ 0,  5, 17])
    >>> tree.upper_bound([0, 5, 16.5, 17])
    array([0, 1, 3, 4])
    """

    __slots__ = ("_dtype", "_limit", "_number", "_tree")

    def __init__(
        self,
        values: Input = (),
        dtype: DTypeLike | None = None,
        *,
        threads: SupportsIndex | None = None,
    ) -> None:
        first = as_vector(values, "values")
        if dtype is None:
            dtype = np.int64 if first.dtype.kind in "biu" else np.float64
        self._dtype: DType = np.dtype(dtype)
        if self._dtype not in (np.int64, np.float64):
            raise TypeError(f"a Fenwick tree holds int64 or float64, not {self._dtype}")
        self._limit = thread_limit(threads)
        self._number: type[Any] = int if self._dtype == np.int64 else float
        tree = _core.IntegerTree if self._number is int else _core.FloatTree
        self._tree = tree(packed(self._values(first)), self._limit)

    @property
    def dtype(self) -> DType:
        """The type of the values and their sums."""
        return self._dtype

    def size(self) -> int:
        """The number of values, as does `len`."""
        return self._tree.size()

    def __len__(self) -> int:
        return self._tree.size()

    def add(self, i: Input, delta: Input) -> None:
        """Adds `delta` to value `i`. An index that repeats gets each of its deltas."""
        if _is_index(i) and self._is_value(delta):
            self._tree.add(i, delta)
        else:
            self._tree.add_many(*_batch(_indices(i), self._values(delta))[1])

    def set(self, i: Input, value: Input) -> None:
        """Replaces value `i`. An index that repeats gets the last of its values."""
        if _is_index(i) and self._is_value(value):
            self._tree.set(i, value)
        else:
            self._tree.set_many(*_batch(_indices(i), self._values(value))[1])

    def append(self, value: Input) -> None:
        """Adds a value, or several, at the end."""
        values = self._values(value)
        if values.ndim == 2:
            refuse_flattening(value, "append one of them")
        self._tree.append_many(packed(values).ravel())

    def get(self, i: Input) -> Any:
        """Value `i`."""
        if _is_index(i):
            return self._tree.get(i)
        return _answers(self._tree.get_many, self._dtype, [_indices(i)])

    def values(self) -> Array:
        """A copy of the values."""
        out = np.empty(len(self), self._dtype)
        self._tree.copy_values(out)
        return out

    def prefix(self, k: Input) -> Any:
        """The sum of the first `k` values."""
        if _is_index(k):
            return self._tree.prefix(k)
        return _answers(self._tree.prefix_many, self._dtype, [_indices(k)], self._limit)

    def range(self, first: Input, last: Input) -> Any:
        """The sum of the values from `first` up to, and not including, `last`."""
        if _is_index(first) and _is_index(last):
            return self._tree.range(first, last)
        return _answers(self._tree.range_many, self._dtype, [_indices(first), _indices(last)])

    def total(self) -> Any:
        """The sum of all the values."""
        return self._tree.total()

    def upper_bound(self, mass: Input) -> Any:
        """The least `i` with ``prefix(i + 1) > mass``, or the size. No value may be negative.

        With `mass` uniform below `total()`, it draws `i` in proportion to value `i`. Raises
        ValueError if the total is negative, infinite or NaN, or integers are negative or overflow.
        """
        if self._is_value(mass):
            return self._tree.upper_bound(mass)
        if type(mass) is int and self._number is int:  # past every sum, on one side or the other
            return self._tree.upper_bound(-1 if mass < 0 else _INT64_END - 1)
        masses = _floors(mass) if self._number is int else self._values(mass, "mass")
        return _answers(self._tree.upper_bound_many, np.dtype(np.intp), [masses], self._limit)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.values(), self._limit), getattr(self, "__dict__", None)

    def __repr__(self) -> str:
        return f"<upsweep.Fenwick of {len(self)} {self._dtype} values>"

    def _is_value(self, x: Any) -> bool:
        """Whether the compiled tree takes `x` as it is."""
        return type(x) is self._number and -_INT64_END <= x < _INT64_END

    def _values(self, x: Input, name: str = "the tree's input") -> Array:
        """`x` in the tree's type. Nothing is truncated or rounded."""
        if type(x) is int:
            return exactly(x, self._dtype, name)
        values = as_array(x, name)
        if values.size == 0:
            return np.empty(values.shape, self._dtype)
        kinds = "biu" if self._number is int else "biuf"
        if values.dtype.kind not in kinds or values.dtype.itemsize > 8:
            raise TypeError(f"a tree of {self._dtype} cannot take values of {values.dtype}")
        return exactly(values, self._dtype, name)


def _rebuild(cls: type[Fenwick], values: Array, limit: int | None) -> Fenwick:
    tree = cls.__new__(cls)
    Fenwick.__init__(tree, values, threads=limit or None)  # 0 in older pickles
    return tree


def _is_index(i: object) -> bool:
    return type(i) is int and 0 <= i < _INT64_END


def _indices(i: Input) -> Array:
    if type(i) is int and not _is_index(i):
        raise IndexError(f"index {i} is out of range")
    indices = as_array(i, "the index")
    if indices.size > 0:
        if indices.dtype.kind not in "iu":
            raise TypeError(f"indices must be integers, not {indices.dtype}")
        if indices.dtype.kind == "i" and indices.min() < 0:
            raise IndexError(f"index {indices.min()} is negative")
    return converted(indices, np.intp)


def _floors(mass: Input) -> Array:
    """For each mass, an int64 that the same integers exceed."""
    masses = as_array(mass, "mass")
    if masses.dtype.kind not in "biuf":
        raise TypeError(f"masses must be real numbers, not {masses.dtype}")
    if masses.dtype.kind in "bi":
        return converted(masses, np.int64)
    result = np.empty(masses.shape, np.int64)
    for into, block in blocks(result, masses):
        if masses.dtype.kind == "u":
            into[...] = np.minimum(block.astype(np.uint64), np.uint64(_INT64_END - 1))
            continue
        wide = block.astype(np.promote_types(block.dtype, np.float64), copy=False)
        floors = np.maximum(np.floor(wide), -float(_INT64_END))
        fits = floors < float(_INT64_END)  # NaN does not, and nothing exceeds it
        into[...] = np.where(fits, np.where(fits, floors, 0).astype(np.int64), _INT64_END - 1)
    return result


def _batch(*arrays: Array) -> tuple[tuple[int, ...], list[Array]]:
    """The arrays' common shape, and each as a packed vector of that size."""
    shape = np.broadcast(*arrays).shape
    whole = (x if x.shape == shape else np.broadcast_to(x, shape) for x in arrays)
    return shape, [packed(x).ravel() for x in whole]


def _answers(query: Any, dtype: DType, arguments: list[Array], *options: int | None) -> Any:
    shape, vectors = _batch(*arguments)
    out = np.empty(shape, dtype)
    query(*vectors, out.ravel(), *options)
    return out if shape else out.item()
