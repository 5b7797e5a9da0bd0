"""Trains a small minGRU twice, with upsweep's recurrence and with a plain loop, and times both.

The task is recall. Symbols go by, and a few of them are marked. At each step the model must name
the last marked one, so it has to learn to keep its state over the others.

A minGRU (Feng et al., "Were RNNs All We Needed?", 2024) is a GRU whose gate does not read the
state: h[t] = (1 - z[t]) h[t-1] + z[t] c[t].
"""

import argparse
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn
from tqdm import trange

import upsweep.torch

Solver = Callable[[Tensor, Tensor], Tensor]

SYMBOLS = 8
MARKED = 0.03  # the share of the steps
BATCH = 8
WIDTH = 64


def with_upsweep(a: Tensor, b: Tensor) -> Tensor:
    return upsweep.torch.linear_recurrence(a, b, dim=1)


def with_a_loop(a: Tensor, b: Tensor) -> Tensor:
    h, states = torch.zeros_like(b[:, 0]), []
    for factor, term in zip(a.unbind(1), b.unbind(1), strict=True):
        states.append(h := factor * h + term)
    return torch.stack(states, 1)


def batch(length: int) -> tuple[Tensor, Tensor]:
    """Tokens, of which those from SYMBOLS up are marked, and the answer at each step."""
    symbols, marked = torch.randint(SYMBOLS, (BATCH, length)), torch.rand(BATCH, length) < MARKED
    marked[:, 0] = True
    last_marked = (marked * torch.arange(length)).cummax(1).values
    return symbols + SYMBOLS * marked, symbols.gather(1, last_marked)


def train(name: str, solve: Solver, steps: int, length: int) -> tuple[float, float]:
    """The loss on a new batch, and the seconds that training took."""
    torch.manual_seed(0)
    gate, candidate = (nn.Embedding(2 * SYMBOLS, WIDTH) for _ in range(2))
    answer = nn.Linear(WIDTH, SYMBOLS)
    optimizer = torch.optim.Adam(nn.ModuleList([gate, candidate, answer]).parameters(), lr=0.1)

    def loss_of(tokens: Tensor, wanted: Tensor) -> Tensor:
        z = gate(tokens).sigmoid()
        h = solve(1 - z, z * candidate(tokens))
        return nn.functional.cross_entropy(answer(h).flatten(0, 1), wanted.flatten())

    start = time.perf_counter()
    for _ in (progress := trange(steps, desc=name)):
        optimizer.zero_grad()
        (loss := loss_of(*batch(length))).backward()
        optimizer.step()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
    seconds = time.perf_counter() - start
    return loss_of(*batch(length)).item(), seconds


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--length", type=int, default=512, help="of each sequence")
    options = parser.parse_args(arguments)
    if options.steps < 1 or options.length < 1:
        parser.error("--steps and --length must be positive")
    for name, solve in (("upsweep", with_upsweep), ("plain loop", with_a_loop)):
        loss, seconds = train(name, solve, options.steps, options.length)
        print(f"{name}: loss {loss:.4f} after {seconds:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
