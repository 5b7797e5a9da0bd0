"""Plain loops in PyTorch, whose derivatives are autograd's, and the calls that they check."""

import torch

import upsweep.torch as ut

SCANS = ["cumsum", "cumprod", "logcumsumexp"]
REALS = [torch.float32, torch.float64]
HALVES = [torch.float16, torch.bfloat16]
COMPLEX = [torch.complex64, torch.complex128]


def recurrence(a, b, initial=None, dim=-1, reverse=False):
    a, b = torch.broadcast_tensors(a, b)
    steps = list(zip(a.unbind(dim), b.unbind(dim), strict=True))
    y, outputs = 0 if initial is None else initial, []
    for factor, term in steps[::-1] if reverse else steps:
        outputs.append(y := factor * y + term)
    return torch.stack(outputs[::-1] if reverse else outputs, dim)


def scan(name, x, dim, reverse=False):
    own = getattr(torch, name)
    return own(x.flip(dim), dim).flip(dim) if reverse else own(x, dim)


def pair(name, dim=-1, reverse=False):
    """Our call and its reference, each as a function of tensors alone."""
    if name == "linear_recurrence":
        return (
            lambda a, b, initial: ut.linear_recurrence(a, b, initial, dim, reverse),
            lambda a, b, initial: recurrence(a, b, initial, dim, reverse),
        )
    ours = getattr(ut, name)
    return lambda x: ours(x, dim, reverse=reverse), lambda x: scan(name, x, dim, reverse)


def inputs_of(name, shape, dim=-1, dtype=torch.float64):
    x = torch.randn(shape, dtype=dtype)
    if name != "linear_recurrence":
        return (x.requires_grad_(),)
    slices = [n for k, n in enumerate(shape) if k != dim % len(shape)]
    a = torch.randn(shape, dtype=dtype) / 2
    return tuple(t.requires_grad_() for t in (a, x, torch.randn(slices, dtype=dtype)))


def with_gradients(call, inputs, of_y):
    inputs = [x.detach().requires_grad_() for x in inputs]
    y = call(*inputs)
    return y.detach(), *torch.autograd.grad(y, inputs, of_y.to(y.dtype))


def rearranged(x, rng):
    """The same values, with the dimensions in a random order in memory, and perhaps gaps."""
    order = rng.sample(range(x.ndim), x.ndim)
    steps = [rng.choice([1, 1, 1, 2]) for _ in order]
    room = torch.empty_permuted([n * s + 1 for n, s in zip(x.shape, steps, strict=True)], order)
    if rng.random() < 0.5:
        return torch.empty_permuted(x.shape, order, dtype=x.dtype).copy_(x)
    return room.to(x.dtype)[tuple(slice(1, None, s) for s in steps)].copy_(x)
