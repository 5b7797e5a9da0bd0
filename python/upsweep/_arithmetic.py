"""The types in which sums of products are computed."""

from functools import lru_cache
from typing import Any

import numpy as np

from ._arrays import Array, DType, check_numeric, check_out, packed
from ._casts import exactly
from ._operators import working_type


def packed_as(x: Array, working: DType, name: str) -> Array:
    return packed(exactly(x, working, name))


def _type_of(operand: Any) -> DType | type:
    if isinstance(operand, np.ndarray):
        dtype: DType = operand.dtype
        return dtype
    return np.dtype(np.int8) if type(operand) is int and operand < 0 else type(operand)


def types_of(
    operands: list[Any], out: Array | None, shape: tuple[int, ...], *, widen: bool
) -> tuple[DType, DType]:
    """The type of the result, which has 64-bit integers with `widen`, and the one to compute in."""
    stored = None if out is None else check_out(out, shape)
    return common_types(stored, widen, *map(_type_of, operands))


@lru_cache(maxsize=1024, typed=True)  # since a dtype is equal to a Python type
def common_types(stored: DType | None, widen: bool, *types: DType | type) -> tuple[DType, DType]:
    for dtype in (*types, stored):
        if isinstance(dtype, np.dtype):
            check_numeric(dtype)
    # A Python number stands in as a zero, since NumPy 1 would choose a type by its value.
    result = np.result_type(*(each() if isinstance(each, type) else each for each in types))
    if stored is not None:
        if not np.can_cast(result, stored, "same_kind"):
            raise TypeError(f"out has type {stored}, which cannot hold a result of type {result}")
        result = np.promote_types(result, stored)
    result = result.newbyteorder("=")
    if result.char in "gG":
        raise TypeError(f"upsweep takes {result} only in cumsum and its relatives")
    if widen and result.kind in "biu":
        working: DType = np.dtype(np.uint64 if result.kind == "u" else np.int64)
        return working, working
    return result, working_type(result)
