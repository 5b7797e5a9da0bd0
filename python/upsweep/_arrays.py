"""Turns what users pass into arrays that the library can read and write."""

import contextlib
import operator
import os
from collections.abc import Sequence
from itertools import chain
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._casts import PIECE, converted, copy_into, exact_integers, exactly, pieces
from ._columns import common_type, from_column, from_table, is_a, is_column, is_table


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Input: TypeAlias = ArrayLike | SupportsDLPack

LONG_SIZE = _core.long_size

_HOST_MEMORY = (1, 3, 11)  # DLPack's devices: CPU, and memory pinned by CUDA or ROCm
_SCALARS = frozenset(np.ScalarType) - {np.timedelta64, np.datetime64}  # those have units
_SLICEABLE = (list, tuple, range)
_MOST_DIMENSIONS = 64
_STREAMS = 32  # about as many as a processor's prefetcher follows


def as_array(x: Any, name: str = "the input") -> Array:
    """`x` as a plain ndarray, sharing its memory where it has any. No value changes."""
    if type(x) is np.ndarray:
        return x
    if type(x) in _SCALARS:
        return np.asarray(x)
    if is_sequence(x):
        return _from_sequence(x, name)
    if not isinstance(getattr(x, "dtype", None), np.dtype):
        if is_table(x):
            return from_table(x, name)
        if is_column(x):
            return from_column(x, name)
        if hasattr(x, "__arrow_c_stream__") or hasattr(x, "__arrow_c_array__"):
            raise TypeError(f"upsweep cannot see the nulls of a {type(x).__name__}: use pyarrow")
    if not hasattr(x, "__array__") and hasattr(x, "__dlpack__"):
        return _from_dlpack(x)
    array = np.asanyarray(x)  # a netCDF variable, say, shows its mask only now
    refuse_mask(array, name)
    return np.asarray(array)


def is_sequence(x: object) -> bool:
    """Whether NumPy would read `x` an item at a time, and find a type for them."""
    if type(x) is list or type(x) is tuple:
        return True
    if not isinstance(x, Sequence) or isinstance(x, str) or hasattr(x, "__array__"):
        return False
    try:
        memoryview(x).release()  # type: ignore[arg-type]
    except TypeError:
        return True
    return False


def refuse_mask(x: object, name: str) -> None:
    if _is_masked(x):
        raise TypeError(f"upsweep cannot honour the mask of {name}: use filled() or compressed()")


def _is_masked(x: object) -> bool:
    return is_a(x, "numpy.ma", "MaskedArray")


def _from_sequence(x: Any, name: str) -> Array:
    items = x if isinstance(x, _SLICEABLE) else list(x)
    if len(items) > PIECE:
        return _joined([_from_sequence(items[part], name) for part in pieces(len(items))], name)
    leaves: Any = items
    types = set(map(type, items))
    if types == {float}:
        return np.fromiter(items, np.float64, len(items))
    if types == {int}:
        with contextlib.suppress(OverflowError):
            return np.fromiter(items, np.int64, len(items))
    for _ in range(_MOST_DIMENSIONS):
        if not types or not types <= {list, tuple}:
            break
        leaves = list(chain.from_iterable(leaves))
        types = set(map(type, leaves))
    else:
        raise ValueError(f"{name} is nested more than {_MOST_DIMENSIONS} deep")
    if not types <= _SCALARS:
        return _joined([as_array(item, name)[np.newaxis] for item in items], name)
    array = np.asarray(items)
    if array.dtype.kind in "fc" and any(issubclass(t, int | np.integer) for t in types):
        flat = array.real.ravel()
        for i in np.flatnonzero(np.abs(flat) >= exact_integers(array.dtype)):
            if isinstance(leaves[i], int | np.integer) and int(leaves[i]) != int(flat[i]):
                raise ValueError(f"{name} holds {leaves[i]}, which {array.dtype} would round")
    return array


def _joined(parts: list[Array], name: str) -> Array:
    types = [part.dtype for part in parts]
    if all(dtype.kind in "biufcmM" for dtype in types) and len(set(types)) > 1:
        common = common_type(types, name)
        parts = [exactly(part, common, name) for part in parts]
    return np.concatenate(parts)


