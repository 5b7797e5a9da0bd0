"""Whose threads do the work, and how many."""

import subprocess
import sys

import pytest
import torch
from loops import SCANS, inputs_of, pair, with_gradients
from torch.testing import assert_close

import upsweep.torch as ut

CENSUS = """
import os, time, torch, upsweep.torch as ut
def tasks(): return {t: int(open(f"/proc/self/task/{t}/schedstat").read().split()[0])
                     for t in os.listdir("/proc/self/task")}
def others_share():
    before = tasks()
    for _ in range(3): ut.logcumsumexp(x, 1), ut.linear_recurrence(x, x, dim=1)
    spent = {t: ns - before[t] for t, ns in tasks().items()}  # a new thread is a KeyError
    return 1 - spent[str(os.getpid())] / sum(spent.values())
torch.set_num_threads(2)
x = torch.rand(64, 1 << 16).sin()
print(others_share())
torch.set_num_threads(1)
print(others_share())
"""


@pytest.mark.skipif(torch.get_num_threads() < 2, reason="needs two cores")
def test_the_work_runs_on_as_many_of_pytorchs_threads_as_it_allows(monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")  # so that only work takes time
    monkeypatch.setenv("KMP_BLOCKTIME", "0")
    printed = subprocess.run([sys.executable, "-c", CENSUS], check=True, stdout=subprocess.PIPE)
    two, one = map(float, printed.stdout.split())
    assert two > 0.1 and one < 0.02


@pytest.mark.parametrize("name", [*SCANS, "linear_recurrence"])
@pytest.mark.parametrize(
    ("shape", "dim"), [((4_000_000,), 0), ((4, 1100, 500), 1), ((500, 4000), 1)]
)
def test_the_thread_count_changes_no_bit(name, shape, dim):
    first, *rest = inputs_of(name, shape, dim, torch.float32)
    inputs, of_y = [(first / 1000).exp() if name == "cumprod" else first, *rest], first.detach()
    found = []
    for count in (1, 2, 3):
        torch.set_num_threads(count)
        found.append(with_gradients(pair(name, dim)[0], inputs, of_y))
    assert_close(found[1:], [found[0]] * 2, rtol=0, atol=0)


class Returns(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, k):
        return ut.linear_recurrence(0.5, torch.full((1 << 22,), float(k)), reverse=True)[0]


def test_forked_workers_after_the_parent_has_used_its_threads():
    assert Returns()[1] == 2
    loader = torch.utils.data.DataLoader(
        Returns(), num_workers=2, multiprocessing_context="fork", timeout=60
    )
    assert [y.item() for y in loader] == [0, 2, 4, 6]
