"""Any column with the Arrow C data interface, read and written in place through nanoarrow."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import nanoarrow
import numpy as np

from .._arrays import Array, DType, packed
from ._layout import Chunk, Column, Keys, TextChunk, UnsupportedTypeError

# By the interface's format strings.
_NUMBERS = dict(zip("bcsilCSILefg", map(np.dtype, "?bhiqBHIQefd"), strict=True))
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns", "D": "D"}
_SHORT_TIMES = ("tdD", "tts", "ttm")  # of 32 bits
_TEXT = {"u": 4, "z": 4, "U": 8, "Z": 8, "vu": 16, "vz": 16}  # bytes in an offset or a view
_LAYOUTS = {4: "offsets32", 8: "offsets64", 16: "views"}
_BYTE = np.dtype(np.uint8)


@cache
def _types(code: str) -> tuple[DType | None, DType | None]:
    """How a format's values are stored, and NumPy's type for them if they are times."""
    if code[:2] not in ("td", "ts", "tt", "tD"):
        return _NUMBERS.get(code), None
    stored = np.dtype(np.int32 if code in _SHORT_TIMES else np.int64)
    return stored, np.dtype(f"{'m' if code[1] == 'D' else 'M'}8[{_UNITS[code[2]]}]")


def _buffer(view: Any, k: int, dtype: DType = _BYTE) -> Array:
    return np.frombuffer(view.buffer(k), dtype)


def _validity(view: Any) -> Array | None:
    return _buffer(view, 0) if view.null_count else None


def _chunks(views: Iterable[Any], dtype: DType) -> list[Chunk]:
    chunks = []
    for view in views:
        first, size = view.offset, view.length
        if size == 0:
            continue
        if dtype.kind == "b":
            chunks.append(Chunk(_buffer(view, 1), size, _validity(view), first, packed=True))
        else:
            values = _buffer(view, 1, dtype)[first : first + size]
            values = values if values.flags.aligned else packed(values)
            chunks.append(Chunk(values, size, _validity(view), first))
    return chunks or [Chunk(np.empty(0, dtype), 0)]


def _text_chunk(view: Any, width: int | None) -> TextChunk:
    """Without the `width` of its offsets or views, it holds its strings themselves."""
    layout = "fixed" if width is None else _LAYOUTS[width]
    width = width or view.layout.element_size_bits[1] // 8
    items = _buffer(view, 1)[view.offset * width :][: view.length * width].reshape(
        view.length, width
    )
    end = view.n_buffers - (layout == "views")  # the last of those holds the others' sizes
    data = [_buffer(view, k) for k in range(2, end)]
    return TextChunk(items, view.length, _validity(view), view.offset, None, layout, data)


def _nulls(arrays: Iterable[Any]) -> list[Chunk]:
    size = sum(array.length for array in arrays)
    return [Chunk(np.broadcast_to(np.nan, size), size)]


def read(part: Any, title: str, described: object, finish: Any) -> Column:
    """`finish` gives an Arrow array the class of `part`. `described` is its type, for messages."""
    with nanoarrow.c_array_stream(part) as stream:
        schema = stream.get_schema()
        dtype, time = _types(schema.format)
        extended = schema.metadata is not None and b"ARROW:extension:name" in schema.metadata
        if schema.format == "n":  # its running values are nulls too
            nulls = _nulls(stream)
            return Column(
                [nulls], (nulls[0].size,), _NUMBERS["g"], False, lambda *_: part, None, True
            )
        if dtype is None or schema.dictionary is not None or extended:
            raise UnsupportedTypeError(title, described)
        chunks = _chunks((array.view() for array in stream), dtype)
    size, has_gaps = 0, False
    for chunk in chunks:
        size += chunk.size
        has_gaps |= chunk.validity is not None
    builder = partial(build, finish, schema=None if time is None else schema)
    return Column([chunks], (size,), dtype, has_gaps, builder, time, is_arrow=True)


def keys(part: Any, title: str, described: object) -> Keys:
    with nanoarrow.c_array_stream(part) as stream:
        found = _keys(stream.get_schema(), stream)
    if found is None:
        raise TypeError(f"{title} has the type {described}, which cannot be a key")
    return found


def _keys(schema: Any, arrays: Iterable[Any]) -> Keys | None:
    code = schema.format
    dtype, _ = _types(code)
    views = (array.view() for array in arrays if array.length)
    if code == "n":
        return "numbers", _nulls(arrays)
    if code in _TEXT or code[:2] in ("w:", "d:"):  # the last two are fixed strings and decimals
        return "text", [_text_chunk(view, _TEXT.get(code)) for view in views]
    if dtype is None:
        return None
    if schema.dictionary is None:
        return "numbers", _chunks(views, dtype)
    return _dictionary_keys(schema, [array for array in arrays if array.length], dtype)


def _dictionary_keys(schema: Any, arrays: list[Any], dtype: DType) -> Keys | None:
    starts: dict[tuple[int, ...], int] = {}  # chunks often share a dictionary
    dictionaries, parts, entries = [], [], 0
    for array in arrays:
        own = array.dictionary
        identity = (own.offset, own.length, *own.buffers)
        if identity not in starts:
            starts[identity] = entries
            dictionaries.append(own)
            entries += own.length
        parts.append((array.length, starts[identity], own.length))
    inner = _keys(schema.dictionary, dictionaries)
    indices = _chunks((array.view() for array in arrays), dtype)
    return None if inner is None else ("dictionary", indices, parts, inner)


@cache
def _schema_of(dtype: DType) -> Any:
    code = next(code for code, own in _NUMBERS.items() if own == dtype)
    return nanoarrow.c_schema(nanoarrow.bool_()).modify(format=code)


def build(finish: Any, values: Array, validity: Array | None, schema: Any = None) -> Any:
    data = np.packbits(values, bitorder="little") if values.dtype.kind == "b" else values
    typed = schema or _schema_of(values.dtype)
    buffers = [validity, data.view(_BYTE)]
    return finish(nanoarrow.c_array_from_buffers(typed, len(values), buffers))
