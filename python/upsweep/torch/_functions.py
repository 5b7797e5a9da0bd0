"""The public calls. They check and broadcast their arguments for the operators."""

import operator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._kernels import FLOATS, INEXACT, compute_type
from ._operators import Cumprod, Cumsum, Logcumsumexp, Recurrence, shifted

_INTEGERS = (torch.bool, torch.int8, torch.int16, torch.int32, torch.int64, torch.uint8)
_NUMBERS = frozenset((*INEXACT, *_INTEGERS, torch.uint16, torch.uint32, torch.uint64))
_PYTHON_NUMBERS = (int, float, complex)


def cumsum(
    input: Tensor, dim: int, *, dtype: torch.dtype | None = None, reverse: bool = False
) -> Tensor:
    """`torch.cumsum`. With `reverse` it runs from the last element to the first.

    >>> upsweep.torch.cumsum(torch.ones(1000, dtype=torch.bfloat16), 0)[-1]
    tensor(1000., dtype=torch.bfloat16)
    """
    return _scan(Cumsum.call, input, dim, dtype, reverse)


def cumprod(
    input: Tensor, dim: int, *, dtype: torch.dtype | None = None, reverse: bool = False
) -> Tensor:
    """`torch.cumprod`. With `reverse` it runs from the last element to the first.

    >>> upsweep.torch.cumprod(torch.tensor([1, 2, 3]), 0, reverse=True)
    tensor([6, 6, 3])
    """
    return _scan(Cumprod.call, input, dim, dtype, reverse)


def logcumsumexp(input: Tensor, dim: int, *, reverse: bool = False) -> Tensor:
    """`torch.logcumsumexp`, but the gradient of an input of -inf is 0, and never NaN.

    >>> upsweep.torch.logcumsumexp(torch.tensor([-torch.inf, 0.0, 0.0]), 0)
    tensor([  -inf, 0.0000, 0.6931])
    """
    _check(input, "input")
    if input.dtype not in INEXACT:
        raise TypeError(f"logcumsumexp takes real or complex floats, not {input.dtype}")
    call = Logcumsumexp.call if input.dtype in FLOATS else _complex_logcumsumexp
    return _scan(call, input, dim, None, reverse)


def linear_recurrence(
    a: Tensor | complex,
    b: Tensor | complex,
    initial: Tensor | complex | None = None,
    dim: int = -1,
    reverse: bool = False,
) -> Tensor:
    """Solves ``y[i] = a[i] * y[i - 1] + b[i]`` along a dimension.

    The result has the type of ``a * initial + b``. One of 16 bits is computed in float32.

    Parameters
    ----------
    a, b : tensors or numbers, which are broadcast together
    initial : a tensor or a number; by default 0
        The value before the first. It is broadcast to the result's shape less `dim`, or with
        length 1 there.
    reverse : bool
        Solve ``y[i] = a[i] * y[i + 1] + b[i]``, from the last element to the first.

    Examples
    --------
    >>> rewards, done = torch.ones(4), torch.tensor([False, True, False, True])
    >>> upsweep.torch.linear_recurrence(0.9 * ~done, rewards, reverse=True)
    tensor([1.9000, 1.0000, 1.9000, 1.0000])
    """
    a, b, initial = (x.item() if isinstance(x, np.generic) else x for x in (a, b, initial))
    model = b if isinstance(b, Tensor) else a
    operands = {"a": a, "b": b} if initial is None else {"a": a, "b": b, "initial": initial}
    for name, x in operands.items():
        if not isinstance(x, _PYTHON_NUMBERS):
            _check(x, name)
    if not isinstance(model, Tensor):
        raise TypeError("a or b must be a tensor")
    dtype = _result_type(list(operands.values()))
    factors, terms, *start = (_operand(x, name, dtype, model) for name, x in operands.items())
    if dtype.itemsize == 2 and (
        terms.dtype != dtype or any(x.dtype != dtype and x.requires_grad for x in (factors, *start))
    ):  # the operator would round that b, or the parts of that gradient, to 16 bits
        first = start[0].float() if start else None
        return linear_recurrence(factors.float(), terms.float(), first, dim, reverse).to(dtype)
    if factors.shape != terms.shape:
        factors, terms = torch.broadcast_tensors(factors, terms)
    along = _dimension(dim, terms.ndim)
    if terms.ndim == 0:
        return linear_recurrence(factors[None], terms[None], initial)[0]
    first = _for_slices(start[0], terms, along) if start else None
    return Recurrence.call(factors, terms, first, along, bool(reverse))


