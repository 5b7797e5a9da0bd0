"""Polars' series and frames."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars

from .._arrays import Array
from . import _arrow
from ._layout import Column, Keys

_CODED = (polars.Categorical, polars.Enum)


def labels(x: Any) -> set[str] | None:
    return set(x.columns) if isinstance(x, polars.DataFrame) else None


def without(table: Any, labels: list[Any]) -> Any:
    return polars.DataFrame([part for part in table.get_columns() if part.name not in labels])


def split(x: Any, name: str) -> list[tuple[str, Any]]:
    if isinstance(x, polars.Series):
        return [(name, x)]
    return [(f"column {part.name!r} of {name}", part) for part in x.get_columns()]


def join(x: Any, parts: list[Any]) -> Any:
    if isinstance(x, polars.Series):
        return alone(x, parts[0])
    return polars.DataFrame(dict(zip(x.columns, parts, strict=True)))


def alone(x: Any, part: Any) -> Any:
    return part.alias(x.name) if isinstance(x, polars.Series) else part


def read(part: Any, title: str) -> Column:
    return _arrow.read(part, title, part.dtype, polars.Series)


def keys(part: Any, title: str) -> Keys:
    dtype = part.dtype
    if isinstance(dtype, polars.Object):  # Arrow would be given their addresses
        raise TypeError(f"{title} has the type {dtype}, which cannot be a key")
    coded = isinstance(dtype, _CODED)
    return _arrow.keys(part.to_physical() if coded else part, title, dtype)


def build(values: Array, validity: Array | None) -> Any:
    return _arrow.build(polars.Series, values, validity)


def moved(part: Any, sources: Callable[[Array], tuple[Array, Array]]) -> Any:
    rows, missing = sources(part.is_null().to_numpy())
    return part.gather(polars.Series(rows).scatter(np.flatnonzero(missing), None))
