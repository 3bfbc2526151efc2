"""The logo and the words at the top of a thread."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, clip, plain, span
from gentui.tui.kit.draw.view import LinesView, app_of

_LOGO = (
    "█  █ █   █     ▄▀▀▄ ▄▀▀▀ █▀▀▀ █▄ █ ▀▀█▀▀",
    "█  █ ▀▄ ▄▀ ▀▀▀ █▀▀█ █ ▀█ █▀▀  █ ▀█   █  ",
    " ▀▀    ▀       ▀  ▀  ▀▀▀ ▀▀▀▀ ▀  ▀   ▀  ",
)


def short_path(path: Path | str) -> str:
    path = Path(path)
    return str(Path("~") / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path)


class Welcome(LinesView):
    DEFAULT_CSS = "Welcome { padding: 0 2; }"

    def __init__(self, workspace: Path) -> None:
        super().__init__()
        self._workspace = workspace

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        app = app_of(self)
        shades = [Style(color=ink.colors[1].blend(ink.colors[0], x / len(_LOGO[0])).rich_color) for x in range(40)]
        logo = [Line(list(map(Segment, row, shades))) for row in _LOGO] if width >= len(_LOGO[0]) else []
        heading = [Segment("uv-agent  ", BOLD), span(short_path(self._workspace), ink.muted)]
        words = app.say("It works by running Python here, as you, with no sandbox.")
        more = app.say("/undo takes a turn back, /approval asks first, and /help has the rest.")
        return [*logo, Line(clip(heading, width)), BLANK, *plain(f"{words}\n{more}", width, ink.muted)]
