"""A row of buttons that works by mouse, by arrows and Enter, or by each button's letter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.timer import Timer

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, span, width_of
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import FocusArea

ARMING_SECONDS = 0.35


class Button(NamedTuple):
    action: str
    label: str
    key: str


class Buttons(LinesView, can_focus=True):
    """They are dead for a moment after they appear, so that a key or click meant for something else cannot land."""

    ALLOW_SELECT = False
    FOCUS_AREA = FocusArea.BUTTONS

    def __init__(self, press: Callable[[str], None]) -> None:
        super().__init__()
        self._press = press
        self.buttons: list[Button] = []
        self.armed = False
        self._cursor: int | None = 0
        self._timer: Timer | None = None

    def offer(self, buttons: list[Button]) -> None:
        if buttons != self.buttons:
            self.buttons, self._cursor = buttons, 0
            self.disarm()

    def disarm(self, *, careful: bool = False) -> None:
        """`careful` waits longer than a keyboard does before it repeats a key that is held."""
        self.armed = False
        if self._timer is not None:
            self._timer.stop()
        self._timer = self.set_timer(ARMING_SECONDS * (2 if careful else 1), self._arm)
        self.redraw()

    def choose_none(self) -> None:
        """Enter then presses nothing until an arrow has picked a button."""
        self._cursor = None
        self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        colors = {"approve": ink.success, "send": ink.success, "reject": ink.error, "cancel": ink.error}
        rows: list[list[Segment]] = [[]]
        for index, button in enumerate(self.buttons):
            style = colors.get(button.action, ink.primary) + ink.block + BOLD if self.armed else ink.muted + ink.block
            style += Style(reverse=self.has_focus and index == self._cursor, meta={"button": button.action})
            segments = [
                span(f" {app_of(self).say(button.label)} ", style),
                Segment(f"{button.key} ", style + Style(bold=False)),
            ]
            if rows[-1] and width_of([*rows[-1], *segments]) > width:
                rows.append([])
            rows[-1] += [*segments, Segment(" ")]
        return [Line(row) for row in rows if row]

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return self.armed and character is not None and any(button.key == character for button in self.buttons)

    def on_key(self, event: events.Key) -> None:
        action = next((button.action for button in self.buttons if button.key == event.key), None)
        if event.key in ("left", "right") and self.buttons:
            step = 1 if event.key == "right" else -1
            self._cursor = 0 if self._cursor is None else (self._cursor + step) % len(self.buttons)
            self.redraw()
        elif not (self.armed and self.has_focus):
            if event.key == "enter":
                self.disarm(careful=True)
            return
        elif action:
            self._press(action)
        elif event.key == "enter" and self._cursor is not None:
            self._press(self.buttons[self._cursor].action)
        else:
            return
        event.stop()

    def on_click(self, event: events.Click) -> None:
        action = event.style.meta.get("button")
        if self.armed and event.chain == 1 and any(button.action == action for button in self.buttons):
            self._press(str(action))

    def _arm(self) -> None:
        self.armed = True
        self.redraw()
