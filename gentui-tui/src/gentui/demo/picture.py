"""The demo's one image, which is drawn here so that the demo needs neither a file nor Pillow."""

from __future__ import annotations

import math
import struct
import zlib

_WIDTH = 240
_HEIGHT = 120
_HORIZON = 80


def sunset_png() -> bytes:
    rows = bytearray()
    for y in range(_HEIGHT):
        # Each row starts with the number of its filter, and 0 is none.
        rows.append(0)
        for x in range(_WIDTH):
            rows += bytes(_color_at(x, y))
    header = struct.pack(">IIBBBBB", _WIDTH, _HEIGHT, 8, 2, 0, 0, 0)
    chunks = [_chunk(b"IHDR", header), _chunk(b"IDAT", zlib.compress(rows)), _chunk(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def _color_at(x: int, y: int) -> tuple[int, int, int]:
    if y >= _HORIZON:
        return 20, 150 - y, 210 - y
    if math.dist((x, y), (160, 66)) < 28:
        return 255, 225, 140
    return 90 + 2 * y, 60 + y, 150 - y


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
