"""Sparse products."""

from functools import lru_cache
from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._arithmetic import common_types, packed_as, types_of
from ._arrays import (
    LONG_SIZE,
    Array,
    DType,
    Input,
    as_array,
    as_vector,
    deliver,
    packed,
    taken,
    thread_limit,
    writable_directly,
)
from ._casts import PIECE, holds_all


def spmv(
    matrix: Any, x: Input, *, out: Array | None = None, threads: SupportsIndex | None = None
) -> Array:
    """``matrix @ x``, for a SciPy CSR matrix or array and a vector.

    Threads share the entries evenly, however they fall in rows. The matrix is not copied if it
    has the result's type. `out` is given the result, and may overlap `x`.

    >>> from scipy.sparse import csr_array
    >>> upsweep.spmv(csr_array([[1.0, 0.0], [0.0, 0.0], [2.0, 3.0]]), [10.0, 1.0])
    array([10.,  0., 23.])
    """
    if getattr(matrix, "format", None) != "csr":
        raise TypeError(f"spmv takes a SciPy CSR matrix, not {type(matrix).__name__}: use tocsr()")
    vector = as_vector(x, "x")
    shape = matrix.shape
    if shape[1:] != vector.shape:
        raise ValueError(f"a matrix of shape {shape} cannot take x of shape {vector.shape}")
    rows, data = shape[0], matrix.data
    starts, columns = matrix.indptr, matrix.indices
    if out is None or len(data) < LONG_SIZE:  # Ctrl-C may stop a longer one
        y = _core.spmv(starts, columns, data, rows, vector, out, threads, False)
        if y is not None:
            return y
    if out is None and type(data) is np.ndarray and len(data) + len(vector) <= PIECE:
        working, result = _plain_casts(data.dtype, vector.dtype)
        if working is not None:
            entries, copy = data.astype(working, copy=False), vector.astype(working)
            y = _core.spmv(starts, columns, entries, rows, copy, None, threads, False)
            if y is not None:
                return y.astype(result, copy=False)
    return _checked_product(matrix, vector, out, thread_limit(threads))


@lru_cache(maxsize=1024)
def _plain_casts(entries: DType, x: DType) -> tuple[DType | None, DType]:
    """The type to compute a short product in, if no cast needs a check, and that of its result."""
    result, working = common_types(None, False, entries, x)
    plain = working == result and holds_all(working, entries) and holds_all(working, x)
    return working if plain else None, result


def _checked_product(matrix: Any, vector: Array, out: Array | None, limit: int | None) -> Array:
    """Refuses or converts what the compiled module does not take as it is."""
    rows = matrix.shape[0]
    parts = (matrix.indptr, matrix.indices, matrix.data)
    starts, columns, entries = (as_array(part, "the matrix") for part in parts)
    index = np.promote_types(np.promote_types(starts.dtype, columns.dtype), np.int32)
    used = slice(starts.item(-1))
    starts, columns, entries = packed(starts, index), packed(columns[used], index), entries[used]
    result, working = types_of([entries, vector], out, (rows,), widen=False)
    entries, vector = packed_as(entries, working, "the matrix"), packed_as(vector, working, "x")

    direct = (
        out is not None
        and len(entries) < LONG_SIZE
        and out.flags.c_contiguous
        and writable_directly(out, working, vector, False)
        and not any(np.may_share_memory(x, out) for x in (starts, columns, entries, vector))
    )
    y = out if out is not None and direct else np.empty(rows, working)
    taken(_core.spmv(starts, columns, entries, rows, vector, np.asarray(y), limit, not direct))
    return deliver(y, result, out)
