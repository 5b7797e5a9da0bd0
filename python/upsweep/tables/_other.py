"""A column of any other library that has the Arrow C data interface. Results are nanoarrow's."""

from typing import Any

import nanoarrow

from .._arrays import Array
from . import _arrow
from ._layout import Column, Keys
from ._numpy import labels, moved, split, without

__all__ = ["alone", "build", "join", "keys", "labels", "moved", "read", "split", "without"]


def join(x: Any, parts: list[Any]) -> Any:
    return parts[0]


def alone(x: Any, part: Any) -> Any:
    return part


def read(part: Any, title: str) -> Column:
    return _arrow.read(part, title, part.schema.type.name.lower(), nanoarrow.Array)


def keys(part: Any, title: str) -> Keys:
    return _arrow.keys(part, title, part.schema.type.name.lower())


def build(values: Array, validity: Array | None) -> Any:
    return _arrow.build(nanoarrow.Array, values, validity)
