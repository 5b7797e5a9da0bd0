"""Linear recurrences and polynomials."""

from functools import lru_cache
from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._arithmetic import packed_as, types_of
from ._arrays import (
    LONG_SIZE,
    Array,
    DType,
    Input,
    as_array,
    as_vector,
    axis_index,
    deliver,
    taken,
    thread_limit,
    with_pages,
    writable_directly,
)
from ._casts import exactly

# A Python number adds no precision to the type of a result, so it must not become an array.
_AS_THEY_ARE = frozenset({np.ndarray, bool, int, float, complex})

_broadcast_shape = lru_cache(maxsize=64)(np.broadcast_shapes)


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
    result, working = types_of(operands, out, shape, widen=True)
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


def _operand(value: Any, working: DType, name: str) -> Any:
    """An array in the working type, but a Python number if that type might round it."""
    if not isinstance(value, np.ndarray) and working.kind in "fc":
        return exactly(value, np.promote_types(working, np.float64), name).item()
    x = exactly(value, working, name)
    return x if _core.addressable(x) else x.copy()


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
        result, working = types_of([terms, points], None, (), widen=True)
        terms, points = packed_as(terms, working, "coefficients"), packed_as(points, working, "x")
        y = deliver(taken(_core.polyval(terms, points, limit)), result, None)
    return y if y.ndim else y[()]
