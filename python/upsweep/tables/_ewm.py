"""Exponentially weighted statistics."""

import math
from numbers import Real
from typing import Any

from .. import _core
from ._call import Call, whole_number
from ._durations import in_ticks, is_duration

# For each way to give the decay: its range in words and as a test, and the alpha that it means.
_DECAYS: dict[str, tuple[str, Any, Any]] = {
    "com": ("at least 0", lambda com: com >= 0, lambda com: 1 / (1 + com)),
    "span": ("at least 1", lambda span: span >= 1, lambda span: 2 / (1 + span)),
    "halflife": ("above 0", lambda life: life > 0, lambda life: -math.expm1(-math.log(2) / life)),
    "alpha": ("above 0 and at most 1", lambda alpha: 0 < alpha <= 1, lambda alpha: alpha),
}


class Ewm:
    """The weights that ``ewm`` describes. Each method gives ``float64``.

    >>> tables.ewm(np.array([1, 3]), alpha=0.5).var()
    array([nan,  2.])
    """

    def __init__(
        self, call: Call, weights: tuple[float, bool, bool], least: int, ticks: float
    ) -> None:
        self._call, self._weights, self._least, self._ticks = call, weights, least, ticks

    def _statistic(self, name: str, bias: bool) -> Any:
        if self._call.times is not None and name != "mean":
            raise NotImplementedError(f"with times there is mean(), but no {name}()")
        options = *self._weights, bool(bias), self._least, self._ticks
        return self._call.statistic(lambda job: _core.table_ewm(job, name, *options), name)

    def mean(self) -> Any:
        return self._statistic("mean", False)

    def var(self, bias: bool = False) -> Any:
        return self._statistic("var", bias)

    def std(self, bias: bool = False) -> Any:
        return self._statistic("std", bias)


def ewm(
    x: Any,
    com: float | None = None,
    span: float | None = None,
    halflife: Any = None,
    alpha: float | None = None,
    min_periods: int | None = 0,
    adjust: bool = True,
    ignore_na: bool = False,
    *,
    by: Any = None,
    times: Any = None,
    threads: int | None = None,
) -> Ewm:
    """Weights that decay with each row of a group, as ``x.groupby(by).ewm(...)``.

    Give one of ``com``, ``span``, ``halflife`` and ``alpha``. With ``times``, which are sorted
    within each group, ``halflife`` is a duration such as ``"4h"``.

    >>> tables.ewm(np.array([2, np.nan, 8, 4]), alpha=0.5, adjust=False, ignore_na=True).mean()
    array([2. , 2. , 5. , 4.5])
    """
    if is_duration(halflife) != (times is not None):
        raise ValueError("times and a halflife that is a duration, such as '4h', need each other")
    decays = {
        "com": com,
        "span": span,
        "halflife": halflife if times is None else None,
        "alpha": alpha,
    }
    given = {name: value for name, value in decays.items() if value is not None}
    if times is not None and given and not adjust:
        raise ValueError("with times and adjust=False, halflife alone gives the decay")
    rate = _alpha(given) if given or times is None else 0.5
    least = whole_number(min_periods or 0, "min_periods", 0)
    call = Call(x, by, threads, times)
    ticks = 1.0
    if call.times is not None and call.times.time is not None:
        ticks = float(in_ticks(halflife, call.times.time, "halflife"))
        if ticks == 0:
            raise ValueError(f"halflife must be above 0, not {halflife}")
    return Ewm(call, (rate, bool(adjust), bool(ignore_na)), least, ticks)


def _alpha(given: dict[str, Any]) -> float:
    if len(given) != 1:
        raise ValueError(
            f"give one of com, span, halflife and alpha, not {' and '.join(given) or 'none'}"
        )
    ((name, value),) = given.items()
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    words, is_valid, to_alpha = _DECAYS[name]
    if not (math.isfinite(value) and is_valid(value)):
        raise ValueError(f"{name} must be finite and {words}, not {value}")
    return float(to_alpha(float(value)))
