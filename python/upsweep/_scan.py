"""The one scan along an axis, from which cumsum and its relatives are made."""

import inspect
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import SupportsIndex, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import (
    LONG_SIZE,
    Array,
    Input,
    as_array,
    axis_index,
    check_out,
    deliver,
    packed,
    taken,
    thread_limit,
    with_pages,
    writable_directly,
)
from ._casts import blocks, copy_into
from ._columns import refuse_flattening, refuse_rounded_sums
from ._operators import UFUNCS, plan_scan, scan_times

_SHORT = 4096  # elements: copying these costs less than the Python that would avoid it

_Scan = TypeVar("_Scan", bound=Callable[..., Array])


def _scan(
    x: Input,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    *,
    reverse: bool = False,
    include_initial: bool = False,
    threads: SupportsIndex | None = None,
    _op: str = "",
) -> Array:
    """The arguments are those of `numpy.cumsum`, and three more.

    Parameters
    ----------
    x : array_like, or a CPU tensor
    axis : int, optional
        The axis to scan along. By default the array is flattened, in C order; a table of
        several columns needs an axis.
    dtype : dtype, optional
        The type to accumulate in. By default that of `x`, but 64 bits for a sum or a product of
        bool or integers. Where the result is an index, its type.
    out : ndarray, optional
        Is given the result, and returned. It may overlap `x`.
    reverse : bool
        Scan from the last element to the first.
    include_initial : bool
        Add one element along the axis, at the end where the scan starts: the result for no
        elements, such as 0 for a sum and the type's lowest value for a maximum.
    threads : int, optional
        The most threads to use. It never changes the result.

    Examples
    --------
    >>> upsweep.cumsum([[1, 2], [3, 4]], axis=0)
    array([[1, 2],
           [4, 6]])
    >>> upsweep.cumsum([3, 0, 2], include_initial=True)
    array([0, 3, 3, 5])
    >>> upsweep.cummax([1, np.nan, 3, 2], reverse=True)
    array([nan, nan,  3.,  2.])
    """
    y = _core.scan(_op, x, axis, dtype, out, reverse, include_initial, threads)
    if y is not None:
        return y
    if type(x) is not np.ndarray:
        given, x = x, as_array(x, "x")
        if axis is None and x.ndim == 2:
            refuse_flattening(given, "pass axis=0 to scan each column, or axis=1 for each row")
        elif UFUNCS.get(_op) is np.add and dtype is None and x.ndim == 2 and axis in (0, -2):
            refuse_rounded_sums(given, x, "x")
        y = _core.scan(_op, x, axis, dtype, out, reverse, include_initial, threads)
        if y is not None:
            return y
    return _checked_scan(_op, x, axis, dtype, out, reverse, include_initial, threads)


def _checked_scan(
    op: str,
    x: Array,
    axis: SupportsIndex | None,
    dtype: DTypeLike | None,
    out: Array | None,
    reverse: bool,
    include_initial: bool,
    threads: SupportsIndex | None,
) -> Array:
    """Refuses or converts what the compiled module does not take as it is."""
    limit = thread_limit(threads)
    if x.ndim == 0 or (axis is None and x.ndim > 1 and x.flags.c_contiguous):
        x = x.reshape(-1)
    shape = (x.size,) if axis is None else x.shape
    along = 0 if axis is None else axis_index(axis, x.ndim)
    if include_initial:
        shape = (*shape[:along], shape[along] + 1, *shape[along + 1 :])
    plan = plan_scan(
        op,
        x.dtype,
        None if dtype is None else np.dtype(dtype),
        None if out is None else check_out(out, shape),
    )
    working, result = plan.working, plan.result
    if result.kind in "mM":
        if out is not None and x.dtype == result:
            if x.size >= LONG_SIZE and writable_directly(out, result, x, plan.slow):
                how = (bool(reverse), bool(include_initial), limit, False, None)
                if _core.scan_into(op, x, along, out, *how) is not None:
                    return out
            # Counts that are too large to be sure of beforehand may still have small sums.
            y = _core.scan(op, x, axis, None, None, reverse, include_initial, limit)
            if y is not None:
                return deliver(y, result, out)
        spread = partial(_scan, axis=axis, reverse=reverse, threads=threads, _op="max")
        scan = partial(spread, include_initial=include_initial)
        return deliver(scan_times(scan, spread, op, x, plan), result, out)
    for step in plan.first:
        x = step(x)
    if x.size <= _SHORT and out is None:
        copy = x.astype(plan.reads, "C" if axis is None else "K")
        y = _core.scan(op, copy, axis, working, None, reverse, include_initial, limit)
        if y is not None:
            return deliver(y, result, None)

    counts_back = reverse and plan.kernel.gives_index
    if out is not None and not counts_back and writable_directly(out, working, x, plan.slow):
        computed = out
    elif out is not None:
        computed = with_pages(np.empty_like(out, working, subok=False), limit)
    elif axis is None or x.flags.c_contiguous:
        computed = with_pages(np.empty(shape, working), limit)
    else:
        computed = with_pages(np.empty_like(x, working, shape=shape), limit)

    y, scratch = np.asarray(computed), computed is not out
    rest = (along, y, bool(reverse), bool(include_initial), limit, scratch)
    part = slice(None) if not include_initial else slice(-1) if reverse else slice(1, None)
    scanned = y[(*[slice(None)] * along, part)]
    if x.ndim != y.ndim or _core.scan_into(op, x, *rest, None) is None:
        first_write = None
        if plan.reads != working:
            x = packed(x, plan.reads).reshape(scanned.shape)
        else:  # converting into the result's own memory needs no other
            place = scanned.reshape(x.shape)
            if scratch:
                copy_into(place, x)
            else:
                first_write = partial(place.__setitem__, ..., x)
            x = scanned
        taken(_core.scan_into(op, x, *rest, first_write))
    if counts_back:  # the scan counted from the far end
        for (indices,) in blocks(scanned):
            np.subtract(scanned.shape[along] - 1, indices, out=indices, where=indices >= 0)
    return deliver(computed, result, out)


def _copier(scan: _Scan) -> Callable[..., _Scan]:
    """A type checker can name the type of `scan` only in here."""
    *public, _ = inspect.signature(scan).parameters.values()
    # Spelled out, the types would fill a screen of help().
    shown = inspect.Signature([each.replace(annotation=each.empty) for each in public])

    def copy(op: str, summary: str, ufunc: np.ufunc | None = None) -> _Scan:
        """`scan` with another default for `_op`. A wrapper would slow a short call by a third."""
        function = FunctionType(scan.__code__, globals(), None, scan.__defaults__)
        function.__kwdefaults__ = {**(scan.__kwdefaults__ or {}), "_op": op}
        function.__doc__ = f"{summary}\n\n{inspect.getdoc(scan)}"
        vars(function).update(op=op, __signature__=shown)
        for alias, kernels in _core.operators.items():
            if ufunc and kernels is _core.operators[op]:
                UFUNCS[alias] = ufunc
        return cast(_Scan, function)

    return copy


running = _copier(_scan)
