"""The calls of the compiled module, and the layouts of their results."""

import numpy as np
import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from .. import _core

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
INEXACT = (*FLOATS, torch.complex64, torch.complex128)
# These are NumPy's, since the import may come while PyTorch makes only fake tensors.
ONES = dict(zip(INEXACT, (np.ones((), code) for code in "fdffFD"), strict=True))

# glibc gives the system back any free memory past twice the largest block that it has seen freed.
# A step's three results would exceed that, and faulting them in again takes eight times as long as
# the work. Freeing one larger block, never touched, prevents it. Larger results get huge pages.
np.empty(16 << 20, np.uint8)


def compute_type(dtype: torch.dtype) -> torch.dtype:
    return torch.float32 if dtype.itemsize == 2 else dtype


def new_scan(x: Tensor, dim: int, reverse: bool) -> Tensor:
    """Contiguous, as PyTorch's own are, since a caller may view() it."""
    if x.dtype in INEXACT and x.is_contiguous():
        return torch.empty_like(x)  # which is quicker with no keywords
    dtype = x.dtype if x.dtype in INEXACT else torch.int64
    return torch.empty_like(x, dtype=dtype, memory_format=torch.contiguous_format)


def new_like(x: Tensor) -> Tensor:
    """With the dimensions in the order that `x` has them in memory, if it has one."""
    if x.is_contiguous():
        return torch.empty_like(x)
    if 0 in x.stride():
        return torch.empty_like(x, memory_format=torch.contiguous_format)
    order: list[int] = []
    for k in range(x.ndim):  # by insertion, since torch.compile cannot sort symbolic strides
        order.insert(sum(bool(x.stride(j) >= x.stride(k)) for j in range(k)), k)
    return torch.empty_permuted(x.shape, order, dtype=x.dtype, device=x.device)


def scan(op: str, x: Tensor, dim: int, reverse: bool) -> Tensor:
    y = new_scan(x, dim, reverse)
    if y.numel():
        _core.tensor_scan(op, to_dlpack(x), to_dlpack(y), dim, reverse, torch.get_num_threads())
    return y


def recurrence(a: Tensor, b: Tensor, initial: Tensor | None, dim: int, reverse: bool) -> Tensor:
    y = new_like(b)
    if y.numel():
        arrays = _capsule(a), _capsule(b), _capsule(initial), _capsule(y)
        _core.tensor_recurrence(*arrays, dim, reverse, torch.get_num_threads())
    return y


def new_adjoint(of_y: Tensor, y: Tensor | None, dim: int) -> tuple[Tensor, Tensor]:
    if y is None:
        return new_like(of_y), of_y.new_empty((*of_y.shape[:dim], 0, *of_y.shape[dim + 1 :]))
    return new_like(y), new_like(y)


def adjoint(
    of_y: Tensor, a: Tensor, y: Tensor | None, initial: object, dim: int, reverse: bool
) -> tuple[Tensor, Tensor, bool]:
    """The gradients of b and, given `y`, of a. With that it also says whether b's is finite."""
    of_b, of_a = new_adjoint(of_y, y, dim)
    if not of_b.numel():
        return of_b, of_a, True
    if y is not None and not y.is_contiguous() and y.stride() != of_b.stride():
        y = new_like(y).copy_(y)
    if a.is_complex():  # of its own elements alone, and not of their repeats
        own = tuple(slice(None if step else 1) for step in a.stride())
        a = a[own].conj_physical().expand(a.shape)
    inputs = _capsule(a), _capsule(of_y), _capsule(y), _capsule(initial)
    outputs = _capsule(of_b), None if y is None else _capsule(of_a)
    finite = _core.tensor_adjoint(*inputs, *outputs, dim, reverse, torch.get_num_threads())
    return of_b, of_a, finite


def _capsule(x: object) -> object:
    return to_dlpack(x) if isinstance(x, Tensor) else x
