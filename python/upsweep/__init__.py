"""A faster cumsum whose error does not grow with length, and the scans that NumPy lacks.

>>> import numpy as np, upsweep
>>> upsweep.cumsum([1, 2, 3, 4])
array([ 1,  3,  6, 10])

Results have the same bits at any thread count and on any instruction set. A compiled call takes
``threads``, an upper limit; the default is UPSWEEP_NUM_THREADS, or else every core that the
process may use. For tensors with gradients, import `upsweep.torch`.
"""

from . import _core, signal, tables
from ._associative import associative_scan
from ._fenwick import Fenwick
from ._recurrences import linear_recurrence, polyval
from ._running import (
    cumargmax,
    cumargmin,
    cummax,
    cummin,
    cumprod,
    cumsum,
    logcumsumexp,
    nancumprod,
    nancumsum,
)
from ._segments import segmented_scan
from ._sparse import spmv

__version__: str = _core.version

__all__ = [
    "Fenwick",
    "associative_scan",
    "cumargmax",
    "cumargmin",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "linear_recurrence",
    "logcumsumexp",
    "nancumprod",
    "nancumsum",
    "polyval",
    "segmented_scan",
    "signal",
    "spmv",
    "tables",
]
