"""Statistics of a window that slides down the rows."""

import math
from typing import Any

from .. import _core
from ._call import Call, index_of, whole_number
from ._durations import in_ticks, is_duration

_CLOSED = {
    None: (False, True),
    "right": (False, True),
    "left": (True, False),
    "both": (True, True),
    "neither": (False, False),
}
_MOST_TICKS = 2**63 - 1


class Rolling:
    """The windows that ``rolling`` describes. Each method gives ``float64``.

    >>> tables.rolling(np.array([4, 1, 3]), 2).max()
    array([nan,  4.,  3.])
    """

    def __init__(self, call: Call, shape: tuple[int, int, bool, bool, bool]) -> None:
        self._call, self._shape = call, shape

    def _statistic(self, name: str, ddof: int = 1) -> Any:
        lost = min(whole_number(ddof, "ddof", 0), 2**31 - 1)
        return self._call.statistic(
            lambda job: _core.table_rolling(job, name, *self._shape, lost), name
        )

    def sum(self) -> Any:
        return self._statistic("sum")

    def mean(self) -> Any:
        return self._statistic("mean")

    def count(self) -> Any:
        """How many values are present. Here ``min_periods`` counts rows, as in pandas."""
        return self._statistic("count")

    def var(self, ddof: int = 1) -> Any:
        return self._statistic("var", ddof)

    def std(self, ddof: int = 1) -> Any:
        return self._statistic("std", ddof)

    def min(self) -> Any:
        return self._statistic("min")

    def max(self) -> Any:
        return self._statistic("max")


def rolling(
    x: Any,
    window: Any,
    min_periods: int | None = None,
    center: bool = False,
    *,
    closed: str | None = None,
    by: Any = None,
    times: Any = None,
    threads: int | None = None,
) -> Rolling:
    """A window for each row, within its group, as ``x.groupby(by).rolling(window)``.

    ``window`` is a number of rows, or a duration such as ``"5min"`` or a timedelta. A duration
    needs ``times`` that are sorted within each group; the default is pandas' index. A window with
    fewer than ``min_periods`` values has a missing result: by default its length in rows, or 1 for
    a duration. ``closed`` is "right" (the default), "left", "both" or "neither".

    A result depends on no value outside its window.

    >>> tables.rolling(np.array([1, 2, 3, 5]), 2).mean()
    array([nan, 1.5, 2.5, 4. ])
    >>> t = np.array([0, 1, 5, 6], "datetime64[m]")
    >>> tables.rolling(np.array([1, 2, 3, 5]), "5min", times=t).sum()
    array([1., 3., 5., 8.])
    """
    if closed not in _CLOSED:
        raise ValueError(f"closed must be 'right', 'left', 'both' or 'neither', not {closed!r}")
    left, right = _CLOSED[closed]
    least = None if min_periods is None else whole_number(min_periods, "min_periods", 0)
    if not is_duration(window):
        length = whole_number(window, "window", 0)
        if times is not None:
            raise TypeError(f"with times, window must be a duration such as '5min', not {window}")
        if least is not None and least > length:
            raise ValueError(f"min_periods is {least}, which is more than the window of {length}")
        shape = length, length if least is None else least, bool(center), left, right
        return Rolling(Call(x, by, threads), shape)

    if times is None:
        times = index_of(x)
        if times is None or times.dtype.kind not in "mM":
            raise ValueError(f"a window of {window!r} needs times, or an index of them")
    call = Call(x, by, threads, times)
    assert call.times is not None and call.times.time is not None
    sides = 2 if center else 1
    reach = in_ticks(window, call.times.time, "window") / sides
    if reach.denominator != 1:  # an end between two ticks holds the nearer, closed or not
        left, right = True, right or bool(center)
    length = min(sides * math.floor(reach), _MOST_TICKS)
    return Rolling(call, (length, 1 if least is None else least, bool(center), left, right))