def _scan(call: Any, x: Tensor, dim: int, dtype: torch.dtype | None, reverse: bool) -> Tensor:
    if type(x) is Tensor and x.is_cpu and dtype is None and x.dtype in _NUMBERS:
        rank = x.ndim
        if type(dim) is int and -rank <= dim < rank:
            return call(x, dim % rank, bool(reverse))
    _check(x, "input")
    if dtype is not None:
        return _scan(call, x.to(dtype), dim, None, reverse).to(dtype)
    rank = x.ndim
    along = _dimension(dim, rank)
    return call(x, along, bool(reverse)) if rank else call(x[None], 0, False)[0]


def _complex_logcumsumexp(x: Tensor, dim: int, reverse: bool) -> Tensor:
    """The sums are kept relative to the greatest real part so far, so that none overflows."""
    if reverse:
        return _complex_logcumsumexp(x.flip(dim), dim, False).flip(dim)
    most = torch.finfo(x.real.dtype).max
    top = x.real.detach().clamp(min=-most).cummax(dim).values
    scale = top.clamp(max=most).double()
    kept = (shifted(scale, None, dim, False) - scale).clamp(max=0).exp()
    terms = torch.complex(x.real.clamp(max=most) - scale, x.imag.double()).exp()
    sums = linear_recurrence(kept, terms, dim=dim)
    empty = sums == 0
    logs = torch.where(empty, 1, sums).log()
    y = torch.complex(torch.where(empty, -torch.inf, top + logs.real), logs.imag)
    return y.to(x.dtype).contiguous()


def _check(x: Any, name: str) -> None:
    if not isinstance(x, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(x).__name__}")
    if not x.is_cpu and not x.is_meta:
        raise TypeError(
            f"{name} is on {x.device}, but upsweep.torch runs only on the CPU, and copies nothing "
            "there. upsweep.associative_scan takes tensors on any device"
        )
    if x.dtype not in _NUMBERS:
        raise TypeError(f"{name} holds {x.dtype}, which upsweep.torch does not take")


def _dimension(dim: int, rank: int) -> int:
    dim, count = operator.index(dim), max(rank, 1)
    if not -count <= dim < count:
        raise IndexError(f"dim is {dim}, but must be from {-count} to {count - 1}")
    return dim % count


def _result_type(operands: list[Any]) -> torch.dtype:
    """PyTorch's rule: a number, or a tensor of no dimensions, can change only the kind."""
    types = [x.dtype if isinstance(x, Tensor) else None for x in operands]
    if types[0] in INEXACT and all(each == types[0] for each in types):
        return types[0]
    dtype = torch.bool
    for rank in range(3):
        own = torch.bool
        for x in operands:
            if rank == (2 if not isinstance(x, Tensor) else 0 if x.ndim else 1):
                own = torch.promote_types(own, x.dtype if rank < 2 else _type_of_number(x))
        if not (dtype.is_floating_point or dtype.is_complex):
            dtype = own
        elif own.is_complex:
            dtype = torch.promote_types(dtype, torch.complex64)
    if dtype not in INEXACT:
        raise TypeError("linear_recurrence needs real or complex floats among a, b and initial")
    return dtype


def _type_of_number(x: complex) -> torch.dtype:
    real = torch.get_default_dtype()
    if isinstance(x, complex):
        return torch.promote_types(real, torch.complex64)
    return real if isinstance(x, float) else torch.int64


def _operand(x: Any, name: str, dtype: torch.dtype, model: Tensor) -> Tensor:
    """In `dtype`, or the type in which that is computed: as a bfloat16, 0.999 would be 1."""
    if not isinstance(x, Tensor):
        return torch.full((), x, dtype=compute_type(dtype), device=model.device)
    if x.is_meta and not model.is_meta:
        raise TypeError(f"{name} is on meta, and has no values, but the result is on the CPU")
    return x if x.dtype == dtype else x.to(compute_type(dtype))


def _for_slices(initial: Tensor, y: Tensor, dim: int) -> Tensor:
    before, after = y.shape[:dim], y.shape[dim + 1 :]
    kept = initial.ndim == y.ndim
    shape = (*before, 1, *after) if kept else (*before, *after)
    own = initial.shape
    if len(own) > y.ndim or any(own[k] != 1 and own[k] != shape[k] for k in range(-len(own), 0)):
        raise ValueError(f"initial has shape {tuple(own)}, but the slices have {(*before, *after)}")
    return initial.expand(shape) if kept else initial.expand(shape).unsqueeze(dim)