def _from_dlpack(x: Any) -> Array:
    if hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] not in _HOST_MEMORY:
        raise TypeError("upsweep takes tensors in CPU memory only")
    try:
        return np.from_dlpack(x)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"upsweep cannot read this tensor: {error}") from error


def check_numeric(dtype: DType, *, times: bool = False) -> None:
    """Refuses objects, strings, records and other libraries' types."""
    numeric = issubclass(dtype.type, (np.number, np.bool_)) and dtype.kind != "m"
    if not numeric and not (times and dtype.kind in "mM"):
        raise TypeError(f"upsweep takes arrays of numbers, not of dtype {dtype}")


def as_vector(x: Any, name: str) -> Array:
    vector = as_array(x, name)
    if vector.ndim == 0 and vector.dtype == object:
        raise TypeError(f"{name} must be an array, not {type(x).__name__}")
    if vector.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {vector.shape}")
    return vector


def packed(x: Array, dtype: DType | type | None = None) -> Array:
    """`x` itself if it is contiguous, aligned and of that type, by default its own made native."""
    if dtype is not None and x.dtype == dtype and x.flags.carray:
        return x
    x = converted(x, x.dtype.newbyteorder("=") if dtype is None else dtype, c_order=True)
    if x.flags.aligned:
        return x
    aligned = np.empty(x.shape, x.dtype)
    copy_into(aligned, x)
    return aligned


def axis_index(axis: SupportsIndex, ndim: int) -> int:
    if type(axis) is not int or not -ndim <= axis < ndim:
        np.empty((0,) * ndim).cumsum(axis)  # raises what NumPy does, whose home varies by version
    return operator.index(axis) % ndim


def thread_limit(threads: SupportsIndex | None) -> int | None:
    if threads is None:
        return None
    count = operator.index(threads)
    if count < 1:
        raise ValueError(f"threads must be positive, not {count}")
    return min(count, 2**31 - 1)


def check_out(out: Array, shape: tuple[int, ...]) -> DType:
    """Returns the type of `out`, unless it cannot take a result of that shape."""
    if type(out) is not np.ndarray and (not isinstance(out, np.ndarray) or _is_masked(out)):
        raise TypeError(f"out must be a NumPy array with no mask, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    return out.dtype


def writable_directly(out: Array, working: DType, x: Array, slow: bool) -> bool:
    """Whether a kernel should write each element of `out` after it reads the same one of `x`."""
    return (
        out.dtype == working
        and _core.addressable(out)
        and _core.same_or_apart(x, out)
        and (out.size < LONG_SIZE or not _worth_staging(x, out, slow))
    )


def _worth_staging(x: Array, out: Array, slow: bool) -> bool:
    """Whether to compute in a temporary array, which Ctrl-C can drop, and then copy that to `out`.

    A call that writes `out` must finish. Unless `slow`, it takes little longer than the copy.
    """
    if not slow and not _transposes(x, out):
        return False
    try:
        np.empty_like(out, subok=False)
    except MemoryError:
        return False
    return 4 * out.nbytes <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _transposes(x: Array, out: Array) -> bool:
    """Whether the two lie along different long axes, so that each element misses the cache."""

    def along(y: Array) -> int:
        return min(range(y.ndim), key=lambda k: (y.shape[k] == 1, abs(y.strides[k])))

    read, written = along(x), along(out) if out.ndim == x.ndim else x.ndim - 1
    return read != written and all(x.strides) and min(x.shape[read], x.shape[written]) > _STREAMS


def with_pages(fresh: Array, limit: int | None) -> Array:
    """Gets a new array its memory now, which is quicker than as threads first write it."""
    _core.fault_in(fresh, limit)
    return fresh


def taken(result: Array | None) -> Array:
    """What the compiled module gave for arguments that have been checked and converted."""
    if result is None:
        raise TypeError("upsweep: no kernel takes arrays of this type and layout")
    return result


def deliver(computed: Array, result: DType, out: Array | None) -> Array:
    """Rounds `computed` to the result's type, and stores it in `out` if it is not there yet."""
    if result.kind in "biu":
        computed = converted(computed, result)
    elif computed.dtype != result:
        with np.errstate(over="ignore"):
            computed = converted(computed, result)
    if out is None:
        return computed
    if computed is not out:
        np.copyto(out, computed, casting="unsafe")  # in one step, since it may be the input
    return out
