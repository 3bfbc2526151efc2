"""A row of buttons that works by mouse, by arrows and Enter, or by each button's letter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.timer import Timer

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, span, width_of
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import FocusArea, LeftAtOnce

ARMING_SECONDS = 0.35


class Action(StrEnum):
    """What a button does."""

    # These answer the question.
    APPROVE = auto()
    APPROVE_MORE = auto()
    REJECT = auto()
    CANCEL = auto()
    CHOOSE = auto()
    SEND = auto()
    # These change the way in which it is answered.
    EDIT = auto()
    FORM = auto()
    JSON = auto()
    REASON = auto()
    BACK = auto()
    # This gives it up, and sends nothing.
    DISMISS = auto()
    # This takes back an answer that has not been sent.
    CHANGE = auto()


class Button(NamedTuple):
    action: Action
    label: str
    key: str
    choice: int | None = None
    """For CHOOSE, the index of the question's choice."""
    says_no: bool = False

    @property
    def id(self) -> str:
        """What the button's cells are tagged with, so that a click finds it."""
        return f"{self.action}:{self.choice}"


class Buttons(LinesView, LeftAtOnce, can_focus=True):
    """Shows buttons, and calls `press` with the one that is pressed.

    They ignore input for a moment after they appear, so that a key or click meant for something else cannot press one.
    """

    ALLOW_SELECT = False
    FOCUS_AREA = FocusArea.BUTTONS

    def __init__(self, press: Callable[[Button], None]) -> None:
        super().__init__()
        self.armed = False
        """Whether a button can be pressed."""
        self._press = press
        self._buttons: list[Button] = []
        self._cursor: int | None = 0
        self._arming_timer: Timer | None = None

    def offer(self, buttons: list[Button]) -> None:
        """Show these buttons. If they are not the ones shown already, they start disarmed."""
        if buttons != self._buttons:
            self._buttons = buttons
            self._cursor = 0
            self.disarm()

    def button_for(self, action: Action) -> Button | None:
        return next((button for button in self._buttons if button.action is action), None)

    def disarm(self, *, careful: bool = False) -> None:
        """Ignore input for a moment. `careful` waits longer than a keyboard does before it repeats a held key."""
        self.armed = False
        if self._arming_timer is not None:
            self._arming_timer.stop()
        seconds = 2 * ARMING_SECONDS if careful else ARMING_SECONDS
        self._arming_timer = self.set_timer(seconds, self._arm)
        self.redraw()

    def choose_none(self) -> None:
        """Take the cursor off the buttons, so that Enter presses nothing until an arrow has picked one."""
        self._cursor = None
        self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        rows: list[list[Segment]] = []
        for index, button in enumerate(self._buttons):
            segments = self._draw_button(button, ink, highlighted=self.has_focus and index == self._cursor)
            if not rows or width_of(rows[-1]) + width_of(segments) > width:
                rows.append([])
            rows[-1] += [*segments, Segment(" ")]
        return [Line(row) for row in rows]

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return self.armed and any(button.key == character for button in self._buttons)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("left", "right") and self._buttons:
            self._move_cursor(1 if event.key == "right" else -1)
            event.stop()
            return
        if not (self.armed and self.has_focus):
            if event.key == "enter":
                # Enter may be held down, and must not press a button when it repeats.
                self.disarm(careful=True)
            return
        button = self._button_pressed_by(event.key)
        if button is not None:
            self._press(button)
            event.stop()

    def on_click(self, event: events.Click) -> None:
        if not self.armed or event.chain != 1:
            return
        clicked = event.style.meta.get("button")
        for button in self._buttons:
            if button.id == clicked:
                self._press(button)
                return

    def _button_pressed_by(self, key: str) -> Button | None:
        if key == "enter":
            return None if self._cursor is None else self._buttons[self._cursor]
        return next((button for button in self._buttons if button.key == key), None)

    def _move_cursor(self, step: int) -> None:
        if self._cursor is None:
            self._cursor = 0
        else:
            self._cursor = (self._cursor + step) % len(self._buttons)
        self.redraw()

    def _arm(self) -> None:
        self.armed = True
        self.redraw()

    def _draw_button(self, button: Button, ink: Ink, *, highlighted: bool) -> list[Segment]:
        style = _color_of(button, ink) + BOLD if self.armed else ink.muted
        style += ink.block
        style += Style(reverse=highlighted, meta={"button": button.id})
        label = app_of(self).say(button.label)
        return [span(f" {label} ", style), Segment(f"{button.key} ", style + Style(bold=False))]


def _color_of(button: Button, ink: Ink) -> Style:
    if button.says_no:
        return ink.error
    if button.action in (Action.APPROVE, Action.APPROVE_MORE, Action.SEND):
        return ink.success
    return ink.primary
