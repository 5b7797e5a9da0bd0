"""Recursive filters, with the arguments, result types, states and errors of `scipy.signal`.

>>> from upsweep import signal
>>> signal.lfilter([1.0], [1.0, -0.5], [1, 0, 0, 1])
array([1.   , 0.5  , 0.25 , 1.125])

Design a filter with SciPy, which this module does not need.
"""

import operator
from typing import Any, Literal, SupportsIndex, overload

import numpy as np

from . import _core
from ._arrays import Array, DType, Input, as_array, taken, thread_limit
from ._casts import converted
from ._object_filters import filter_objects

__all__ = ["lfilter", "sosfilt", "sosfiltfilt"]

# The types in which SciPy filters, each with those that the kernels read as they are.
_READ_AS = {
    np.dtype(working): tuple(map(np.dtype, given))
    for working, given in {"f": "f", "d": "df", "g": "g", "F": "F", "D": "DF", "G": "G"}.items()
}


@overload
def sosfilt(
    sos: Input,
    x: Input,
    axis: SupportsIndex = ...,
    zi: None = ...,
    *,
    threads: SupportsIndex | None = ...,
) -> Array: ...
@overload
def sosfilt(
    sos: Input,
    x: Input,
    axis: SupportsIndex = ...,
    zi: Input = ...,
    *,
    threads: SupportsIndex | None = ...,
) -> tuple[Array, Array]: ...
def sosfilt(
    sos: Input,
    x: Input,
    axis: SupportsIndex = -1,
    zi: Input | None = None,
    *,
    threads: SupportsIndex | None = None,
) -> Array | tuple[Array, Array]:
    """Filters `x` along an axis through a cascade of second-order sections.

    Parameters
    ----------
    sos : array of shape (sections, 6)
        Each row is ``b0, b1, b2, 1, a1, a2``.
    zi : array, optional
        The initial states: for each section, an array shaped as `x` but of length 2 along the axis.
        If it is given, the result is the outputs and the final states.

    Examples
    --------
    >>> y, zf = upsweep.signal.sosfilt([[1.0, 0, 0, 1, -0.5, 0]], [1, 0], zi=[[0, 0]])
    >>> upsweep.signal.sosfilt([[1.0, 0, 0, 1, -0.5, 0]], [0, 1], zi=zf)[0]
    array([0.25 , 1.125])
    """
    x, sos = _signal(x), _sections(sos)
    along = _axis(axis, x, IndexError)
    if zi is None:
        return _through_sections(sos.astype(_type_of(sos, x), "C"), x, along, None, None, threads)
    zi = as_array(zi, "zi")
    dtype, shape = _type_of(sos, x, zi), (len(sos), *_with_length(x.shape, along, 2))
    if zi.shape != shape:
        raise ValueError(
            f"Invalid zi shape: {len(sos)} sections along axis {axis} of shape {x.shape} need "
            f"{shape}, not {zi.shape}"
        )
    state = zi.astype(dtype, "C")
    return _through_sections(sos.astype(dtype, "C"), x, along, state, None, threads), state


@overload
def lfilter(
    b: Input,
    a: Input,
    x: Input,
    axis: SupportsIndex = ...,
    zi: None = ...,
    *,
    threads: SupportsIndex | None = ...,
) -> Array: ...
@overload
def lfilter(
    b: Input,
    a: Input,
    x: Input,
    axis: SupportsIndex = ...,
    zi: Input = ...,
    *,
    threads: SupportsIndex | None = ...,
) -> tuple[Array, Array]: ...
def lfilter(
    b: Input,
    a: Input,
    x: Input,
    axis: SupportsIndex = -1,
    zi: Input | None = None,
    *,
    threads: SupportsIndex | None = None,
) -> Array | tuple[Array, Array]:
    """Solves ``a[0] y[i] + a[1] y[i-1] + ... = b[0] x[i] + b[1] x[i-1] + ...`` along an axis.

    `zi` has the initial states: an array shaped as `x`, but of length ``max(len(a), len(b)) - 1``
    along the axis. Any other length may be 1. If it is given, the result is the outputs and the
    final states.
    """
    b, a, x = _taps(b, "b"), _taps(a, "a"), _signal(x)
    along = _axis(axis, x, ValueError)
    if zi is None:
        dtype, state = _type_of(b, a, x), None
    else:
        zi = as_array(zi, "zi")
        dtype = _type_of(b, a, x, zi)
        state = _spread(zi, _with_length(x.shape, along, max(len(a), len(b)) - 1), along, dtype)
    b, a, limit = b.astype(dtype), a.astype(dtype), thread_limit(threads)
    if a.item(0) == 0:
        raise ValueError("a[0] is 0, and the output would be divided by it")
    if len(a) == 1:
        y = _convolved(b / a[0], converted(x, dtype), along, state)
    elif dtype.hasobject:
        y = filter_objects([(b, a)], x, along, None if state is None else state[np.newaxis])
    else:
        x, out = _readable(x, dtype, None)
        y = taken(_core.lfilter(b, a, x, along, state, out, limit))
    return y if state is None else (y, state)


