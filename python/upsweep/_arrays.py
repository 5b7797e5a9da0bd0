"""Turns what users pass into arrays that the library can read and write."""

import operator
import sys
from collections import deque
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Input: TypeAlias = ArrayLike | SupportsDLPack

_HOST_MEMORY = (1, 3, 11)  # DLPack's devices: CPU, and memory pinned by CUDA or ROCm
_NUMBERS = frozenset(np.ScalarType)
_FRESH_BYTES = 32 << 20  # below this, glibc mostly reuses pages that it already has


def as_array(x: Any) -> Array:
    """`x` as a plain ndarray, sharing its memory where it has any."""
    if type(x) is np.ndarray:
        return x
    if hasattr(x, "isna") and _has_missing(x):
        raise TypeError("upsweep cannot honour missing values: call fillna() or dropna()")
    if hasattr(x, "__dlpack__") and not hasattr(x, "__array__"):
        return _from_dlpack(x)
    if not _holds_mask(x):
        array = np.asanyarray(x)  # a netCDF variable, say, shows its mask only now
        if not _is_masked(array):
            return np.asarray(array)
    raise TypeError("upsweep cannot honour a mask: pass x.filled(value) or x.compressed()")


def _has_missing(x: Any) -> bool:
    """Whether a pandas object lacks a value in a column whose type is not NumPy's."""
    if x.ndim != 2 or not hasattr(x, "dtypes"):
        return hasattr(x.dtype, "na_value") and bool(x.isna().any())
    nullable = [hasattr(dtype, "na_value") for dtype in x.dtypes]
    return any(nullable) and bool(x.loc[:, nullable].isna().any(axis=None))


def _holds_mask(x: object) -> bool:
    """Whether `x` is masked, or nests something that is: NumPy would drop the mask."""
    if not isinstance(x, list | tuple | deque):
        return _is_masked(x)
    if "numpy.ma" not in sys.modules or _NUMBERS.issuperset(map(type, x)):
        return False
    return any(map(_holds_mask, x))


def _is_masked(x: object) -> bool:
    masked = sys.modules.get("numpy.ma")  # slow to import, and no mask exists without it
    return masked is not None and isinstance(x, getattr(masked, "MaskedArray", ()))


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
    vector = as_array(x)
    if vector.ndim == 0 and vector.dtype == object:
        raise TypeError(f"{name} must be an array, not {type(x).__name__}")
    if vector.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {vector.shape}")
    return vector


def packed(x: Array, dtype: DType | type | None = None) -> Array:
    """`x` itself if it is contiguous, aligned and of that type, by default its own made native."""
    x = x.astype(x.dtype.newbyteorder("=") if dtype is None else dtype, order="C", copy=False)
    return x if x.flags.aligned else x.copy()


def axis_index(axis: SupportsIndex, ndim: int) -> int:
    if type(axis) is not int or not -ndim <= axis < ndim:
        np.empty((0,) * ndim).cumsum(axis)  # raises what NumPy does, whose home varies by version
    return operator.index(axis) % ndim


def thread_limit(threads: SupportsIndex | None) -> int:
    """What the compiled module takes: 0 stands for the default."""
    if threads is None:
        return 0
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


def writable_directly(out: Array, working: DType, x: Array) -> bool:
    """Whether a kernel can write each element of `out` after it reads the same one of `x`."""
    return out.dtype == working and _core.addressable(out) and _core.same_or_apart(x, out)


def with_pages(fresh: Array, limit: int) -> Array:
    """Gets a new array its memory on every thread, which is quicker than as it is first written."""
    if fresh.nbytes >= _FRESH_BYTES:
        _core.fault_in(fresh, limit)
    return fresh


def deliver(computed: Array, result: DType, out: Array | None) -> Array:
    """Rounds `computed` to the result's type, and stores it in `out` if it is not there yet."""
    if computed.dtype != result:
        with np.errstate(over="ignore"):
            computed = computed.astype(result)
    if out is None:
        return computed
    if computed is not out:
        np.copyto(out, computed, casting="unsafe")
    return out
