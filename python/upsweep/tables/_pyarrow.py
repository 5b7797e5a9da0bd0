"""PyArrow's arrays and tables."""

from collections.abc import Callable
from typing import Any

import pyarrow

from .._arrays import Array
from . import _arrow
from ._layout import Column, Keys


def labels(x: Any) -> list[str] | None:
    return x.column_names if isinstance(x, pyarrow.Table | pyarrow.RecordBatch) else None


def without(table: Any, labels: list[Any]) -> Any:
    return table.select([k for k, label in enumerate(table.column_names) if label not in labels])


def split(x: Any, name: str) -> list[tuple[str, Any]]:
    names = labels(x)
    if names is None:
        return [(name, x)]
    return [(f"column {n!r} of {name}", part) for n, part in zip(names, x.columns, strict=True)]


def join(x: Any, parts: list[Any]) -> Any:
    names = labels(x)
    if names is None:
        return alone(x, parts[0])
    return type(x).from_arrays(parts, names) if parts else x


def alone(x: Any, part: Any) -> Any:
    chunked = isinstance(x, pyarrow.ChunkedArray | pyarrow.Table)
    return pyarrow.chunked_array([part]) if chunked and isinstance(part, pyarrow.Array) else part


def read(part: Any, title: str) -> Column:
    return _arrow.read(part, title, part.type, pyarrow.array)


def keys(part: Any, title: str) -> Keys:
    return _arrow.keys(part, title, part.type)


def build(values: Array, validity: Array | None) -> Any:
    return _arrow.build(pyarrow.array, values, validity)


def moved(part: Any, sources: Callable[[Array], tuple[Array, Array]]) -> Any:
    rows, missing = sources(part.is_null().to_numpy(zero_copy_only=False))
    return part.take(pyarrow.array(rows, mask=missing))
