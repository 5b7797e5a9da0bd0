"""Spans of time, as exact numbers of a column's ticks."""

import datetime
import re
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from .._arrays import DType

# In attoseconds, by NumPy's names.
_UNITS: dict[str, int] = {
    unit: 1000**k for k, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])
}
_UNITS |= {
    unit: n * _UNITS["s"] for unit, n in [("m", 60), ("h", 3600), ("D", 86400), ("W", 604800)]
}
_SPELLINGS = {
    "W": "W w week weeks",
    "D": "D d day days",
    "h": "h H hr hour hours",
    "m": "min m T minute minutes",
    "s": "s S sec second seconds",
    "ms": "ms millisecond milliseconds",
    "us": "us microsecond microseconds",
    "ns": "ns nanosecond nanoseconds",
}
_WORDS = {word: _UNITS[unit] for unit, words in _SPELLINGS.items() for word in words.split()}
_DURATIONS = (str, datetime.timedelta, np.timedelta64)
_TERM = re.compile(r"(\d+(?:\.\d*)?|\.\d+)? *([A-Za-z]+) *")


def is_duration(value: object) -> bool:
    """A string, a timedelta of Python, NumPy or pandas, or one of pandas' offsets."""
    return isinstance(value, _DURATIONS) or (
        type(value) is not int and hasattr(type(value), "nanos")
    )


def in_ticks(value: Any, time: DType, name: str) -> Fraction:
    span = _attoseconds(value, name)
    if span < 0:
        raise ValueError(f"{name} must not be negative, but is {value}")
    return Fraction(span, _tick(time, "times"))


def _attoseconds(value: Any, name: str) -> int | Fraction:
    if isinstance(value, str):
        return _parsed(value, name)
    if hasattr(value, "to_timedelta64"):  # pandas' has nanoseconds too
        value = value.to_timedelta64()
    if isinstance(value, datetime.timedelta):
        return value // datetime.timedelta(microseconds=1) * _UNITS["us"]
    if isinstance(value, np.timedelta64):
        if np.isnat(value):
            raise ValueError(f"{name} is NaT")
        return int(value.astype(np.int64)) * _tick(value.dtype, name)
    return int(value.nanos) * _UNITS["ns"]


def _tick(time: DType, name: str) -> int:
    unit, count = np.datetime_data(time)
    if unit not in _UNITS:
        raise ValueError(f"{name} has the type {time}, whose unit has no fixed length")
    return count * _UNITS[unit]


@lru_cache
def _parsed(text: str, name: str) -> Fraction:
    terms = _TERM.findall(text)
    if not terms or _TERM.sub("", text).strip() or any(word not in _WORDS for _, word in terms):
        raise ValueError(
            f"{name} is {text!r}, which is no fixed duration such as '500ms', '1h30min' or '7D'"
        )
    return sum((Fraction(number or 1) * _WORDS[word] for number, word in terms), Fraction())
