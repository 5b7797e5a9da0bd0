"""A scan with the user's own vectorised operator: Ladner and Fischer's recursion on pairs."""

import sys
from collections.abc import Callable
from typing import Any, SupportsIndex, TypeVar, cast

import numpy as np

from ._arrays import as_array, axis_index
from ._columns import is_a

_Arrays = TypeVar("_Arrays")
_Leaves = list[Any]


def associative_scan(
    f: Callable[[_Arrays, _Arrays], _Arrays],
    xs: _Arrays,
    axis: SupportsIndex = 0,
    reverse: bool = False,
) -> _Arrays:
    """Output i is ``f(... f(f(xs[0], xs[1]), xs[2]) ..., xs[i])``, as `jax.lax.associative_scan`.

    For n elements it calls `f` at most 2 log2 n times, on fewer than 2 n elements in all.

    Parameters
    ----------
    f : an associative function of two arguments, the earlier first
        Each is like `xs`, but has some of its slices along the axis, and at least one. `f` combines
        them slice by slice, changes neither, and returns the same structure and shapes.
    xs : a NumPy array or a PyTorch tensor, or a tuple, list or dict of them, which may be nested
        All have one length along the axis. Tensors may be on any device, and gradients flow.
    reverse : bool
        Scan from the last element to the first. The first argument of `f` is then the later one.

    Examples
    --------
    >>> upsweep.associative_scan(np.gcd, np.array([24, 36, 8, 3]))
    array([24, 12,  4,  1])
    >>> def compose(first, then):  # the maps y -> a * y + b
    ...     return first[0] * then[0], then[0] * first[1] + then[1]
    >>> upsweep.associative_scan(compose, (np.full(4, 0.5), np.array([1.0, 0, 0, 1])))[1]
    array([1.   , 0.5  , 0.25 , 1.125])
    """
    found = _named_leaves(xs, "xs")
    if not found:
        raise ValueError("xs holds no arrays")
    leaves = [_Leaf(name, x, axis) for name, x in found.items()]
    first = leaves[0]
    for leaf in leaves:
        if leaf.length != first.length:
            raise ValueError(
                f"{first.name} has {first.length} elements along the axis, "
                f"but {leaf.name} has {leaf.length}"
            )

    def combine(left: _Leaves, right: _Leaves) -> _Leaves:
        result = f(_rebuilt(xs, iter(left)), _rebuilt(xs, iter(right)))
        values = _leaves_like(xs, result, "xs")
        return [leaf.checked(y, x) for leaf, y, x in zip(leaves, values, left, strict=True)]

    turned = [leaf.turned(leaf.values, reverse) for leaf in leaves]
    results = _scan(combine, leaves, turned, first.length)
    finished = (leaf.finished(y, reverse) for leaf, y in zip(leaves, results, strict=True))
    return cast(_Arrays, _rebuilt(xs, finished))