def sosfiltfilt(
    sos: Input,
    x: Input,
    axis: SupportsIndex = -1,
    padtype: Literal["odd", "even", "constant"] | None = "odd",
    padlen: SupportsIndex | None = None,
    *,
    threads: SupportsIndex | None = None,
) -> Array:
    """Filters `x` forwards and then backwards, which leaves no shift of phase.

    Each end is first extended by `padlen` samples: turned about the end point, mirrored, or that
    point repeated. By default that is three times the number of taps. Each direction starts from
    the states at which its first sample, held for ever, would leave the filter.
    """
    sos, x = _sections(sos), _signal(x)
    if padtype not in ("odd", "even", "constant", None):
        raise ValueError(f"padtype must be 'even', 'odd', 'constant' or None, not {padtype!r}")
    along = _axis(axis, x, IndexError)
    if padtype is None:
        edge = 0
    elif padlen is None:
        edge = 3 * (len(sos) + 1 + int(np.count_nonzero(sos[:, 2::3], axis=0).max()))
    else:
        edge = max(operator.index(padlen), 0)
    if x.shape[along] <= edge:
        raise ValueError(
            f"The length of the input vector x must be greater than padlen, which is {edge}."
        )
    sos = sos.astype(np.float64) if sos.dtype.kind in "biu" else sos
    sos = sos.astype(_type_of(sos, x), "C")
    steady = _steady_states(sos).reshape(-1, *_with_length((1,) * x.ndim, along, 2))

    def part(of: Array, start: int | None, stop: int | None, step: int = 1) -> Array:
        return of[(*[slice(None)] * along, slice(start, stop, step))]

    def extension(end: Array, inside: Array) -> Array:
        end = end.astype(sos.dtype)  # in which twice an integer cannot wrap
        if padtype == "constant":
            return end.repeat(edge, along)
        return 2 * end - inside if padtype == "odd" else inside.astype(sos.dtype)

    def run(samples: Array, state: Array, out: Array | None = None) -> Array:
        return _through_sections(sos, samples, along, state, out, threads)

    def enter(samples: Array, before: Array) -> Array:
        first = part(before if edge else samples, 0, 1)
        state = np.multiply(steady, first, order="C", dtype=sos.dtype)
        run(before, state)
        return state

    with np.errstate(invalid="ignore", over="ignore"):
        state = enter(x, extension(part(x, 0, 1), part(x, edge, 0, -1)))
        y = run(x, state)
        after = run(extension(part(x, -1, None), part(x, -2, -2 - edge, -1)), state)
        backwards = part(y, None, None, -1)
        run(backwards, enter(backwards, part(after, None, None, -1)), backwards)
    return y


def _signal(x: Input) -> Array:
    x = as_array(x, "x")
    if x.ndim == 0:
        raise ValueError("x must be at least 1-D")
    return x


def _sections(sos: Input) -> Array:
    sos = as_array(sos, "sos")
    if sos.ndim > 2:
        raise ValueError(f"sos array must be 2D, but has shape {sos.shape}")
    rows = sos if sos.ndim == 2 else sos.reshape(1, -1)
    if rows.shape[1] != 6 or len(rows) == 0:
        raise ValueError(f"sos array must be shape (n_sections, 6), not {sos.shape}")
    if rows[:, 3].tolist() != [1] * len(rows):
        raise ValueError("sos[:, 3] should be all ones")
    return rows


