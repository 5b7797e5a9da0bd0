"""Linear recurrences, polynomials and sparse products."""

from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._arrays import (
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
    thread_limit,
    with_pages,
    writable_directly,
)
from ._casts import exactly
from ._operators import working_type

_LONG_PRODUCT = 1 << 23  # entries: Ctrl-C may stop a longer one, so it must not write `out`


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
    limit = thread_limit(threads)
    names = ("a", "b", "initial")
    operands = list(map(_weak_or_array, (a, b, initial), names))
    shape = np.broadcast_shapes(np.shape(operands[0]), np.shape(operands[1])) or (1,)
    along = axis_index(axis, len(shape))
    result, working = _types(operands, out, shape, widen=True)
    factors, terms, starts = map(_operand, operands, [working] * 3, names)
    factors, terms = np.broadcast_to(factors, shape), np.broadcast_to(terms, shape)
    slices = shape[:along] + shape[along + 1 :]
    try:
        starts = np.expand_dims(np.broadcast_to(starts.copy(), slices), along)
    except ValueError:
        raise ValueError(
            f"initial has shape {starts.shape}, but the slices have {slices}"
        ) from None

    if out is not None and all(
        writable_directly(out, working, x, working.kind == "c") for x in (factors, terms)
    ):
        computed = out
    elif out is not None:
        computed = with_pages(np.empty_like(out, working, subok=False), limit)
    else:
        fresh = np.empty_like(terms, working, "K" if all(terms.strides) else "C")
        computed = with_pages(fresh, limit)
    y = np.asarray(computed)
    if reverse:
        factors, terms, y = (np.flip(x, along) for x in (factors, terms, y))
    _core.linear_recurrence(factors, terms, starts, y, along, limit, computed is not out)
    return deliver(computed, result, out)


def polyval(coefficients: Input, x: Input, *, threads: SupportsIndex | None = None) -> Any:
    """The polynomial at `x`, a number or an array, as `numpy.polyval`: highest power first.

    Uses every core for many points, or for many coefficients. Integers wrap at 64 bits.

    >>> float(upsweep.polyval([3, 0, 1], 0.5))
    1.75
    >>> upsweep.polyval([3, 0, 1], [0, 1, 2])
    array([ 1,  4, 13])
    """
    limit = thread_limit(threads)
    if isinstance(x, np.poly1d):
        raise TypeError("x is a polynomial: numpy.polyval composes those, upsweep takes numbers")
    terms, points = as_vector(coefficients, "coefficients"), as_array(x, "x")
    result, working = _types([terms, points], None, (), widen=True)
    y = np.empty(points.shape, working)
    terms, points = _packed_as(terms, working, "coefficients"), _packed_as(points, working, "x")
    _core.polyval(terms, points.ravel(), y.ravel(), limit)
    return deliver(y, result, None)[()]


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
    limit = thread_limit(threads)
    if getattr(matrix, "format", None) != "csr":
        raise TypeError(f"spmv takes a SciPy CSR matrix, not {type(matrix).__name__}: use tocsr()")
    vector = as_vector(x, "x")
    if matrix.shape[1:] != vector.shape:
        raise ValueError(f"a matrix of shape {matrix.shape} cannot take x of shape {vector.shape}")
    rows = matrix.shape[0]
    index = np.result_type(matrix.indptr.dtype, matrix.indices.dtype, np.int32)
    starts = packed(matrix.indptr, index)
    columns = packed(matrix.indices[: starts[-1]], index)
    entries = as_array(matrix.data, "the matrix")[: starts[-1]]
    result, working = _types([entries, vector], out, (rows,), widen=False)
    entries, vector = _packed_as(entries, working, "the matrix"), _packed_as(vector, working, "x")

    direct = (
        out is not None
        and len(entries) < _LONG_PRODUCT
        and out.flags.c_contiguous
        and writable_directly(out, working, vector, False)
        and not any(np.may_share_memory(x, out) for x in (starts, columns, entries, vector))
    )
    y = out if out is not None and direct else np.empty(rows, working)
    _core.spmv(starts, columns, entries, vector, y, limit, not direct)
    return deliver(y, result, out)


def _weak_or_array(value: Any, name: str) -> Any:
    return value if type(value) in (bool, int, float, complex) else as_array(value, name)


def _operand(value: Any, working: DType, name: str) -> Array:
    """An array in the working type, but a Python number in one that does not round it."""
    if not isinstance(value, np.ndarray) and working.kind in "fc":
        working = np.promote_types(working, np.float64)
    x = exactly(value, working, name)
    return x if _core.addressable(x) else x.copy()


def _packed_as(x: Array, working: DType, name: str) -> Array:
    return packed(exactly(x, working, name))


def _type_of(operand: Any) -> Any:
    """A Python number stands in as a zero, since NumPy 1 would choose a type by its value."""
    if isinstance(operand, np.ndarray):
        return operand.dtype
    return np.dtype(np.int8) if type(operand) is int and operand < 0 else type(operand)()


def _types(
    operands: list[Any], out: Array | None, shape: tuple[int, ...], *, widen: bool
) -> tuple[DType, DType]:
    """The type of the result, which has 64-bit integers with `widen`, and the one to compute in."""
    types = [_type_of(x) for x in operands]
    for dtype in types:
        if isinstance(dtype, np.dtype):
            check_numeric(dtype)
    result = np.result_type(*types)
    if out is not None:
        stored = check_out(out, shape)
        check_numeric(stored)
        if not np.can_cast(result, stored, "same_kind"):
            raise TypeError(f"out has type {stored}, which cannot hold a result of type {result}")
        result = np.promote_types(result, stored)
    result = result.newbyteorder("=")
    if result.char in "gG":
        raise TypeError(f"upsweep takes {result} only in cumsum and its relatives")
    if result.kind in "biu":
        working: DType = np.dtype(np.uint64 if result.kind == "u" else np.int64)
        return working if widen else result, working
    return result, working_type(result)