def _scan(
    combine: Callable[[_Leaves, _Leaves], _Leaves], leaves: "list[_Leaf]", arrays: _Leaves, n: int
) -> _Leaves:
    def cut(whole: _Leaves, *bounds: int) -> _Leaves:
        return [leaf.cut(x, slice(*bounds)) for leaf, x in zip(leaves, whole, strict=True)]

    if n < 2:
        return arrays
    odd = _scan(combine, leaves, combine(cut(arrays, 0, n - 1, 2), cut(arrays, 1, n, 2)), n // 2)
    even = cut(arrays, 2, n, 2)
    if n > 2:
        even = combine(cut(odd, (n - 1) // 2), even)
    parts = zip(leaves, cut(arrays, 1), odd, even, strict=True)
    return [leaf.interleaved(*each) for leaf, *each in parts]


class _Leaf:
    """One array or tensor of `xs`, and what differs between those two."""

    def __init__(self, name: str, x: Any, axis: SupportsIndex) -> None:
        self.name = name
        self.torch = sys.modules["torch"] if _is_tensor(x) else None
        self.values = x if self.torch else as_array(x, name)
        if self.values.ndim == 0:
            raise ValueError(f"{name} is one value, and has no axis to scan along")
        self.axis = axis_index(axis, self.values.ndim)
        self.length = self.values.shape[self.axis]
        self.before = (slice(None),) * self.axis

    def cut(self, x: Any, part: slice) -> Any:
        view = x[(*self.before, part)]
        if not self.torch:
            view.flags.writeable = False
        return view

    def turned(self, x: Any, reverse: bool) -> Any:
        return x if not reverse else x.flip(self.axis) if self.torch else np.flip(x, self.axis)

    def checked(self, y: Any, operand: Any) -> Any:
        """`y` is what `f` gave for it."""
        if not (_is_tensor(y) if self.torch else isinstance(y, np.ndarray)):
            kind = "a tensor" if self.torch else "an array"
            raise TypeError(f"f returned {type(y).__name__} for {self.name}, which is {kind}")
        if y.shape != operand.shape:
            raise ValueError(
                f"f returned shape {tuple(y.shape)} for {self.name}, "
                f"but its arguments had {tuple(operand.shape)}"
            )
        return y if self.torch else as_array(y, f"what f returned for {self.name}")

    def interleaved(self, first: Any, odd: Any, even: Any) -> Any:
        """Element 0, then 1, 3, 5... and 2, 4, 6..., in a type that holds them all."""
        axis, count = self.axis, even.shape[self.axis]
        if self.torch:  # with nothing written in place, which vmap would refuse
            pairs = self.torch.stack([odd.narrow(axis, 0, count), even], axis + 1)
            last = self.cut(odd, slice(count, None))
            return self.torch.cat([first, pairs.flatten(axis, axis + 1), last], axis)
        shape = (*first.shape[:axis], 1 + odd.shape[axis] + count, *first.shape[axis + 1 :])
        y = np.empty(shape, np.result_type(first.dtype, odd.dtype, even.dtype))
        y[(*self.before, slice(1))] = first
        y[(*self.before, slice(1, None, 2))] = odd
        y[(*self.before, slice(2, None, 2))] = even
        return y

    def finished(self, y: Any, reverse: bool) -> Any:
        if self.length < 2:  # it is still the input
            return y.clone() if self.torch else y.copy()
        y = self.turned(y, reverse)
        return y if self.torch else np.ascontiguousarray(y)


def _is_tensor(x: object) -> bool:
    return is_a(x, "torch", "Tensor")


def _keys(x: Any) -> Any:
    """Those of a structure, or None for a leaf. A list of numbers, or of such lists, is a leaf."""
    if isinstance(x, dict):
        return x.keys()
    if isinstance(x, tuple) or (isinstance(x, list) and x and _holds_arrays(x[0])):
        return range(len(x))
    return None


def _holds_arrays(x: Any) -> bool:
    keys = _keys(x)
    if keys is None:
        return bool(getattr(x, "ndim", 0))
    return any(_holds_arrays(x[key]) for key in keys)


def _named_leaves(x: Any, name: str) -> dict[str, Any]:
    keys = _keys(x)
    if keys is None:
        return {name: x}
    parts = (_named_leaves(x[key], f"{name}[{key!r}]") for key in keys)
    return {path: leaf for part in parts for path, leaf in part.items()}


def _leaves_like(model: Any, x: Any, name: str) -> _Leaves:
    """Those of what `f` returned, in the order of the model's. A list may stand for a tuple."""
    keys = _keys(model)
    if keys is None:
        return [x]
    if _outline(x) != _outline(model):
        raise TypeError(f"f returned {_outline(x)} for {name}, which is {_outline(model)}")
    return [y for key in keys for y in _leaves_like(model[key], x[key], f"{name}[{key!r}]")]


def _outline(x: Any) -> str:
    if isinstance(x, dict):
        return f"a dict with the keys {', '.join(sorted(map(repr, x)))}"
    return f"a sequence of {len(x)}" if isinstance(x, (tuple, list)) else f"one {type(x).__name__}"


def _rebuilt(model: Any, leaves: Any) -> Any:
    keys = _keys(model)
    if keys is None:
        return next(leaves)
    parts = [_rebuilt(model[key], leaves) for key in keys]
    if isinstance(model, dict):
        return dict(zip(keys, parts, strict=True))
    return type(model)(*parts) if hasattr(model, "_fields") else type(model)(parts)
