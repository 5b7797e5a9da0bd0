"""Scans that start afresh in each segment."""

from functools import partial
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import (
    LONG_SIZE,
    Array,
    Input,
    as_vector,
    check_out,
    deliver,
    is_sequence,
    packed,
    refuse_mask,
    taken,
    thread_limit,
    writable_directly,
)
from ._casts import pieces
from ._columns import from_column, is_column
from ._operators import plan_scan, scan_times


def segmented_scan(
    x: Input,
    offsets: Input | None = None,
    *,
    flags: Input | None = None,
    keys: Input | None = None,
    op: str = "sum",
    exclusive: bool = False,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    threads: SupportsIndex | None = None,
) -> Array:
    """Scans each segment of a one-dimensional array, with the bits that it would get alone.

    Give one of `offsets`, `flags` and `keys`. `dtype`, `out` and `threads` are as for `cumsum`.

    Parameters
    ----------
    offsets : integers
        Segment k is ``x[offsets[k]:offsets[k + 1]]``. They rise from 0 to ``len(x)``.
    flags : one for each element
        A segment starts wherever the flag is true.
    keys : one for each element, of any type
        A segment is a run of equal keys. Equal keys that lie apart are separate segments.
    op : str
        An operator of the library, such as "sum", "prod", "max", "min", "logsumexp" or "xor".
    exclusive : bool
        Leave each element out of its own result, so that a segment starts with the identity.

    Examples
    --------
    >>> upsweep.segmented_scan([1, 2, 3, 4, 5], offsets=[0, 2, 5])
    array([ 1,  3,  3,  7, 12])
    >>> upsweep.segmented_scan([2, 1, 1, 4, 3], keys=["a", "a", "b", "b", "b"], op="max")
    array([2, 2, 1, 4, 4])
    >>> upsweep.segmented_scan([1, 1, 1, 1], flags=[1, 0, 0, 1], exclusive=True)
    array([0, 1, 2, 0])
    """
    if out is None or (type(x) is np.ndarray and x.size < LONG_SIZE):
        y = _core.segmented_scan(op, x, offsets, flags, keys, exclusive, dtype, out, threads, False)
        if y is not None:
            return y
    if op not in _core.operators:
        raise ValueError(f"op must be one of {', '.join(map(repr, _core.operators))}, not {op!r}")
    values = as_vector(x, "x")
    limit = thread_limit(threads)
    form, marks = _describe(offsets, flags, keys, len(values))
    plan = plan_scan(
        op,
        values.dtype,
        None if dtype is None else np.dtype(dtype),
        None if out is None else check_out(out, values.shape),
    )
    if plan.reads.char in "gG":
        raise TypeError(f"segmented_scan does not take {plan.reads}")
    if plan.result.kind in "mM":

        def scan(x: Array, _op: str, exclusive: bool = exclusive) -> Array:
            described: dict[str, Any] = {form: marks}
            return segmented_scan(x, **described, op=_op, exclusive=exclusive, threads=threads)

        spread = partial(scan, _op="max", exclusive=False)
        return deliver(scan_times(scan, spread, op, values, plan), plan.result, out)
    for step in plan.first:
        values = step(values)
    if (
        out is not None
        and out.flags.c_contiguous
        and writable_directly(out, plan.working, values, plan.slow)
        and not np.may_share_memory(marks, out)
    ):
        y = out
    else:
        y = np.empty(len(values), plan.working)
    offsets, flags, keys = map({form: marks}.get, ("offsets", "flags", "keys"))
    rest = (offsets, flags, keys, exclusive, None, np.asarray(y), limit, y is not out)
    if _core.segmented_scan(op, values, *rest) is None:
        taken(_core.segmented_scan(op, packed(values, plan.reads), *rest))
    return deliver(y, plan.result, out)


def _describe(
    offsets: Input | None, flags: Input | None, keys: Input | None, size: int
) -> tuple[str, Array]:
    """The description of the segments, in a form and a type that the library reads."""
    forms = {"offsets": offsets, "flags": flags, "keys": keys}
    given = [form for form, marks in forms.items() if marks is not None]
    if len(given) != 1:
        raise TypeError("give exactly one of offsets, flags and keys")
    form = given[0]
    if form == "keys" and is_sequence(keys):
        forms["keys"] = _distinct(keys)
    elif form == "keys" and is_column(keys):
        forms["keys"] = from_column(keys, "keys", as_keys=True)
    marks = as_vector(forms[form], form)
    kind, width = marks.dtype.kind, marks.dtype.itemsize
    if form == "offsets":
        if kind not in "iu" and marks.size > 0:
            raise TypeError(f"offsets must be integers, not {marks.dtype}")
        return form, packed(marks, None if width >= 4 and kind in "iu" else np.int64)
    if len(marks) != size:
        raise ValueError(f"there are {len(marks)} {form} for {size} elements")
    if form == "flags":
        if kind not in "biuf":
            raise TypeError(f"flags must be bool or numbers, not {marks.dtype}")
        return form, packed(marks, None if width == 1 and kind != "f" else np.bool_)
    if kind in "iu" or marks.dtype.char in "fd":
        return form, packed(marks)
    heads = np.ones(size, np.bool_)
    for part in pieces(size - 1):
        heads[1:][part] = marks[1:][part] != marks[:-1][part]
    return "flags", heads


def _distinct(keys: Any) -> Array:
    """Keys as they are. NumPy would make 1 equal "1", round 2**63 + 1, and unpack tuples."""
    types = set(map(type, keys))
    if types == {float} or (types == {int} and min(keys) >= -(2**63) and max(keys) < 2**63):
        return as_vector(keys, "keys")
    if any(issubclass(kind, np.ndarray) for kind in types):
        for key in keys:
            refuse_mask(key, "keys")
    # NumPy's own numbers are compared in their common type.
    numbers = {kind for kind in types if issubclass(kind, np.number)} - {np.timedelta64}
    plain = (key.item() if type(key) in numbers else key for key in keys)
    return np.fromiter(plain, object, len(keys))
