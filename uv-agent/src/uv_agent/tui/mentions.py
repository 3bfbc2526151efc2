"""The paths that fit what follows an @."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from rich.segment import Segment

from gentui.background import in_background
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span
from gentui.tui.kit.draw.view import LinesView
from gentui_core.text import visible

_SHOWN = 6


def mention_before(text: str) -> str | None:
    """Chinese puts no space before an @, so only what an address has there rules one out."""
    found = re.search(r"(?<![A-Za-z0-9_.+-])@([^\s@]*)$", text[-300:])
    return found[1] if found else None


class Mentions(LinesView):
    DEFAULT_CSS = "Mentions { padding: 0 1; }"

    def __init__(self, workspace: Path) -> None:
        super().__init__()
        self.typed: str | None = None
        self.matches: list[str] = []
        self.index = 0
        self._workspace = workspace
        self._paths: list[str] = []
        self._dismissed = False

    def offer(self, typed: str | None) -> None:
        if typed == self.typed:
            return
        if self.typed is None:
            self._dismissed = False
            self.run_worker(self._list(), exclusive=True)
        self.typed = typed
        self._match()

    def move(self, step: int) -> None:
        self.index = (self.index + step) % len(self.matches)
        self.redraw()

    def close(self) -> None:
        self._dismissed = True
        self._match()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        lines = []
        for index, path in enumerate(self.matches):
            folder, slash, name = path.rpartition("/")
            fill = ink.cursor if index == self.index else None
            row = [Segment(" @", ink.primary), span(folder + slash, ink.muted), span(name, BOLD if fill else None)]
            lines.append(Line(list(Segment.apply_style(clip(row, width), fill)), fill=fill))
        return lines

    async def _list(self) -> None:
        """Anew for each @, since the agent adds files."""
        from uv_agent.workspace.files import list_paths

        paths = await in_background(lambda: [path for path in list_paths(self._workspace) if visible(path) == path])
        if paths != self._paths:
            self._paths = paths
            self._match()

    def _match(self) -> None:
        from uv_agent.workspace.files import best_matches

        self.matches = [] if self.typed is None or self._dismissed else best_matches(self._paths, self.typed, _SHOWN)
        self.index = 0
        self.redraw()
