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

_MATCHES_SHOWN = 6
_LONGEST_MENTION = 300
# Chinese puts no space before an @, so only what an email address has there rules a mention out.
_MENTION_AT_END = re.compile(r"(?<![A-Za-z0-9_.+-])@([^\s@]*)$")


def mention_before(text: str) -> str | None:
    """What follows the @, if the text before the cursor ends in a mention."""
    found = _MENTION_AT_END.search(text[-_LONGEST_MENTION:])
    return found[1] if found else None


class Mentions(LinesView):
    """Lists the workspace's paths that best match the mention being typed."""

    DEFAULT_CSS = "Mentions { padding: 0 1; }"

    def __init__(self, workspace: Path) -> None:
        super().__init__()
        self.typed: str | None = None
        """What follows the @. None while no mention is being typed."""
        self.matches: list[str] = []
        self._cursor = 0
        self._workspace = workspace
        self._paths: list[str] = []
        self._dismissed = False

    @property
    def highlighted(self) -> str:
        """The path under the cursor."""
        return self.matches[self._cursor]

    def offer(self, typed: str | None) -> None:
        """Show the matches for a mention. The paths are listed anew for each @, since the agent adds files."""
        if typed == self.typed:
            return
        if self.typed is None:
            self._dismissed = False
            self.run_worker(self._reload_paths(), exclusive=True)
        self.typed = typed
        self._update_matches()

    def move(self, step: int) -> None:
        self._cursor = (self._cursor + step) % len(self.matches)
        self.redraw()

    def close(self) -> None:
        """Hide the list until the next mention."""
        self._dismissed = True
        self._update_matches()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        lines = []
        for index, path in enumerate(self.matches):
            lines.append(_path_line(path, width, ink, highlighted=index == self._cursor))
        return lines

    async def _reload_paths(self) -> None:
        from uv_agent.workspace.files import list_paths

        def list_visible_paths() -> list[str]:
            return [path for path in list_paths(self._workspace) if visible(path) == path]

        paths = await in_background(list_visible_paths)
        if paths != self._paths:
            self._paths = paths
            self._update_matches()

    def _update_matches(self) -> None:
        from uv_agent.workspace.files import best_matches

        if self.typed is None or self._dismissed:
            self.matches = []
        else:
            self.matches = best_matches(self._paths, self.typed, _MATCHES_SHOWN)
        self._cursor = 0
        self.redraw()


def _path_line(path: str, width: int, ink: Ink, *, highlighted: bool) -> Line:
    folder, slash, name = path.rpartition("/")
    fill = ink.cursor if highlighted else None
    name_style = BOLD if highlighted else None
    row = clip([Segment(" @", ink.primary), span(folder + slash, ink.muted), span(name, name_style)], width)
    return Line(list(Segment.apply_style(row, fill)), fill=fill)
