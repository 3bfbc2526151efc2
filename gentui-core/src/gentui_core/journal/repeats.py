"""How a journal holds long frames: what one repeats of an earlier one is stored as a reference to that.

Many backends send the whole history or state again and again, in snapshots and in raw events. Stored whole, those
make a journal grow with the square of its turns. This works on a frame's text and never parses it, so that the frame
comes back exactly as it arrived.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

Part = str | tuple[str, int, int]
"""New text, or an earlier frame's id with the start and the end of what is repeated of it."""

_ID_LENGTH = 16
_SHORTEST_FRAME = 2048
"""A shorter frame is always whole. The deltas of a reply then stay plain to read, and depend on no other line."""
_LONGEST_FRAME = 64 * 1024 * 1024
_SHORTEST_REPEAT = 256
_PROBE_LENGTH = 128
_LONGEST_STRIDE = 1024
_MOST_LEFT_BEHIND = 4096
"""A frame takes the place of an earlier one if it repeats all but this much of it."""
_MOST_SEARCHED = 16
"""How many characters of earlier frames are searched, for each character of a new one."""
_ALWAYS_SEARCHED = 1024 * 1024


@dataclass(eq=False)
class _Source:
    """A frame to copy from. As a history grows, each frame that holds it takes the place of the one before."""

    id: str
    text: str


class _Repeat(NamedTuple):
    source: _Source
    source_start: int
    start: int
    length: int


class RepeatWriter:
    """Replaces what a frame repeats by references. Give it the frames in the order in which they are written."""

    def __init__(self) -> None:
        self._sources: dict[int, _Source] = {}
        """By the hash of a probe, which is the text from a colon on, the last frame that had it."""

    def shorten(self, text: str) -> dict[str, Any] | None:
        """Return the fields that stand for a frame's text in its line, or None if that is just the text."""
        if not _SHORTEST_FRAME <= len(text) <= _LONGEST_FRAME:
            return None
        text = _as_read_back(text)
        id = _id_of(text)
        parts = self.note(id, text)
        if all(isinstance(part, str) for part in parts):
            return {"id": id, "data": text}
        return {"id": id, "parts": parts}

    def note(self, id: str, text: str) -> list[Part]:
        """Let later frames refer to this one, and return its parts."""
        repeats, probes = self._search(text)
        parts = _parts_of(text, repeats)

        repeated: Counter[_Source] = Counter()
        for repeat in repeats:
            repeated[repeat.source] += repeat.length
        own = _Source(id, text)
        for source, length in repeated.items():
            if len(source.text) - length <= min(length, _MOST_LEFT_BEHIND):
                source.id = id
                source.text = text
                own = source
        self._sources.update(dict.fromkeys(probes, own))
        return parts

    def _search(self, text: str) -> tuple[list[_Repeat], list[int]]:
        """Return what `text` repeats, and the hashes of the probes that were tried."""
        repeats = []
        probes = []
        allowance = _ALWAYS_SEARCHED + _MOST_SEARCHED * len(text)
        new_since = 0
        position = 0
        while 0 <= position <= len(text) - _PROBE_LENGTH:
            probe = text[position : position + _PROBE_LENGTH]
            probes.append(hash(probe))
            source = self._sources.get(probes[-1])
            repeat = None
            if source is not None and allowance > 0:
                found = source.text.find(probe)
                allowance -= found if found >= 0 else len(source.text)
                if found >= 0:
                    repeat = _repeat_around(text, position, source, found, new_since)
            if repeat is not None and repeat.length >= _SHORTEST_REPEAT:
                repeats.append(repeat)
                new_since = repeat.start + repeat.length
                position = text.find(":", new_since)
            else:
                # The longer nothing repeats, the fewer places are tried. What is passed over is found from behind.
                stride = min((position - new_since) // 16, _LONGEST_STRIDE)
                position = text.find(":", position + 1 + stride)
        return repeats, probes


class RepeatReader:
    """Puts long frames together again. Give it a journal's frames in order."""

    def __init__(self) -> None:
        self.frames: dict[str, str] = {}
        """The texts that a later frame may refer to, by their ids."""

    def text_of(self, line: dict[str, Any]) -> Any:
        """Return the text of a frame's line that has an id. Raises ValueError if its parts do not give that frame."""
        text = self._joined(line["parts"]) if "parts" in line else line.get("data")
        if isinstance(text, str) and _id_of(text) == line["id"]:
            self.frames[line["id"]] = text
        elif "parts" in line:
            raise ValueError("not the frame that was stored")
        return text

    def _joined(self, parts: Any) -> str:
        if not isinstance(parts, list):
            raise ValueError("not a list of parts")
        texts = []
        length = 0
        for part in parts:
            match part:
                case str():
                    texts.append(part)
                case [str(id), int(start), int(end)] if id in self.frames:
                    texts.append(self.frames[id][start:end])
                case _:
                    raise ValueError("not a part of a known frame")
            length += len(texts[-1])
            if length > _LONGEST_FRAME:
                raise ValueError("too long")
        return "".join(texts)


def _id_of(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:_ID_LENGTH]


def _as_read_back(text: str) -> str:
    """Join the halves of each surrogate pair, as reading JSON does. Positions must count the same on both sides."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _parts_of(text: str, repeats: list[_Repeat]) -> list[Part]:
    parts: list[Part] = []
    end = 0
    for source, source_start, start, length in repeats:
        parts.append(text[end:start])
        parts.append((source.id, source_start, source_start + length))
        end = start + length
    parts.append(text[end:])
    return [part for part in parts if part]


def _repeat_around(text: str, position: int, source: _Source, found: int, earliest: int) -> _Repeat:
    """Widen a match as far as it goes in both directions, but not back past `earliest`."""
    before = _agreeing(text, position, source.text, found, min(position - earliest, found), backwards=True)
    after = _agreeing(text, position, source.text, found, min(len(text) - position, len(source.text) - found))
    return _Repeat(source, found - before, position - before, before + after)


def _agreeing(text: str, position: int, other: str, other_position: int, most: int, *, backwards: bool = False) -> int:
    """Count the characters, up to `most`, on which two texts agree from a position in each.

    It compares slices, which grow while they agree and shrink once they do not, to keep the loop over characters in C.
    """
    agreed = 0
    step = _PROBE_LENGTH
    has_differed = False
    while step and agreed < most:
        step = min(step, most - agreed)
        offset = -(agreed + step) if backwards else agreed
        start = position + offset
        if other.startswith(text[start : start + step], other_position + offset):
            agreed += step
            if not has_differed:
                step *= 2
        else:
            has_differed = True
            step //= 2
    return agreed
