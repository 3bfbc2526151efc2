"""A program's output as plain lines for the model, and the start and end of output that is too long."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from gentui_core.jsonl import private_folder
from gentui_core.text import without_unfinished_sequence

_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B]|[78=>])")
_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
# Nested progress bars draw each frame on a new line, and then move up to draw over it.
_MOVES_UP_AT_LINE_END = re.compile(r"\x1b\[\d*A\n")
_LINE_THAT_MOVES_UP = re.compile(f"^.*{_MOVES_UP_AT_LINE_END.pattern}", re.MULTILINE)
_REDRAWN_LINE = re.compile(r"^.*[\r\b].*", re.MULTILINE)
_OPEN_LINE_CHARACTERS = 8192
_FILE_CHARACTERS = 16_000_000


def plain_output(text: str) -> str:
    """Remove colours and other escape sequences, and keep only the last frame of a line that was redrawn."""
    # Each pass takes the whole text at once, since a flood of output goes through here on the event loop.
    text = text.replace("\r\n", "\n")
    if _MOVES_UP_AT_LINE_END.search(text):
        text = _LINE_THAT_MOVES_UP.sub("", text)
    if "\x1b" in text:
        text = _SEQUENCE.sub("", _TO_FIRST_COLUMN.sub("\r", text))
    if "\r" in text or "\b" in text:
        text = _REDRAWN_LINE.sub(_last_frame, text)
    return text


def _last_frame(line: re.Match[str]) -> str:
    frames = line[0].split("\r")
    drawn = [frame for frame in frames if frame.strip()] or frames
    return _after_backspaces(drawn[-1])


def _after_backspaces(frame: str) -> str:
    if "\b" not in frame:
        return frame
    cells: list[str] = []
    column = 0
    for character in frame:
        if character == "\b":
            column = max(column - 1, 0)
        else:
            cells[column : column + 1] = character
            column += 1
    return "".join(cells)


class Excerpt:
    """The first and last lines of a stream as plain output, at most `limit` characters of them.

    The stream is made plain before it is cut, so that colours and old frames take no room from what matters. If it
    is too long, it is also written to the file `whole`.
    """

    def __init__(self, limit: int, whole: Path) -> None:
        self._whole = whole
        self._written = 0
        self._half = max(limit // 2, 1)
        self._head = ""
        self._tail = ""
        self._characters = 0
        self._line_ends = 0
        self._open_line = ""
        """The raw text since the last line feed. It may yet be redrawn."""

    def add(self, text: str) -> None:
        ended, line_feed, self._open_line = (self._open_line + text).rpartition("\n")
        self._keep(plain_output(ended + line_feed))
        if len(self._open_line) > _OPEN_LINE_CHARACTERS:
            self._shorten_open_line()

    def end(self) -> None:
        self._keep(plain_output(self._open_line))
        self._open_line = ""

    @property
    def text(self) -> str:
        """What was kept. A line in the gap says what is missing, and where it is."""
        if self._characters == len(self._head) + len(self._tail):
            return self._head + self._tail
        head = _whole_lines_of_start(self._head)
        tail = _whole_lines_of_end(self._tail)
        first = head.count("\n") + 1
        last = self._line_ends - tail.count("\n")
        total = self._line_ends if tail.endswith("\n") else self._line_ends + 1
        tail_starts_a_line = len(tail) < len(self._tail)
        if not tail_starts_a_line:
            last += 1
        missing = f"line {first}" if first == last else f"lines {first}-{last}"
        if not (head.endswith("\n") and tail_starts_a_line):
            missing = f"{self._characters - len(head) - len(tail):,} characters in {missing}"
        head = head.removesuffix("\n")
        return f"{head}\n[Left out: {missing} of {total}.{self._where()}]\n{tail}"

    def _where(self) -> str:
        if not self._written:
            return ""
        part = "the whole output" if self._written == self._characters else "the output's start"
        return f" You can view or search {part} in {self._whole}"

    def _shorten_open_line(self) -> None:
        """Drop the open line's old frames. If it is long even so, it is no progress bar, and is kept as it is."""
        settled = without_unfinished_sequence(self._open_line).rstrip("\r")
        rest = self._open_line[len(settled) :]
        frame = plain_output(settled)
        if len(frame) > _OPEN_LINE_CHARACTERS:
            self._keep(frame)
            frame = ""
        self._open_line = frame + rest[-_OPEN_LINE_CHARACTERS // 2 :]

    def _keep(self, text: str) -> None:
        if self._characters + len(text) > 2 * self._half:
            self._write(text)
        self._characters += len(text)
        self._line_ends += text.count("\n")
        room = self._half - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:])[-self._half :]

    def _write(self, text: str) -> None:
        """Add to the file, as long as that has no gap and is not too large. A full disk must not end the run."""
        if self._characters <= 2 * self._half:
            text = self._head + self._tail + text
        elif self._written < self._characters or self._written > _FILE_CHARACTERS:
            return
        with contextlib.suppress(OSError):
            private_folder(self._whole.parent)
            with self._whole.open("a", encoding="utf-8", errors="replace", newline="") as file:
                self._whole.chmod(0o600)
                file.write(text)
            self._written += len(text)


def _whole_lines_of_start(text: str) -> str:
    """Drop the unfinished last line, unless it is most of the text."""
    length = text.rfind("\n") + 1
    return text[:length] if length > len(text) // 2 else text


def _whole_lines_of_end(text: str) -> str:
    """Drop the first line, whose start is missing, unless it is most of the text."""
    length = text.find("\n") + 1
    return text[length:] if length <= len(text) // 2 else text
