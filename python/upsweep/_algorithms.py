"""Linear recurrences, polynomials and sparse products."""

from functools import lru_cache
from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._arrays import (
    LONG_SIZE,
    Array,
    DType,
    Input,
    as_array,
    as_vector,
    axis_index,
    check_numeric,
    check_out,
    deliver,
    packed,
    taken,
    thread_limit,
    with_pages,
    writable_directly,
)
from ._casts import PIECE, exactly, holds_all
from ._operators import working_type

# A Python number adds no precision to the type of a result, so it must not become an array.
_AS_THEY_ARE = frozenset({np.ndarray, bool, int, float, complex})


def linear_recurrence(
    a: Input,
    b: Input,
    initial: Input = 0.0,
    *,
    axis: SupportsIndex = -1,
    reverse: bool = False,
    out: Array | None = None,
    threads: SupportsIndex | None = None,
) -> Array:
    """Solves ``y[i] = a[i] * y[i - 1] + b[i]`` along an axis.

    The result has the common type of `a`, `b` and `initial`, to which a Python number adds no
    precision. So integers give float64, unless `initial` is an integer too. No value is rounded on
    the way in: float32 arrays are computed in float64 where a Python number needs it, and an
    integer that float64 would round is refused.

    Parameters
    ----------
    a, b : numbers or arrays, which are broadcast together
    initial : a number, or an array with one for each slice along the axis
        The value before the first: ``y[-1]``.
    reverse : bool
        Solve ``y[i] = a[i] * y[i + 1] + b[i]``, from the last element to the first.
    out : ndarray, optional
        Is given the result, and returned. It may overlap any input.

    Examples
    --------
    >>> upsweep.linear_recurrence(0.5, [1, 0, 0, 1])
    array([1.   , 0.5  , 0.25 , 1.125])
    >>> rewards, running = [1.0, 1.0, 1.0, 1.0], np.array([1, 0, 1, 0])
    >>> upsweep.linear_recurrence(0.9 * running, rewards, reverse=True)
    array([1.9, 1. , 1.9, 1. ])
    >>> upsweep.linear_recurrence(10, [4, 0, 9, 6], initial=0)
    array([   4,   40,  409, 4096])
    """
    if type(a) not in _AS_THEY_ARE:
        a = as_array(a, "a")
    if type(b) not in _AS_THEY_ARE:
        b = as_array(b, "b")
    if type(initial) not in _AS_THEY_ARE:
        initial = as_array(initial, "initial")
    if out is None or (
        type(b) is type(out) is np.ndarray and b.shape == out.shape and b.size < LONG_SIZE
    ):
        y = _core.linear_recurrence(a, b, initial, axis, reverse, out, threads, False)
        if y is not None:
            return y
    return _checked_recurrence([a, b, initial], axis, reverse, out, thread_limit(threads))


def _checked_recurrence(
    operands: list[Any], axis: SupportsIndex, reverse: bool, out: Array | None, limit: int | None
) -> Array:
    """Refuses or converts what the compiled module does not take as it is."""
    shape = _broadcast_shape(*(getattr(x, "shape", ()) for x in operands[:2])) or (1,)
    along = axis_index(axis, len(shape))
    result, working = _types(operands, out, shape, widen=True)
    a, b, initial = map(_operand, operands, [working] * 3, ("a", "b", "initial"))
    if isinstance(initial, np.ndarray):
        initial, slices = initial.copy(), shape[:along] + shape[along + 1 :]
        try:
            initial = np.broadcast_to(initial, slices) if initial.ndim else initial
        except ValueError:
            raise ValueError(
                f"initial has shape {initial.shape}, but the slices have {slices}"
            ) from None

    if out is not None and all(
        writable_directly(out, working, np.broadcast_to(x, shape), working.kind == "c")
        for x in (a, b)
    ):
        computed = out
    elif out is not None:
        computed = with_pages(np.empty_like(out, working, subok=False), limit)
    elif getattr(b, "shape", ()) == shape and all(b.strides):
        computed = with_pages(np.empty_like(b), limit)
    else:
        computed = with_pages(np.empty(shape, working), limit)
    y = np.asarray(computed)
    taken(_core.linear_recurrence(a, b, initial, along, reverse, y, limit, computed is not out))
    return deliver(computed, result, out)


def polyval(coefficients: Input, x: Input, *, threads: SupportsIndex | None = None) -> Any:
    """The polynomial at `x`, a number or an array, as `numpy.polyval`: highest power first.

    Uses every core for many points, or for many coefficients. Integers wrap at 64 bits.

    >>> float(upsweep.polyval([3, 0, 1], 0.5))
    1.75
    >>> upsweep.polyval([3, 0, 1], [0, 1, 2])
    array([ 1,  4, 13])
    """
    y = _core.polyval(coefficients, x, threads)
    if y is None:
        limit = thread_limit(threads)
        if isinstance(x, np.poly1d):
            raise TypeError(
                "x is a polynomial: numpy.polyval composes those, upsweep takes numbers"
            )
        terms, points = as_vector(coefficients, "coefficients"), as_array(x, "x")
        result, working = _types([terms, points], None, (), widen=True)
        terms, points = _packed_as(terms, working, "coefficients"), _packed_as(points, working, "x")
        y = deliver(taken(_core.polyval(terms, points, limit)), result, None)
    return y if y.ndim else y[()]


