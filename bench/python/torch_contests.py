"""Usage: torch_contests.py [REGEX]

Times upsweep.torch, forward and backward, beside its peers, in turns. Each allocates its results.
"""

import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
import torch
from timing import Call, duration, median_seconds
from torch import Tensor

import upsweep
import upsweep.torch

Row = tuple[str, Call, list[Call]]  # a title, our call and its peers'


def both_ways(call: Callable[..., Tensor], *inputs: Tensor) -> Call:
    inputs = tuple(x.detach().requires_grad_() for x in inputs)
    of_y = torch.randn_like(call(*inputs))
    return lambda: torch.autograd.grad(call(*inputs), inputs, of_y)


def loop(a: Tensor, b: Tensor) -> Tensor:
    """With unbind, whose gradient is one stack. That of indexing would be far slower."""
    h, states = torch.zeros_like(b[:, 0]), []
    for factor, term in zip(a.unbind(1), b.unbind(1), strict=True):
        states.append(h := torch.addcmul(term, factor, h))
    return torch.stack(states, 1)


def in_log_space(log_a: Tensor, log_b: Tensor) -> Tensor:
    """It is given the logarithms, as in a minGRU."""
    decay = log_a.cumsum(1)
    return (decay + (log_b - decay).logcumsumexp(1)).exp()


def forward_by_hand(a: Any, b: Any, y: Any) -> None:
    for k in numba.prange(a.shape[0]):
        y[k, 0] = b[k, 0]
        for t in range(1, a.shape[1]):
            for c in range(a.shape[2]):
                y[k, t, c] = a[k, t, c] * y[k, t - 1, c] + b[k, t, c]


def backward_by_hand(a: Any, y: Any, of_y: Any, of_a: Any, of_b: Any) -> None:
    for k in numba.prange(a.shape[0]):
        of_b[k, -1] = of_y[k, -1]
        for t in range(a.shape[1] - 1, 0, -1):
            for c in range(a.shape[2]):
                of_a[k, t, c] = of_b[k, t, c] * y[k, t - 1, c]
            for c in range(a.shape[2]):
                of_b[k, t - 1, c] = of_y[k, t - 1, c] + a[k, t, c] * of_b[k, t, c]
        of_a[k, 0] = 0


def with_numba() -> Callable[..., Tensor]:
    jit = numba.njit(parallel=True, fastmath=True, cache=True)
    solve, differentiate = jit(forward_by_hand), jit(backward_by_hand)

    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        y = torch.empty_like(b)
        solve(a.detach().numpy(), b.detach().numpy(), y.numpy())
        ctx.save_for_backward(a, y)
        return y

    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor, Tensor]:
        results = torch.empty_like(of_y), torch.empty_like(of_y)
        differentiate(*(x.detach().numpy() for x in (*ctx.saved_tensors, of_y, *results)))
        return results

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type("ByHand", (torch.autograd.Function,), methods)
    apply: Callable[..., Tensor] = function.apply
    return apply


def recurrences() -> Iterator[Row]:
    by_hand, ours = with_numba(), partial(upsweep.torch.linear_recurrence, dim=1)
    for shape in (
        (8, 1024, 256),
        (64, 128, 64),
        (1, 65536, 16),
        (4, 4096, 100),
        (16, 256, 32),
        (32, 2048, 512),
    ):
        a, b = torch.randn(shape).sigmoid(), torch.rand(shape) + 0.1
        peers = [both_ways(loop, a, b), both_ways(in_log_space, a.log(), b.log())]
        yield f"{shape}", both_ways(ours, a, b), [*peers, both_ways(by_hand, a, b)]


def scans() -> Iterator[Row]:
    for name in ("cumsum", "cumprod", "logcumsumexp"):
        for shape in ((10_000,), (100, 100), (2500, 4), (300, 333), (1 << 22,), (8, 1024, 256)):
            x = torch.randn(shape) if name != "cumprod" else (torch.randn(shape) / 1000).exp()
            for dim in range(len(shape)):
                ours, theirs = (partial(getattr(m, name), dim=dim) for m in (upsweep.torch, torch))
                yield f"`{name}`, {shape}, dim {dim}", both_ways(ours, x), [both_ways(theirs, x)]


def own_operators() -> Iterator[Row]:
    a, b = np.random.default_rng(0).random((2, 1_000_000))

    def compose(first: Any, then: Any) -> Any:
        return first[0] * then[0], then[0] * first[1] + then[1]

    def plain() -> Any:
        gains, offsets, total = np.empty_like(a), np.empty_like(b), (1.0, 0.0)
        for i in range(len(a)):
            gains[i], offsets[i] = total = compose(total, (a[i], b[i]))
        return gains, offsets

    def offsets_on_lists() -> Any:
        y = 0.0
        return np.array([y := p * y + q for p, q in zip(a.tolist(), b.tolist(), strict=True)])

    ours = partial(upsweep.associative_scan, compose, (a, b))
    yield "`associative_scan`, a million affine maps", ours, [plain, offsets_on_lists]


def main(pattern: str = "") -> None:
    print(f"PyTorch {torch.__version__} on {torch.get_num_threads()} threads")
    for peers, rows in (
        (["PyTorch's loop", "the log-space form", "numba"], recurrences()),
        (["PyTorch"], scans()),
        (["a loop of the same operator", "a comprehension for the offsets"], own_operators()),
    ):
        print(f"\n| Work | upsweep | {' | '.join(f'Over {peer}' for peer in peers)} |")
        print(f"|{' --- |' * (2 + len(peers))}")
        for title, ours, theirs in rows:
            if re.search(pattern, title):
                own, *others = median_seconds([ours, *theirs], 7 if len(peers) > 1 else 25)
                ratios = " | ".join(f"{other / own:.1f}x" for other in others)
                print(f"| {title} | {duration(own)} | {ratios} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
