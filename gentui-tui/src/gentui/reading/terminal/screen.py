"""A terminal's rows and cursor, as far as colours and progress bars need them."""

from __future__ import annotations

import re
from collections import deque
from itertools import islice

from rich.cells import cell_len

from gentui.reading.terminal.row import SECOND_HALF, TAB_SIZE, Row, Run, cells_of
from gentui.reading.terminal.sequences import SEQUENCE
from gentui.reading.terminal.style import PLAIN, restyled
from gentui_core.text import one_line, visible

# As in a real terminal, the screen's size bounds what one sequence can cost, and what it can reach.
HEIGHT = 100
_WIDTH = 1000
_FURTHEST_COLUMN = 200
"""How far the cursor can be moved along a row that has less text than that."""

_NUMBERS = re.compile("[0-9;:]*")
_STRING_NAMES = {"]": "OSC", "P": "DCS", "X": "SOS", "^": "PM", "_": "APC"}
_LONGEST_STRING = 80


class Screen:
    """Takes a program's output, and gives the rows that are left.

    A clear of the screen, or a jump to a numbered row, erases nothing. It starts a new row.
    """

    def __init__(self) -> None:
        self._settled: list[list[Run]] = []
        """The rows that the cursor can no longer reach."""
        self._rows = deque([Row()])
        self._y = 0
        self._x = 0
        self._scrolled = 0
        self._saved: tuple[int, int] | None = None
        self._moves = 0
        self._style = PLAIN
        self._padded_width: int | None = None
        """The program's idea of the screen's width. uv pads each bar to it, and counts on a wrap in place of "\\n"."""

    def feed(self, text: str) -> None:
        position = 0
        for match in SEQUENCE.finditer(text):
            start, end = match.span()
            if start > position:
                self._write(text[position:start])
            position = end
            kind = match.lastgroup
            if kind == "command":
                self._apply_command(match["command"], match["parameters"])
            elif kind == "control":
                self._apply_control(match["control"][-1])
            elif kind == "payload":
                self._note_string(match["opener"], match["payload"])
        if position < len(text):
            self._write(text[position:])

    def finish(self) -> list[list[Run]]:
        """Return all the rows, without the empty ones under the cursor."""
        rows_below = len(self._rows) - 1 - self._y
        while self._rows:
            self._settle_top_row()
        while rows_below and len(self._settled) > 1 and not self._settled[-1]:
            self._settled.pop()
            rows_below -= 1
        return self._settled

    def _write(self, text: str) -> None:
        cells = cells_of(text if text.isprintable() else visible(text))
        if self._x == self._padded_width and self._rows[self._y].is_padded:
            self._next_row()
        row = self._rows[self._y]
        # A style may come between a letter and its accent.
        if not text.isascii() and cell_len(cells[0]) == 0 and row.join_accent(self._x, cells[0]):
            del cells[0]

        start = 0
        while len(cells) - start > _WIDTH - self._x:
            end = start + _WIDTH - self._x
            if cells[end] == SECOND_HALF:
                end -= 1
            row.write(self._x, cells[start:end], self._style, self._moves)
            self._next_row(continues=True)
            row = self._rows[self._y]
            start = end
        row.write(self._x, cells[start:], self._style, self._moves)
        self._x += len(cells) - start

    def _apply_control(self, character: str) -> None:
        """Apply a control character, or the last character of a short sequence."""
        match character:
            case "\n":
                self._next_row()
            case "\r":
                self._move_to(self._y, 0)
            case "\b":
                self._move_to(self._y, self._x - 1)
            case "\t":
                self._x = min(self._x + TAB_SIZE - self._x % TAB_SIZE, _WIDTH)
            case "M":
                self._move_to(self._y - 1, self._x)
            case "7":
                self._saved = (self._scrolled + self._y, self._x)
            case "8" if self._saved:
                y, x = self._saved
                self._move_to(y - self._scrolled, x)
            case "c":
                self._style = PLAIN
                self._start_fresh_row()

    def _apply_command(self, command: str, parameters: str) -> None:
        if not _NUMBERS.fullmatch(parameters):
            # A private sequence, such as the one that hides the cursor.
            return
        if command == "m":
            self._style = restyled(self._style, parameters)
            return

        number = int(parameters) if parameters.isdigit() else 0
        if command in "KJ":
            self._erase(command, number)
        elif command in "Hfd":
            self._start_fresh_row()
        elif command == "s":
            self._apply_control("7")
        elif command == "u":
            self._apply_control("8")
        else:
            self._apply_move(command, number or 1)

    def _apply_move(self, command: str, distance: int) -> None:
        match command:
            case "A":
                self._move_to(self._y - distance, self._x)
            case "B":
                self._move_to(self._y + distance, self._x)
            case "C":
                self._move_to(self._y, self._x + distance)
            case "D":
                self._move_to(self._y, self._x - distance)
            case "E":
                self._move_to(self._y + distance, 0)
            case "F":
                self._move_to(self._y - distance, 0)
            case "G":
                self._move_to(self._y, distance - 1)

    def _erase(self, command: str, extent: int) -> None:
        row = self._rows[self._y]
        match command, extent:
            case "K", 0:
                row.erase_from(self._x, self._moves)
            case "K", 1:
                row.erase_through(self._x, self._moves)
            case "K", 2:
                if row.is_padded:
                    self._padded_width = len(row.cells)
                row.erase_from(0, self._moves)
            case "J", 0:
                row.erase_from(self._x, self._moves)
                for below in islice(self._rows, self._y + 1, None):
                    below.erase_from(0, self._moves)
            case "J", _:
                self._start_fresh_row()
        if extent:
            # What is erased next is not the rest of the same frame.
            self._moves += 1

    def _note_string(self, opener: str, payload: str) -> None:
        """Show the text of a link, a title or their like. One with no letter, such as a progress report, is dropped."""
        row = self._rows[self._y]
        if opener == "]" and payload.startswith("8;"):
            target = payload[2:].partition(";")[2]
            if target:
                row.add_note(visible(target))
        elif any(character.isalpha() for character in payload):
            row.add_note(f"{_STRING_NAMES[opener]} {one_line(payload, _LONGEST_STRING)}")

    def _move_to(self, y: int, x: int) -> None:
        """Move the cursor, at most to one row under the last."""
        if y >= len(self._rows):
            self._y = len(self._rows) - 1
            self._next_row()
        else:
            self._y = max(y, 0)
        furthest = max(len(self._rows[self._y].cells), _FURTHEST_COLUMN)
        self._x = max(min(x, furthest), 0)
        self._moves += 1

    def _start_fresh_row(self) -> None:
        self._move_to(len(self._rows) - 1, 0)
        if self._rows[self._y].cells:
            self._next_row()

    def _next_row(self, *, continues: bool = False) -> None:
        self._x = 0
        self._y += 1
        self._moves += 1
        if self._y == len(self._rows):
            self._rows.append(Row(continues=continues))
        if len(self._rows) > HEIGHT:
            self._settle_top_row()
            self._y -= 1

    def _settle_top_row(self) -> None:
        row = self._rows.popleft()
        self._scrolled += 1
        ends_its_line = not (self._rows and self._rows[0].continues)
        if ends_its_line:
            row.drop_padding()
        runs = row.runs() + row.notes()
        if row.continues:
            self._settled[-1] += runs
        else:
            self._settled.append(runs)
