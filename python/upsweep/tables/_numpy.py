"""NumPy's vectors, and its matrices as tables of columns. Either may be masked."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._arrays import Array, DType, packed
from .._casts import exact_integers
from .._columns import is_a
from ._layout import Chunk, Column, Keys, TextChunk, UnsupportedTypeError, masks, whole_mask

_NAT = np.iinfo(np.int64).min
_REAL = np.dtype(np.float64)


def labels(x: Any) -> None:
    return None


def without(table: Any, labels: list[Any]) -> Any:
    return table


def split(x: Any, name: str) -> list[tuple[str, Any]]:
    return [(name, x)]


def join(x: Any, parts: list[Any]) -> Any:
    return alone(x, parts[0])


def alone(x: Any, part: Any) -> Any:
    if type(x) is np.ndarray or not _is_masked(x) or _is_masked(part):
        return part
    return np.ma.MaskedArray(part, np.isnan(part))


def moved(part: Any, sources: Callable[[Array], tuple[Array, Array]]) -> None:
    return None


def _is_masked(x: object) -> bool:
    return is_a(x, "numpy.ma", "MaskedArray")


def _unmasked(x: Any) -> tuple[Array, Array | None]:
    if type(x) is np.ndarray:
        return x, None
    if _is_masked(x) and x.mask is not np.ma.nomask:
        return np.asarray(x.data), x.mask
    return np.asarray(x), None


def read(part: Any, title: str) -> Column:
    values, mask = _unmasked(part)
    return column_of(values, mask, title, _build_masked if _is_masked(part) else _build_as)


def column_of(
    values: Array, mask: Array | None, title: str, build: Callable[[DType, Array, Any], Any]
) -> Column:
    """`build` takes the column's dtype before a `Builder`'s arguments."""
    dtype = values.dtype
    if dtype.kind not in "biufmM" or dtype.itemsize > 8 or dtype.isbuiltin == 2:
        raise UnsupportedTypeError(title, dtype)
    if not (dtype.isnative and values.flags.aligned):
        values = packed(values)
        dtype = values.dtype
    time = dtype if dtype.kind in "mM" else None
    if time is not None:
        values = values.view(np.int64)
    if values.ndim == 1:
        lanes = [[_chunk(values, mask, time)]]
    else:
        lane_masks = [None] * values.shape[1] if mask is None else mask.T
        lanes = [[_chunk(*lane, time)] for lane in zip(values.T, lane_masks, strict=True)]
    has_gaps = mask is not None or time is not None
    return Column(lanes, values.shape[::-1], values.dtype, has_gaps, partial(build, dtype), time)


def _chunk(values: Array, mask: Array | None, time: DType | None) -> Chunk:
    dense = None if mask is None else np.ascontiguousarray(mask)
    return Chunk(values, len(values), None, 0, dense, time is not None)


def keys(part: Any, title: str) -> Keys:
    values, mask = _unmasked(part)
    kind = values.dtype.kind
    if kind in "SU" and values.itemsize > 0:
        items = values[:, np.newaxis].view(np.uint8)
        dense = None if mask is None else np.ascontiguousarray(mask)
        return "text", [TextChunk(items, len(values), None, 0, dense, "fixed", [])]
    if kind in "OTSU":  # a masked array lists None where it is masked
        return object_keys(part)
    if kind in "cV" or values.itemsize > 8:
        raise TypeError(f"{title} has the type {values.dtype}, which cannot be a key")
    return "numbers", read(part, title).lanes[0]


def object_keys(values: Array) -> Keys:
    pandas = sys.modules.get("pandas")
    return "objects", values, [None] if pandas is None else [None, pandas.NA, pandas.NaT]


def build(values: Array, validity: Array | None) -> Any:
    """Integers with gaps become floats, as in pandas, or a masked array if that would round."""
    if validity is None or values.dtype.kind == "f":
        return values.T
    limit = exact_integers(_REAL)
    for piece, missing in masks(values, validity):
        values[piece][missing] = 0
        if int(values[piece].max()) > limit or int(values[piece].min()) < -limit:
            return _build_masked(values.dtype, values, validity)
    reals = values.view(_REAL) if values.itemsize == 8 else np.empty(values.shape)
    for piece, missing in masks(values, validity):
        reals[piece] = np.where(missing, np.nan, values[piece])
    return reals.T


def with_nat(values: Array, validity: Array | None) -> Array:
    if validity is not None:
        for piece, missing in masks(values, validity):
            values[piece][missing] = _NAT
    return values


def _build_as(dtype: DType, values: Array, validity: Array | None) -> Any:
    if dtype.kind in "mM":
        return with_nat(values, validity).view(dtype).T
    return build(values, validity)


def _build_masked(dtype: DType, values: Array, validity: Array | None) -> Any:
    typed = values.view(dtype) if dtype.kind in "mM" else values
    return np.ma.MaskedArray(typed.T, whole_mask(values, validity).T)