def _taps(taps: Input, name: str) -> Array:
    taps = as_array(taps, name)
    if taps.ndim > 1 or taps.size == 0:
        raise ValueError(f"{name} is not a non-empty 1d array: it has shape {taps.shape}")
    return taps if taps.ndim else taps.reshape(1)


def _axis(axis: SupportsIndex, x: Array, error: type[Exception]) -> int:
    along = operator.index(axis)
    if not -x.ndim <= along < x.ndim:
        raise error(f"axis {along} is out of range for {x.ndim} dimensions")
    return along % x.ndim


def _type_of(*arrays: Array) -> DType:
    dtype = arrays[0].dtype
    for x in arrays:
        dtype = np.promote_types(dtype, x.dtype)
    if dtype not in _READ_AS and dtype.kind != "O":
        raise NotImplementedError(f"input type '{dtype}' not supported")
    return dtype


def _with_length(shape: tuple[int, ...], along: int, length: int) -> tuple[int, ...]:
    return (*shape[:along], length, *shape[along + 1 :])


def _spread(zi: Array, shape: tuple[int, ...], along: int, dtype: DType) -> Array:
    """A copy of lfilter's states, with a channel's for each channel."""
    if zi.shape == shape:
        return zi.astype(dtype, "C")
    if zi.ndim != len(shape) or any(
        found != needed and (found != 1 or k == along)
        for k, (found, needed) in enumerate(zip(zi.shape, shape, strict=True))
    ):
        raise ValueError(f"Unexpected shape for zi: expected {shape}, found {zi.shape}.")
    return np.broadcast_to(zi, shape).astype(dtype, "C")


def _readable(x: Array, dtype: DType, out: Array | None) -> tuple[Array, Array | None]:
    """The input and output for a kernel. A converted copy is filtered where it lies."""
    if x.dtype in _READ_AS[dtype] and _core.addressable(x):
        return x, out
    x = x.copy("K") if x.dtype == dtype else converted(x, dtype)
    return x, x


def _through_sections(
    sos: Array,
    x: Array,
    along: int,
    state: Array | None,
    out: Array | None,
    threads: SupportsIndex | None,
) -> Array:
    """`sos` and `state` are contiguous, and of the result's type. `out` is nothing, or `x`."""
    limit = thread_limit(threads)
    if sos.dtype.hasobject:
        return filter_objects([(row[:3], row[3:]) for row in sos], x, along, state, out)
    x, out = _readable(x, sos.dtype, out)
    return taken(_core.sosfilt(sos, x, along, state, out, limit))


def _steady_states(sos: Array) -> Array:
    """The states at which an input of 1 holds each section."""
    states: list[Any] = []
    x = 1
    for k, (b0, b1, b2, _, a1, a2) in enumerate(sos.tolist()):
        # 1 + a1 + a2 cancels, but is exact in this order where it is small.
        if (below := (1 + a1) + a2) == 0:
            raise np.linalg.LinAlgError(f"section {k} has a pole at 1, and so no steady state")
        y = x * ((b0 + b1) + b2) / below
        states.append((y - b0 * x, b2 * x - a2 * y))
        x = y
    return np.array(states, sos.dtype)


def _convolved(b: Array, x: Array, along: int, state: Array | None) -> Array:
    """A filter without feedback, which forgets a NaN. Replaces `state`."""
    length = x.shape[along]
    full = np.zeros_like(x, shape=_with_length(x.shape, along, length + len(b) - 1))
    lines, results = x.swapaxes(along, -1), full.swapaxes(along, -1)
    if x.ndim == 1 and length:
        full = results = np.convolve(b, x)
    elif length:
        for index in np.ndindex(lines.shape[:-1]):
            results[index] = np.convolve(b, lines[index])
    if state is not None:
        held = state.swapaxes(along, -1)
        results[..., : len(b) - 1] += held
        held[...] = results[..., length:]
    return results[..., :length].swapaxes(along, -1)
