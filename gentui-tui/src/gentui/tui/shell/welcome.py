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
_DEMO = "This agent is a script: it has no model, and runs nothing. Type tour and press Enter, or hello for a menu."


class Welcome(LinesView):
    """The splash is a gleam that crosses the logo once. It is part of the chat, so the prompt never waits."""

    DEFAULT_CSS = "Welcome { padding: 0 2; }"

    def __init__(self, config: Config, target: str) -> None:
        super().__init__(id="welcome")
        self._config = config
        self._target = target
        self._frame = 0

    def splash(self) -> None:
        if self._config.splash and self._config.logo:
            self.set_interval(0.06, self._advance, repeat=_SWEEP_FRAMES - 1)

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        config = self._config
        default = _DEMO if config.address == "demo" else "Talking to {url}. /help lists the commands and keys."
        text = default if config.welcome is None else config.welcome
        subtitle = config.subtitle or f"{VERSION} · try, debug and test an agent"
        lines = [Line(clip([span(config.title, BOLD), span(f"  {subtitle}", ink.muted)], width))]
        if config.logo and width >= len(_LOGO[0]):
            lines = [*(Line(self._paint(row, ink)) for row in _LOGO), *lines]
        text = text.replace("{url}", self._target).replace("{cwd}", os.getcwd())
        return [*lines, BLANK, *plain(text, width, ink.muted)] if text else lines

    def _paint(self, row: str, ink: Ink) -> list[Segment]:
        segments = []
        for x, character in enumerate(row):
            color = ink.colors[0].blend(ink.colors[1], x / len(row))
            if 0 < self._frame < _SWEEP_FRAMES:
                color = color.blend(ink.foreground, max(0.8 - abs(x / len(row) - self._frame / _SWEEP_FRAMES) * 5, 0))
            segments.append(Segment(character, Style(color=color.rich_color)))
        return segments

    def _advance(self) -> None:
        self._frame += 1
        self.redraw()
