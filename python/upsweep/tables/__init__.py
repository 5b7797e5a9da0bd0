"""Running values in tables, with groups, missing values and windows. The meaning is pandas'.

>>> from upsweep import tables
>>> tables.cumsum(np.array([1, 10, np.nan, 2, 20]), by=["a", "b", "a", "a", "b"])
array([ 1., 10., nan,  3., 30.])

``x`` is a NumPy array, or a pandas, Polars or Arrow column or table. The result is of the same
kind, with its rows in the same order. NaN and null are both missing.

``by`` is a column of keys in any order, or a list of such columns. If ``x`` is a table, ``by`` and
``times`` may name its columns, which the result then leaves out. A row whose key is missing has a
missing result. ``threads`` is an upper limit, and never changes a result.
"""

from ._ewm import Ewm, ewm
from ._rolling import Rolling, rolling
from ._running import bfill, cumcount, cummax, cummin, cumprod, cumsum, ffill

__all__ = [
    "Ewm",
    "Rolling",
    "bfill",
    "cumcount",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "ewm",
    "ffill",
    "rolling",
]
