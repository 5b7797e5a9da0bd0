"""Registers operators with PyTorch's dispatcher. Only this file uses PyTorch's private names.

`torch.library.register_autograd` has no forward mode, and `torch.compile` refuses a
`torch.autograd.Function` that has one. So the derivatives are the operator's own Autograd kernel,
as with PyTorch's built-in ones. `torch.func` then calls that once for each transform.
"""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _has_storage,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction
from torch.compiler import is_compiling
from torch.overrides import has_torch_function

from .. import _core

_LIBRARY = torch.library.Library("upsweep", "DEF")

_BELOW_AUTOGRAD = torch._C._after_autograd_keyset

# The keys of a call that no tracer, transform, mode or subclass is watching.
_ONLY_CPU = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_PLAIN = _ONLY_CPU.add(torch._C.DispatchKey.AutogradCPU).raw_repr()
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)


class Operator:
    """The parts of an operator. Its tensors have one rank, and it ends with `dim` and `reverse`."""

    schema: ClassVar[str]
    operator: ClassVar[Any]
    call: ClassVar[Callable[..., Any]]  # the same, but quicker

    allocate: ClassVar[Callable[..., Any]]  # its results, uninitialised
    compute: ClassVar[Callable[..., Any]]  # on the CPU

    # Either it has derivatives of its own, as a torch.autograd.Function...
    save: ClassVar[Callable[..., None]]  # (ctx, result, *arguments)
    backward: ClassVar[Callable[..., Any]]  # gives None, and then a gradient for each argument
    tangent: ClassVar[Callable[..., Tensor]]  # (ctx, *saved, *tangents)
    # ...or it has the same result in terms of other operators, for when any is wanted.
    composed: ClassVar[Callable[..., Any] | None] = None

    def __init_subclass__(cls) -> None:
        name = _LIBRARY.define(cls.schema, tags=(torch.Tag.pt2_compliant_tag,))
        cls.operator = operator = getattr(torch.ops.upsweep, name).default
        _LIBRARY.impl(name, cls.compute, "CPU")
        torch.library.register_fake(operator, cls.allocate, lib=_LIBRARY)
        torch.library.register_vmap(operator, _batched(operator), lib=_LIBRARY)
        differentiated = _by_composition(cls) if cls.composed else _by_derivatives(cls)

        def kernel(keys: Any, *arguments: Any) -> Any:
            if keys.raw_repr() == _PLAIN:
                return differentiated(None, *arguments)
            with enable_single_level_autograd_function():
                return differentiated(keys, *arguments)

        _LIBRARY.impl(name, kernel, "Autograd", with_keyset=True)
        cls.call = _with_shortcut(operator, cls.compute, differentiated)


def _with_shortcut(
    operator: Any, compute: Callable[..., Any], differentiated: Callable[..., Any]
) -> Callable[..., Any]:
    """Skips the dispatcher where it would add nothing: a trip through it and back to Python takes
    as long as a scan of 50,000 floats."""

    def call(*arguments: Any) -> Any:
        if (
            is_compiling()
            or _len_torch_dispatch_stack()
            or _are_functorch_transforms_active()
            or _is_tracing()
            or has_torch_function(arguments)
        ):
            return operator(*arguments)
        wanted = forward_ad._current_level >= 0
        for x in arguments[:-2]:
            if x is None:
                continue
            stored = type(x) in _PLAIN_TYPES and x.is_cpu and _has_storage(x) and x.data_ptr()
            if not stored or x.is_conj() or x.is_neg():
                return operator(*arguments)
            wanted = wanted or (x.requires_grad and torch.is_grad_enabled())
        return differentiated(None, *arguments) if wanted else compute(*arguments)

    return call


def _below_autograd(operator: Any, keys: Any, arguments: Sequence[Any]) -> Any:
    with torch._C._AutoDispatchBelowAutograd():
        return operator.redispatch(keys & _BELOW_AUTOGRAD, *arguments)


# Each of these two gives a function of the call's keys, or None if those are plain, and then of the
# operator's arguments.


def _by_derivatives(parts: type[Operator]) -> Callable[..., Any]:
    def forward(ctx: Any, keys: Any, *given: Any) -> Any:
        if keys is None:
            result = parts.compute(*given)
        else:  # a Function turns both modes off, but an outer transform may need them
            with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
                result = _below_autograd(parts.operator, keys, given)
        parts.save(ctx, result, *given)
        return result

    def jvp(ctx: Any, _: None, *tangents: Any) -> Tensor:
        with forward_ad._set_fwd_grad_enabled(True):  # or a second derivative would be zero
            saved = [x if x is None else _dual(x).primal for x in ctx.saved_tensors]
            return parts.tangent(ctx, *saved, *tangents[:-2])

    # A whole Function would hand the call to torch.func, which has already dispatched it. Its base
    # does not, but lacks the key that compiled autograd asks for.
    key = torch.autograd.Function._compiled_autograd_key
    methods = {each.__name__: staticmethod(each) for each in (forward, parts.backward, jvp, key)}
    function: Any = type(parts.__name__, (_SingleLevelFunction,), methods)
    apply: Callable[..., Any] = function.apply
    return apply


def _by_composition(parts: Any) -> Callable[..., Any]:
    def apply(keys: Any, *given: Any) -> Any:
        records = torch.is_grad_enabled()
        for x in given[:-2]:
            if x is not None and ((records and x.requires_grad) or _dual(x).tangent is not None):
                return parts.composed(*given)
        if keys is None:
            return parts.compute(*given)
        return _below_autograd(parts.operator, keys, given)

    return apply


def _dual(x: Tensor) -> Any:
    return forward_ad.unpack_dual(x, level=0)


def _batched(operator: Any) -> Callable[..., Any]:
    """The rule for vmap: a batch is one more dimension of every tensor."""

    def rule(info: Any, places: Sequence[int | None], *arguments: Any) -> Any:
        *tensors, dim, reverse = arguments
        for k, (x, place) in enumerate(zip(tensors, places, strict=False)):
            if x is not None:
                whole = place is None
                tensors[k] = x.expand(info.batch_size, *x.shape) if whole else x.movedim(place, 0)
        result = operator(*tensors, dim + 1, reverse)
        return result, (0,) * len(result) if isinstance(result, tuple) else 0

    return rule


def _share_threads() -> None:
    """Finds the OpenMP runtime as the dynamic linker did for PyTorch: a preloaded one first."""
    for library in (None, torch._C.__file__):
        if region := getattr(ctypes.CDLL(library), "GOMP_parallel", None):
            _core.use_openmp(ctypes.cast(region, ctypes.c_void_p).value or 0)
            return


if torch.backends.openmp.is_available():
    _share_threads()
