"""Writes PNG files of every kind and reads plain ones, straight from the format's specification."""

import struct
import zlib
from pathlib import Path

import numpy as np

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
# Adam7: the first column and row of each pass, and its steps.
PASSES = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def header(width, height, depth=8, kind=RGBA, interlaced=False):
    return SIGNATURE + chunk(
        b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced)
    )


def encode(samples, kind=RGBA, depth=8, chunks=b"", interlaced=False):
    """`samples` has the shape (height, width, channels)."""
    data = b""
    for x, y, across, down in PASSES if interlaced else [(0, 0, 1, 1)]:
        for row in samples[y::down, x::across]:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            data += b"\0" + np.packbits(bits).tobytes() if row.size else b""
    start = header(samples.shape[1], samples.shape[0], depth, kind, interlaced)
    return start + chunks + chunk(b"IDAT", zlib.compress(data)) + chunk(b"IEND")


def predict(method, left, up, corner):
    if method == 4:
        return min((left, up, corner), key=lambda near: abs(left + up - corner - near))
    return (0, left, up, (left + up) // 2)[method]


def decode(path):
    """The samples of an RGB or RGBA file, its depth, and its chunks by name."""
    data, chunks = Path(path).read_bytes()[8:], {}
    while data:
        size, kind = struct.unpack(">I4s", data[:8])
        chunks[kind] = chunks.get(kind, b"") + data[8 : 8 + size]
        data = data[12 + size :]
    width, height, depth, kind = struct.unpack(">IIBB", chunks[b"IHDR"][:10])
    step = {RGB: 3, RGBA: 4}[kind] * depth // 8
    lines = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, -1)
    rows = [[0] * step * (width + 1)]
    for method, *line in lines.tolist():
        above, row = rows[-1], [0] * step
        for i, byte in enumerate(line):
            row.append((byte + predict(method, row[i], above[i + step], above[i])) % 256)
        rows.append(row)
    samples = np.array(rows, np.uint8)[1:, step:].copy().view(f">u{depth // 8}")
    return samples.reshape(height, width, -1).astype(int), depth, chunks
