"""Takes apart the bytes that the child prints: first into each run's pieces, and then into lines."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gentui_host.printing import HEADER, TEXT

LONGEST_LINE = 10_000


class Piece(NamedTuple):
    """A record of `gentui_host.printing` or, with no `run`, the text between two of them."""

    kind: bytes
    run: int | None
    text: bytes


def split_records(chunks: Iterable[bytes], marker: bytes) -> Iterator[Piece]:
    """Yield each piece as soon as it has arrived. A chunk may end anywhere."""
    waiting = b""
    for chunk in chunks:
        data = waiting + chunk
        position = 0
        while True:
            start = _next_marker(data, position, marker)
            if start > position:
                yield Piece(TEXT, None, data[position:start])
            text_start = start + len(marker) + HEADER.size
            if text_start > len(data):
                break
            kind, run, length = HEADER.unpack_from(data, start + len(marker))
            position = text_start + length
            if position > len(data):
                break
            yield Piece(kind, run, data[text_start:position])
        waiting = data[start:]
    if waiting:
        yield Piece(TEXT, None, waiting)


def _next_marker(data: bytes, position: int, marker: bytes) -> int:
    """Return where the next marker starts, even if `data` ends within it. With none, return the end."""
    start = data.find(marker, position)
    if start >= 0:
        return start
    start = data.rfind(marker[:1], position)
    if start >= 0 and marker.startswith(data[start:]):
        return start
    return len(data)


class LineSplitter:
    """Makes lines, without their line breaks, out of bytes. A very long line is cut into several."""

    def __init__(self) -> None:
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")("replace"), translate=True)
        self._unfinished = ""

    def feed(self, data: bytes) -> list[str]:
        """Return the lines that `data` completes."""
        return self._split(self._decoder.decode(data))

    def flush(self) -> list[str]:
        """Return the last line, if it has no line break."""
        lines = self._split(self._decoder.decode(b"", final=True))
        if self._unfinished:
            lines.append(self._unfinished)
        self._unfinished = ""
        return lines

    def _split(self, text: str) -> list[str]:
        lines = []
        for line in (self._unfinished + text).split("\n"):
            starts = range(0, max(len(line), 1), LONGEST_LINE)
            lines += [line[start : start + LONGEST_LINE] for start in starts]
        self._unfinished = lines.pop()
        return lines
