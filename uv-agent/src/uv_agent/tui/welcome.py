"""The logo and the words at the top of a thread."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, clip, plain, span
from gentui.tui.kit.draw.view import LinesView, app_of
from uv_agent.tui.formatting import short_path

_LOGO = (
    "█  █ █   █     ▄▀▀▄ ▄▀▀▀ █▀▀▀ █▄ █ ▀▀█▀▀",
    "█  █ ▀▄ ▄▀ ▀▀▀ █▀▀█ █ ▀█ █▀▀  █ ▀█   █  ",
    " ▀▀    ▀       ▀  ▀  ▀▀▀ ▀▀▀▀ ▀  ▀   ▀  ",
)
_LOGO_CELLS = len(_LOGO[0])


class Welcome(LinesView):
    DEFAULT_CSS = "Welcome { padding: 0 2; }"

    def __init__(self, workspace: Path) -> None:
        super().__init__()
        self._workspace = workspace

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        say = app_of(self).say
        logo = _logo_lines(ink) if width >= _LOGO_CELLS else []
        heading = [Segment("uv-agent  ", BOLD), span(short_path(self._workspace), ink.muted)]
        warning = say("The agent runs Python scripts here. /sandbox shows where they may write.")
        advice = say("Use /undo to take back its changes, or /approval to check each script.")
        return [*logo, Line(clip(heading, width)), BLANK, *plain(f"{warning}\n{advice}", width, ink.muted)]


def _logo_lines(ink: Ink) -> list[Line]:
    """Draw the logo, shading from the secondary colour on the left to the primary on the right."""
    primary = ink.colors.primary
    secondary = ink.colors.secondary
    shades = [Style(color=secondary.blend(primary, x / _LOGO_CELLS).rich_color) for x in range(_LOGO_CELLS)]
    lines = []
    for row in _LOGO:
        lines.append(Line([Segment(character, shade) for character, shade in zip(row, shades, strict=True)]))
    return lines
