"""The logo and the words at the top of a thread."""

from __future__ import annotations

import os
from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style

from gentui.config.model import Config
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, clip, plain, span
from gentui.tui.kit.draw.view import LinesView
from gentui.version import VERSION

_LOGO = (
    "▄▀▀▀ █▀▀▀ █▄ █ ▀▀█▀▀ █  █ ▀█▀",
    "█ ▀█ █▀▀  █ ▀█   █   █  █  █ ",
    " ▀▀▀ ▀▀▀▀ ▀  ▀   ▀    ▀▀  ▀▀▀",
)
_SWEEP_FRAMES = 10
_FRAME_SECONDS = 0.06
_HIGHLIGHT_STRENGTH = 0.8
_HIGHLIGHT_FADE = 5
_DEMO = (
    "This demo agent follows a script: it has no model, and runs nothing.\n"
    "Type tour to see what Gentui can show, or hello for a menu.\n"
    "Ctrl+P finds any command or key."
)
_GREETING = "Talking to {url}.\nCtrl+P finds any command or key."


class Welcome(LinesView):
    """Shows the logo, the title and a greeting.

    The splash is a highlight that crosses the logo once. It is part of the chat, so the prompt never waits.
    """

    DEFAULT_CSS = "Welcome { padding: 0 2; }"

    def __init__(self, config: Config, target: str) -> None:
        super().__init__(id="welcome")
        self._config = config
        self._target = target
        self._frame = 0

    def splash(self) -> None:
        """Start the splash, unless it is switched off."""
        if self._config.splash and self._config.logo:
            self.set_interval(_FRAME_SECONDS, self._next_frame, repeat=_SWEEP_FRAMES - 1)

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        config = self._config
        lines = []
        if config.logo and width >= len(_LOGO[0]):
            lines += [self._logo_line(row, ink) for row in _LOGO]
        subtitle = config.subtitle or f"{VERSION} · try, debug and test an agent"
        lines.append(Line(clip([span(config.title, BOLD), span(f"  {subtitle}", ink.muted)], width)))
        greeting = self._greeting()
        if greeting:
            lines.append(BLANK)
            lines += plain(greeting, width, ink.muted)
        return lines

    def _greeting(self) -> str:
        if self._config.welcome is not None:
            template = self._config.welcome
        elif self._config.address == "demo":
            template = _DEMO
        else:
            template = _GREETING
        return template.replace("{url}", self._target).replace("{cwd}", os.getcwd())

    def _logo_line(self, row: str, ink: Ink) -> Line:
        """Colour one row of the logo from the primary colour to the secondary, under the splash's highlight."""
        segments = []
        for x, character in enumerate(row):
            position = x / len(row)
            color = ink.colors.primary.blend(ink.colors.secondary, position)
            if 0 < self._frame < _SWEEP_FRAMES:
                color = color.blend(ink.foreground, self._highlight_at(position))
            segments.append(Segment(character, Style(color=color.rich_color)))
        return Line(segments)

    def _highlight_at(self, position: float) -> float:
        """Return the highlight's strength at a position from 0 to 1 across the logo. It fades from its centre."""
        centre = self._frame / _SWEEP_FRAMES
        return max(_HIGHLIGHT_STRENGTH - abs(position - centre) * _HIGHLIGHT_FADE, 0)

    def _next_frame(self) -> None:
        self._frame += 1
        self.redraw()
