"""Scans and linear recurrences as PyTorch operators, for tensors on the CPU.

>>> import torch, upsweep.torch
>>> a = torch.tensor(0.5, requires_grad=True)
>>> y = upsweep.torch.linear_recurrence(a, torch.tensor([1.0, 0.0, 0.0]))
>>> y.tolist(), torch.autograd.grad(y[-1], a)
([1.0, 0.5, 0.25], (tensor(1.),))

They have derivatives of any order in both modes, and work under `torch.func` and `torch.compile`.
They run on PyTorch's own threads, as many as `torch.get_num_threads()`, which never changes a bit.
"""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError(
        "upsweep.torch needs PyTorch: pip install 'upsweep[torch]'", name="torch"
    )

from ._functions import cumprod, cumsum, linear_recurrence, logcumsumexp

__all__ = ["cumprod", "cumsum", "linear_recurrence", "logcumsumexp"]
