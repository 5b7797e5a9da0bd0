"""Chooses a scan's types and kernels, from the library's catalogue and NumPy's rules."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, DType, check_numeric, taken
from ._casts import converted, copy_into, exactly

# By an operator's name or alias, the ufunc whose types and exceptions it takes, if there is one.
UFUNCS: dict[str, np.ufunc] = {}

_NAT = np.iinfo(np.int64).min


@dataclass(frozen=True, slots=True)
class Plan:
    """How to scan an array of one type."""

    kernel: _core.Kernel
    reads: DType  # what `kernel` reads
    working: DType  # what it writes
    result: DType
    identity: Any
    slow: bool
    first: tuple[Callable[[Array], Array], ...]  # what the array must go through before `kernel`


@lru_cache(maxsize=1024)
def plan_scan(op: str, given: DType, requested: DType | None, stored: DType | None) -> Plan:
    """The plan for the types of x, dtype and out."""
    for dtype in (given, requested, stored):
        if dtype is not None and not _name(dtype):
            check_numeric(dtype, times=op in UFUNCS)
    own = _kernel(op, given) or _kernel(op, working_type(given))
    # An operator whose output has another type than its input takes the elements as they are.
    changes_type = own is not None and own.writes != own.reads
    values = given if changes_type else _accumulated(op, own, given, requested, stored)
    values = values.newbyteorder("=")
    reads = np.dtype(np.int64) if values.kind in "mM" else values
    reads = reads if _kernel(op, reads) else working_type(reads)
    kernel = _kernel(op, reads)
    if kernel is None:
        unordered = values.kind == "c" and _kernel(op, np.dtype(float))
        raise TypeError("complex numbers have no order" if unordered else f"{op} takes no {values}")
    working = np.dtype(kernel.writes) if changes_type else reads
    result = np.dtype((requested or working).type) if changes_type else values

    first: list[Callable[[Array], Array]] = []
    if own and own.lifts and not np.can_cast(given, values, "same_kind"):
        first.append(partial(_lifted, op, own.reads))  # the cast could hide what the lift looks for
    if reads != values:
        first.append(partial(converted, dtype=values))
    identity = np.frombuffer(kernel.identity, working)[0]
    return Plan(kernel, reads, working, result, identity, kernel.slow, tuple(first))


def _name(dtype: DType) -> str:
    """In the catalogue of element types. Empty for a type that is not there."""
    return _core.element_name(np.empty(0, dtype))


def _kernel(op: str, reads: DType) -> _core.Kernel | None:
    """The one that writes the operator's own output."""
    name = _name(reads)
    return next((k for k in _core.operators[op] if k.reads == name), None)


def _accumulated(
    op: str, own: _core.Kernel | None, given: DType, requested: DType | None, stored: DType | None
) -> DType:
    """The type to accumulate in: `requested`, or one that holds input and output, or a default."""
    ufunc, scalar = UFUNCS.get(op), None if requested is None else requested.type
    if ufunc:  # on nothing, for NumPy's exceptions
        out = None if stored is None else np.empty(0, stored)
        ufunc.accumulate(np.empty(0, given), 0, scalar, out)
    if stored is not None and scalar in (None, np.timedelta64):  # which leaves the unit open
        common = np.promote_types(given, stored)
        # For uint64 and a signed type that is float64, which would round them.
        rounds = common.kind == "f" and {given.kind, stored.kind} == {"i", "u"}
        given = np.dtype(given.kind + "8") if rounds else common
        scalar = given.type if _kernel(op, given) or not ufunc else None
    if ufunc:
        return ufunc.accumulate(np.empty(0, given), 0, scalar).dtype
    return np.dtype(scalar or (own.total if own and own.total != own.reads else given))


def working_type(result: DType) -> DType:
    """What to compute in, where no kernel takes the type of the result."""
    return np.dtype(np.float32) if result == np.float16 else result


def _lifted(op: str, dtype: str, x: Array) -> Array:
    """Each element as it enters a scan, which is the scan of that element alone."""
    y = np.empty(x.shape, dtype)
    copy_into(y, x)
    row = y.reshape(1, -1)
    taken(_core.scan_into(op, row, 0, row, False, False, 1, True, None))
    return y


def scan_times(
    scan: Callable[..., Array],
    spread: Callable[[Array], Array],
    op: str,
    x: Array,
    plan: Plan,
) -> Array:
    """Scans timedelta64 or datetime64 as integers. NaT spreads as NaN does.

    `spread` is the inclusive maximum over an array of the result's shape.
    """
    times = exactly(x, plan.result, "x") if x.dtype.kind in "mM" else converted(x, plan.result)
    counts = scan(times.view(np.int64), _op=op)
    missing = np.isnat(times)
    if missing.any():
        counts[scan(missing, _op="max")] = _NAT
    if plan.identity != _NAT and counts.min(initial=0) == _NAT:  # a sum may also wrap to it
        counts[spread(counts == _NAT)] = _NAT
    return counts.view(plan.result)
