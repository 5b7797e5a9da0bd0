"""How columns and keys lie in memory, as src/python/tables/bindings.cpp reads them."""

from collections.abc import Callable, Container, Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from .._arrays import Array, DType
from .._casts import pieces


class Chunk(NamedTuple):
    """A run of numbers or times, in the memory of the user's column."""

    values: Array
    size: int
    validity: Array | None = None  # Arrow's: a bit for each row from `first_bit`, clear if missing
    first_bit: int = 0
    mask: Array | None = None  # pandas' and NumPy's: true if missing
    has_nat: bool = False  # the least integer is missing
    packed: bool = False  # the values too are bits from `first_bit`


class TextChunk(NamedTuple):
    """A run of strings."""

    items: Array  # a row of bytes for each string, offset or view
    size: int
    validity: Array | None
    first_bit: int
    mask: Array | None
    layout: str  # "fixed", "offsets32", "offsets64" or "views"
    data: list[Array]  # the bytes that offsets or views point into


# ("numbers", chunks); ("categories", chunks), where a negative key is missing; ("text", chunks);
# ("objects", array, those that are missing); ("pair", keys, keys); ("codes", array, bound); or
# ("dictionary", chunks of indices, (rows, first entry, entries) for each, keys of the entries).
Keys: TypeAlias = tuple[Any, ...]

# The lanes, keys and times; the result's values and validity; the limit on threads.
Job: TypeAlias = tuple[
    list[list[Chunk]] | None, Keys | None, list[Chunk] | None, Array, Array | None, int | None
]

# Gives a result's values and validity their library's form. Only Arrow's reals have a validity.
Builder: TypeAlias = Callable[[Array, Array | None], Any]


class Column(NamedTuple):
    """One column, or the several of a matrix."""

    lanes: list[list[Chunk]]  # the chunks of each, of which there is at least one
    shape: tuple[int, ...]  # (rows,), or (columns, rows)
    dtype: DType  # as stored, so that times are integers
    has_gaps: bool  # other than NaN
    build: Builder  # keeps the column's type, as far as the values' dtype does
    time: DType | None = None  # NumPy's name for the unit of its dates or durations
    is_arrow: bool = False


class UnsupportedTypeError(TypeError):
    """The column holds neither numbers nor times."""

    def __init__(self, title: str, dtype: object) -> None:
        super().__init__(title, str(dtype))

    def __str__(self) -> str:
        return "{} has the type {}, but must hold booleans, integers, floats or times".format(
            *self.args
        )


class Library(Protocol):
    """What a module knows about the columns and tables of one library."""

    def labels(self, x: Any, /) -> Container[Any] | None:
        """The names of a table's columns."""

    def without(self, table: Any, labels: list[Any], /) -> Any: ...

    def split(self, x: Any, name: str, /) -> list[tuple[str, Any]]:
        """Each part that `read` takes, with its title for messages."""

    def join(self, x: Any, parts: list[Any], /) -> Any:
        """The reverse, for built results."""

    def alone(self, x: Any, part: Any, /) -> Any:
        """One built result, as a column beside `x`."""

    def read(self, part: Any, title: str, /) -> Column: ...

    def keys(self, part: Any, title: str, /) -> Keys: ...

    def build(self, values: Array, validity: Array | None, /) -> Any:
        """The `Builder` for results whose type is not the input's."""

    def moved(self, part: Any, sources: Callable[[Array], tuple[Array, Array]], /) -> Any:
        """The rows of any type that `sources` picks, given a mask of the missing; or else None."""


def mask_of(validity: Array, rows: slice) -> Array:
    """Which rows are missing. They start at a multiple of 8."""
    bits = ~validity[..., rows.start // 8 : (rows.stop + 7) // 8]
    return np.unpackbits(bits, -1, rows.stop - rows.start, "little").view(bool)


def masks(values: Array, validity: Array | None) -> Iterator[tuple[tuple[Any, slice], Array]]:
    """The index of each piece of a result, and which of its rows are missing."""
    for rows in pieces(values.shape[-1]):
        yield (
            (..., rows),
            np.isnan(values[..., rows]) if validity is None else mask_of(validity, rows),
        )


def whole_mask(values: Array, validity: Array | None) -> Array:
    mask = np.zeros(values.shape, bool)
    if validity is not None or values.dtype.kind == "f":
        for piece, missing in masks(values, validity):
            mask[piece] = missing
    return mask
