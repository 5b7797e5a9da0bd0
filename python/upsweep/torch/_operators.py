"""The operators in `torch.ops.upsweep`, and their derivatives.

Each derivative is a recurrence, so none divides, and each is finite at a zero. With r the gradient
of b and g that of y, r[i] = g[i] + a[i+1] r[i+1], and the gradient of a[i] is r[i] y[i-1].
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from . import _kernels
from ._library import Operator


def shifted(x: Tensor, first: Tensor | None, dim: int, reverse: bool) -> Tensor:
    """Each element's predecessor in a scan of that direction. `first` is by default zero."""
    if first is None:
        first = x.new_zeros((*x.shape[:dim], 1, *x.shape[dim + 1 :]))
    joined = torch.cat([x, first] if reverse else [first, x], dim)
    return joined.narrow(dim, int(reverse), x.shape[dim])


def _ones(x: Tensor, dim: int) -> Tensor:
    """One for each slice."""
    return x.new_ones(()).expand(*x.shape[:dim], 1, *x.shape[dim + 1 :])


class Recurrence(Operator):
    """`a` has the shape of `b`, and `initial` that but with length 1 along `dim`. They have its
    type, or the one in which that is computed."""

    schema = (
        "linear_recurrence(Tensor a, Tensor b, Tensor? initial, int dim, bool reverse) -> Tensor"
    )
    compute = _kernels.recurrence

    @staticmethod
    def allocate(a: Tensor, b: Tensor, *_: Any) -> Tensor:
        return _kernels.new_like(b)

    @staticmethod
    def save(
        ctx: Any, y: Tensor, a: Tensor, b: Tensor, initial: Tensor | None, dim: int, reverse: bool
    ) -> None:
        ctx.dim, ctx.reverse = dim, reverse
        ctx.save_for_backward(a, *((y, initial) if a.requires_grad else (None, None)))
        ctx.save_for_forward(a, y, initial)

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, ...]:
        a, y, initial = ctx.saved_tensors
        of_b, of_a = RecurrenceBackward.call(of_y, a, y, initial, ctx.dim, ctx.reverse)
        of_initial = None
        if ctx.needs_input_grad[3]:
            first = (*[slice(None)] * ctx.dim, slice(-1, None) if ctx.reverse else slice(1))
            of_initial = (a[first].conj() * of_b[first]).sum(
                ctx.dim, keepdim=True
            )  # it may be empty
        return None, None if y is None else of_a, of_b, of_initial, None, None

    @staticmethod
    def tangent(
        ctx: Any,
        a: Tensor,
        y: Tensor,
        initial: Tensor | None,
        da: Tensor,
        db: Tensor,
        d_initial: Tensor | None,
    ) -> Tensor:
        terms = db + _product(da, shifted(y, initial, ctx.dim, ctx.reverse))
        return Recurrence.call(a, terms.to(y.dtype), d_initial, ctx.dim, ctx.reverse)


def _product(change: Tensor, value: Tensor) -> Tensor:
    """PyTorch gives zeros for an input that has no tangent. They must not make NaN of infinity."""
    return change * torch.where((change == 0) & ~value.isfinite(), 0, value)


class RecurrenceBackward(Operator):
    """The gradients of b and of a. Without `y` the second has length 0 along `dim`."""

    schema = (
        "linear_recurrence_backward(Tensor of_y, Tensor a, Tensor? y, Tensor? initial, int dim,"
        " bool reverse) -> (Tensor, Tensor)"
    )

    @staticmethod
    def allocate(
        of_y: Tensor, a: Tensor, y: Tensor | None, initial: Tensor | None, dim: int, reverse: bool
    ) -> tuple[Tensor, Tensor]:
        return _kernels.new_adjoint(of_y, y, dim)

    @staticmethod
    def compute(*arguments: Any) -> tuple[Tensor, Tensor]:
        return _kernels.adjoint(*arguments)[:2]

    @staticmethod
    def composed(
        of_y: Tensor, a: Tensor, y: Tensor | None, initial: Tensor | None, dim: int, reverse: bool
    ) -> tuple[Tensor, Tensor]:
        following = shifted(a.conj(), None, dim, not reverse)
        of_b = Recurrence.call(following, of_y, None, dim, not reverse)
        if y is None:
            return of_b, of_b.narrow(dim, 0, 0).clone()
        return of_b, (of_b * shifted(y, initial, dim, reverse).conj()).to(y.dtype)


class Cumsum(Operator):
    schema = "cumsum(Tensor x, int dim, bool reverse) -> Tensor"
    allocate = _kernels.new_scan
    compute = partial(_kernels.scan, "sum")

    @staticmethod
    def save(ctx: Any, y: Tensor, x: Tensor, dim: int, reverse: bool) -> None:
        ctx.dim, ctx.reverse = dim, reverse

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, ...]:
        return None, Cumsum.call(of_y, ctx.dim, not ctx.reverse), None, None

    @staticmethod
    def tangent(ctx: Any, dx: Tensor) -> Tensor:
        return Cumsum.call(dx, ctx.dim, ctx.reverse)


