"""Data, memory layouts and comparisons that the tests share."""

import contextlib
import subprocess
import sys
import textwrap
import tracemalloc

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import upsweep

if int(np.__version__.split(".")[0]) >= 2:
    with contextlib.suppress(ImportError):
        import ml_dtypes  # noqa: F401  # NumPy then knows its types by name

# From the catalogues: the types that NumPy has here, and for each operator the kernel on each.
TYPES = {
    name: np.dtype(name)
    for kernels in upsweep._core.operators.values()
    for name in (kernel.reads for kernel in kernels)
    if name in np.sctypeDict
}
OWN_KERNELS = {
    op: {TYPES[kernel.reads]: kernel for kernel in kernels[::-1] if kernel.reads in TYPES}
    for op, kernels in upsweep._core.operators.items()
}
FUNCTIONS = [function for function in vars(upsweep._running).values() if hasattr(function, "op")]

INTEGERS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
REALS = [*INTEGERS, "f2", "f4", "f8", "g"]
NUMBERS = [*REALS, "c8", "c16", "G"]

# The functions that NumPy has as a ufunc.
SCANS = {
    "sum": (upsweep.cumsum, np.add),
    "prod": (upsweep.cumprod, np.multiply),
    "max": (upsweep.cummax, np.maximum),
    "min": (upsweep.cummin, np.minimum),
    "logsumexp": (upsweep.logcumsumexp, np.logaddexp),
}


def sample(dtype, shape, op="sum", seed=0):
    """Values whose scan is exact, logarithms aside, so that any order gives NumPy's answer."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu" and op != "logsumexp":
        bounds = np.iinfo(dtype)
        x = rng.integers(bounds.min, bounds.max, shape, dtype, endpoint=True)
        return np.asarray(x | dtype.type(1) if op == "prod" else x)  # even factors soon give 0
    if dtype.kind in "bu":
        return np.asarray(rng.random(shape) < (0.9 if op in ("prod", "min") else 0.2), dtype)
    choices = [-1, 1] if op == "prod" else [-3, -2, -1, 0, 1, 2, 3]
    return np.asarray(
        rng.choice([*choices, 1j, -1j] if dtype.kind == "c" else choices, shape), dtype
    )


def _unaligned(x):
    return np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)


def _field(x):
    return np.zeros(x.shape, [("other", x.real.dtype), ("x", x.dtype)], order="C")["x"]


LAYOUTS = {
    "C": lambda x: np.empty(x.shape, x.dtype),
    "Fortran": lambda x: np.empty(x.shape, x.dtype, order="F"),
    "reversed": lambda x: np.empty(x.size, x.dtype)[::-1].reshape(x.shape),
    "strided": lambda x: np.empty((*x.shape, 3), x.dtype)[..., 1],
    "swapped": lambda x: np.empty(x.shape, x.dtype.newbyteorder()),
    "unaligned": _unaligned,
    "field": _field,
}


def laid_out(x, layout):
    copy = LAYOUTS[layout](x)
    copy[...] = x
    return copy


def assert_same(got, expected, rounds=False):
    assert type(got) is np.ndarray
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    if rounds:
        tolerance = 16 * float(np.finfo(got.dtype).eps)
        assert_allclose(got, expected, rtol=tolerance, atol=tolerance)
    elif not np.array_equal(got, expected):
        assert_array_equal(got, expected)


def allocated_by(call):
    """The most bytes that NumPy and Python hold at once during the call."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def run_program(*parts):
    """Runs the parts in a new Python, which must end cleanly."""
    program = "\n".join(map(textwrap.dedent, parts))
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr.decode()) == (0, "")
