"""Keeps one copy of each attached file, however many frames repeat it.

Some backends send the whole history back in each snapshot, with every file in it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gentui_core.attachments import file_parts
from gentui_core.conversation.records import Received, Request

# Anything shorter is not worth sharing, and turns up in other text by chance.
_SHORTEST_SHARED = 8


class SharedFrame(Received):
    """A frame that is kept in pieces, so that its files are the very strings that other records hold."""

    def __init__(self, t: float, pieces: Sequence[str]) -> None:
        self.t = t
        self.pieces = pieces

    @property
    def data(self) -> str:  # type: ignore[override]
        return "".join(self.pieces)


def file_sources(request: Request) -> Iterator[dict[str, Any]]:
    """Yield the `source` of each file in a request's messages. Its `value` is the file in base64."""
    for wire in request.messages:
        for part in file_parts(wire.get("content") or ""):
            yield part["source"]


def split_at(text: str, values: Iterable[str]) -> list[str]:
    """Cut a frame's text at each of `values` that it holds. The pieces at the odd indexes are those values."""
    pieces = [text]
    for value in values:
        if not _SHORTEST_SHARED <= len(value) <= len(text):
            continue
        finer = []
        for index, piece in enumerate(pieces):
            if index % 2:
                finer.append(piece)
                continue
            first, *rest = piece.split(value)
            finer.append(first)
            for following in rest:
                finer += [value, following]
        pieces = finer
    return pieces
