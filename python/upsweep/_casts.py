"""Changes of type. NumPy answers no signal inside a call, so large arrays go a piece at a time."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

PIECE = 1 << 20  # elements: a tenth of a second for NumPy's slowest loops, over objects


def pieces(size: int) -> Iterator[slice]:
    """Slices that cover `size` elements, each quick to work on."""
    return (slice(at, min(at + PIECE, size)) for at in range(0, size, PIECE))


def blocks(*arrays: NDArray[Any]) -> Iterator[tuple[NDArray[Any], ...]]:
    """Matching views of arrays of one shape, each quick to work on, that between them cover it."""
    first = arrays[0]
    if first.size <= PIECE:
        yield arrays
        return
    outer = max(range(first.ndim), key=lambda k: (first.shape[k] > 1, abs(first.strides[k])))
    step = max(1, PIECE * first.shape[outer] // first.size)
    for at in range(0, first.shape[outer], step):
        index = (*[slice(None)] * outer, slice(at, at + step))
        yield from blocks(*(x[index] for x in arrays))


def copy_into(target: NDArray[Any], given: NDArray[Any]) -> None:
    """Casts `given` into `target`, which has its shape and does not overlap it."""
    for into, block in blocks(target, given):
        np.copyto(into, block, casting="unsafe")


def converted(x: NDArray[Any], dtype: DTypeLike, *, c_order: bool = False) -> NDArray[Any]:
    """`x` cast as NumPy would, or itself if it has that type and, if that is asked for, order."""
    if x.size <= PIECE or (x.dtype == dtype and (x.flags.c_contiguous or not c_order)):
        return x.astype(dtype, "C" if c_order else "K", copy=False)
    y = np.empty_like(x, dtype, "C" if c_order else "K")
    copy_into(y, x)
    return y


def exactly(x: Any, dtype: DTypeLike, name: str) -> NDArray[Any]:
    """An array or a Python number in another type. Only floats may round, and not to infinity."""
    target = np.dtype(dtype)
    if type(x) is int and not -(2**63) <= x < 2**64:
        return _huge_integer(x, target, name)
    given = np.asarray(x)
    if given.dtype == target:
        return given
    if given.dtype.kind == "c" and target.kind != "c":
        raise TypeError(f"{name} holds complex numbers, which {target} cannot")
    if holds_all(target, given.dtype) or _are_small_integers(given, target):
        return converted(given, target)
    with np.errstate(all="ignore"):
        result = converted(given, target)
        for after, before in blocks(result, given):
            changed = _changed(before, after)
            if changed.any():
                raise _refusal(before[changed][0], after[changed][0], name)
    return result


@cache
def exact_integers(dtype: np.dtype[Any]) -> int:
    """The magnitude up to which a float or complex type holds every integer."""
    return 2 << int(np.finfo(dtype).nmant)


def _are_small_integers(x: NDArray[Any], target: np.dtype[Any]) -> bool:
    if x.dtype.kind not in "iu" or target.kind not in "fc":
        return False
    most = exact_integers(target)
    for (part,) in blocks(x):
        if part.size and not -most <= part.item(part.argmin()) <= part.item(part.argmax()) <= most:
            return False
    return True


@lru_cache(maxsize=1024)
def holds_all(target: np.dtype[Any], given: np.dtype[Any]) -> bool:
    if given.kind in "iu" and target.kind in "fc":  # NumPy calls int64 to float64 safe
        return int(np.iinfo(given).max) <= exact_integers(target)
    return np.can_cast(given, target, "equiv" if given.kind in "mM" else "safe")


def _changed(before: NDArray[Any], after: NDArray[Any]) -> Any:
    if before.dtype.kind in "fc" and after.dtype.kind in "fc":
        return np.isfinite(before) & ~np.isfinite(after)
    if before.dtype.kind in "mM":
        return (after.astype(before.dtype) != before) & ~np.isnat(before)
    changed = after.real.astype(before.dtype) != before
    # Coming back hides a change of sign, and a cast that saturates one way and rounds the other.
    for whole, other in ((before, after.real), (after, before)):
        if whole.dtype.kind in "iu" and other.dtype.kind in "iu":
            return changed | ((whole < 0) != (other < 0))
        if whole.dtype.kind in "iu" and other.dtype.kind == "f":
            end = float(np.iinfo(whole.dtype).max + 1)
            wide = other.astype(np.promote_types(other.dtype, np.float64), copy=False)
            return changed | (wide >= end) | (wide < -end)
    return changed


def _huge_integer(x: int, target: np.dtype[Any], name: str) -> NDArray[Any]:
    if target.kind not in "fc" or x.bit_length() > min(np.finfo(target).maxexp, 1023):
        raise OverflowError(f"{name} has {x.bit_length()} bits, and does not fit in {target}")
    with np.errstate(over="ignore"):
        result = np.array(float(x), target)
    if float(result.real) != x:
        raise _refusal(x, result[()], name)
    return result


def _refusal(before: Any, after: Any, name: str) -> Exception:
    if after.dtype.kind in "fc" and np.isfinite(after):
        return ValueError(f"{name} holds {before}, which {after.dtype} would round")
    return OverflowError(f"{name} holds {before}, which does not fit in {after.dtype}")