def _save_both(ctx: Any, y: Tensor, x: Tensor, dim: int, reverse: bool) -> None:
    ctx.dim, ctx.reverse = dim, reverse
    ctx.save_for_backward(x, y)
    ctx.save_for_forward(x, y)


class Cumprod(Operator):
    """The recurrence with a = x and b = 0, from 1."""

    schema = "cumprod(Tensor x, int dim, bool reverse) -> Tensor"
    allocate = _kernels.new_scan
    compute = partial(_kernels.scan, "prod")
    save = _save_both

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, ...]:
        of_x = CumprodBackward.call(of_y, *ctx.saved_tensors, ctx.dim, ctx.reverse)
        return None, of_x, None, None

    @staticmethod
    def tangent(ctx: Any, x: Tensor, y: Tensor, dx: Tensor) -> Tensor:
        terms = _product(dx, shifted(y, _ones(y, ctx.dim), ctx.dim, ctx.reverse))
        return Recurrence.call(x, terms, None, ctx.dim, ctx.reverse)


class CumprodBackward(Operator):
    schema = "cumprod_backward(Tensor of_y, Tensor x, Tensor y, int dim, bool reverse) -> Tensor"

    @staticmethod
    def allocate(of_y: Tensor, x: Tensor, y: Tensor, dim: int, reverse: bool) -> Tensor:
        return _kernels.new_like(y)

    @staticmethod
    def compute(of_y: Tensor, x: Tensor, y: Tensor, dim: int, reverse: bool) -> Tensor:
        _, of_x, finite = _kernels.adjoint(of_y, x, y, _kernels.ONES[y.dtype], dim, reverse)
        return of_x if finite else of_x.copy_(_mended(of_x, of_y, x, y, dim, reverse))

    @staticmethod
    def composed(of_y: Tensor, x: Tensor, y: Tensor, dim: int, reverse: bool) -> Tensor:
        _, of_x = RecurrenceBackward.composed(of_y, x, y, _ones(y, dim), dim, reverse)
        return _mended(of_x, of_y, x, y, dim, reverse)


def _mended(of_x: Tensor, of_y: Tensor, x: Tensor, y: Tensor, dim: int, reverse: bool) -> Tensor:
    """The later factors may overflow although the product, which starts small or from a zero, does
    not. There the gradient is the sum of the later g y, over x."""
    lost, zero = ~of_x.isfinite(), x == 0
    first_zero = zero & (shifted(y, _ones(y, dim), dim, reverse) != 0)
    later = Cumsum.call(of_y * y.conj(), dim, not reverse)
    return torch.where(lost & ~first_zero, later / torch.where(lost & ~zero, x, 1).conj(), of_x)


class Logcumsumexp(Operator):
    """A change of y[i] is the mean of those of x[0] to x[i], weighted by exp(x)."""

    schema = "logcumsumexp(Tensor x, int dim, bool reverse) -> Tensor"
    allocate = _kernels.new_scan
    compute = partial(_kernels.scan, "logsumexp")
    save = _save_both

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, ...]:
        x, y = ctx.saved_tensors
        kept, weights, totals = _weights(x, y, ctx.dim, ctx.reverse)
        shares, _ = RecurrenceBackward.call(of_y / totals, kept, None, None, ctx.dim, ctx.reverse)
        return None, (weights * shares).to(of_y.dtype), None, None

    @staticmethod
    def tangent(ctx: Any, x: Tensor, y: Tensor, dx: Tensor) -> Tensor:
        kept, weights, totals = _weights(x, y, ctx.dim, ctx.reverse)
        return (Recurrence.call(kept, weights * dx, None, ctx.dim, ctx.reverse) / totals).to(
            y.dtype
        )


def _weights(x: Tensor, y: Tensor, dim: int, reverse: bool) -> tuple[Tensor, Tensor, Tensor]:
    """What a sum keeps at each step, what it takes, and its total, all relative to exp(y).

    `y` only keeps them in range, so its rounding does no harm. They are doubles, since the errors
    of the first multiply along a slice.
    """
    # No difference is then of two infinities, and an input of -inf has no weight.
    most = torch.finfo(y.dtype).max
    scale = y.detach().clamp(-most, most).double()
    first = scale[(*[slice(None)] * dim, slice(-1, None) if reverse else slice(1))]
    kept = (shifted(scale, first, dim, reverse) - scale).exp_()
    weights = (x.clamp(max=most) - scale).exp_()
    totals = Recurrence.call(kept, weights, None, dim, reverse)
    return kept, weights, totals.clamp(min=2.0**-100)  # 0 only while every input is -inf