def spmv(
    matrix: Any, x: Input, *, out: Array | None = None, threads: SupportsIndex | None = None
) -> Array:
    """``matrix @ x``, for a SciPy CSR matrix or array and a vector.

    Threads share the entries evenly, however they fall in rows. The matrix is not copied if it
    has the result's type. `out` is given the result, and may overlap `x`.

    >>> from scipy.sparse import csr_array
    >>> upsweep.spmv(csr_array([[1.0, 0.0], [0.0, 0.0], [2.0, 3.0]]), [10.0, 1.0])
    array([10.,  0., 23.])
    """
    if getattr(matrix, "format", None) != "csr":
        raise TypeError(f"spmv takes a SciPy CSR matrix, not {type(matrix).__name__}: use tocsr()")
    vector = as_vector(x, "x")
    shape = matrix.shape
    if shape[1:] != vector.shape:
        raise ValueError(f"a matrix of shape {shape} cannot take x of shape {vector.shape}")
    rows, data = shape[0], matrix.data
    starts, columns = matrix.indptr, matrix.indices
    if out is None or len(data) < LONG_SIZE:  # Ctrl-C may stop a longer one
        y = _core.spmv(starts, columns, data, rows, vector, out, threads, False)
        if y is not None:
            return y
    if out is None and type(data) is np.ndarray and len(data) + len(vector) <= PIECE:
        working, result = _plain_casts(data.dtype, vector.dtype)
        if working is not None:
            entries, copy = data.astype(working, copy=False), vector.astype(working)
            y = _core.spmv(starts, columns, entries, rows, copy, None, threads, False)
            if y is not None:
                return y.astype(result, copy=False)
    return _checked_product(matrix, vector, out, thread_limit(threads))


@lru_cache(maxsize=1024)
def _plain_casts(entries: DType, x: DType) -> tuple[DType | None, DType]:
    """The type to compute a short product in, if no cast needs a check, and that of its result."""
    result, working = _common_types(None, False, entries, x)
    if result.kind == "b":
        return np.dtype(np.uint32), result  # it counts the terms that are true
    plain = working == result and holds_all(working, entries) and holds_all(working, x)
    return working if plain else None, result


def _checked_product(matrix: Any, vector: Array, out: Array | None, limit: int | None) -> Array:
    """Refuses or converts what the compiled module does not take as it is."""
    rows = matrix.shape[0]
    index = np.promote_types(np.promote_types(matrix.indptr.dtype, matrix.indices.dtype), np.int32)
    starts = packed(matrix.indptr, index)
    used = slice(starts.item(-1))
    columns = packed(matrix.indices[used], index)
    entries = as_array(matrix.data, "the matrix")[used]
    result, working = _types([entries, vector], out, (rows,), widen=False)
    entries, vector = _packed_as(entries, working, "the matrix"), _packed_as(vector, working, "x")

    direct = (
        out is not None
        and len(entries) < LONG_SIZE
        and out.flags.c_contiguous
        and writable_directly(out, working, vector, False)
        and not any(np.may_share_memory(x, out) for x in (starts, columns, entries, vector))
    )
    y = out if out is not None and direct else np.empty(rows, working)
    taken(_core.spmv(starts, columns, entries, rows, vector, np.asarray(y), limit, not direct))
    return deliver(y, result, out)


_broadcast_shape = lru_cache(maxsize=64)(np.broadcast_shapes)


def _operand(value: Any, working: DType, name: str) -> Any:
    """An array in the working type, but a Python number if that type might round it."""
    if not isinstance(value, np.ndarray) and working.kind in "fc":
        return exactly(value, np.promote_types(working, np.float64), name).item()
    x = exactly(value, working, name)
    return x if _core.addressable(x) else x.copy()


def _packed_as(x: Array, working: DType, name: str) -> Array:
    return packed(exactly(x, working, name))


def _type_of(operand: Any) -> DType | type:
    if isinstance(operand, np.ndarray):
        dtype: DType = operand.dtype
        return dtype
    return np.dtype(np.int8) if type(operand) is int and operand < 0 else type(operand)


def _types(
    operands: list[Any], out: Array | None, shape: tuple[int, ...], *, widen: bool
) -> tuple[DType, DType]:
    """The type of the result, which has 64-bit integers with `widen`, and the one to compute in."""
    stored = None if out is None else check_out(out, shape)
    return _common_types(stored, widen, *map(_type_of, operands))


@lru_cache(maxsize=1024, typed=True)  # since a dtype is equal to a Python type
def _common_types(stored: DType | None, widen: bool, *types: DType | type) -> tuple[DType, DType]:
    for dtype in (*types, stored):
        if isinstance(dtype, np.dtype):
            check_numeric(dtype)
    # A Python number stands in as a zero, since NumPy 1 would choose a type by its value.
    result = np.result_type(*(each() if isinstance(each, type) else each for each in types))
    if stored is not None:
        if not np.can_cast(result, stored, "same_kind"):
            raise TypeError(f"out has type {stored}, which cannot hold a result of type {result}")
        result = np.promote_types(result, stored)
    result = result.newbyteorder("=")
    if result.char in "gG":
        raise TypeError(f"upsweep takes {result} only in cumsum and its relatives")
    if result.kind == "b" or (widen and result.kind in "iu"):
        working: DType = np.dtype(np.uint64 if result.kind == "u" else np.int64)
        return working if widen else result, working
    return result, working_type(result)
