"""The list above the prompt: the commands, or the paths, that begin with what has been typed."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from rich.segment import Segment
from rich.style import Style

from gentui.tui.chat.typed_paths import PathBeingTyped, completions, path_being_typed
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span
from gentui.tui.kit.draw.view import LinesView

_SUGGESTIONS_SHOWN = 6
_COMMAND_BEING_TYPED = re.compile(r"/([\w-]*)")


class Suggestions(LinesView):
    """`commands` gives the help for each command, by name."""

    DEFAULT_CSS = "Suggestions { padding: 0 2; }"

    def __init__(self, commands: Callable[[], Mapping[str, str]]) -> None:
        super().__init__()
        self._commands = commands
        self.names: list[str] = []
        self.path: PathBeingTyped | None = None
        """What the names would complete, if they are paths."""
        self.chosen = False
        """Whether the user has moved to one."""
        self._cursor = 0

    @property
    def highlighted(self) -> str:
        """The name under the cursor."""
        return self.names[self._cursor]

    def offer(self, text: str, cursor: int = 0) -> None:
        """Show the commands that `text` could become, or else the paths for what stands before `cursor`."""
        names = self._commands_for(text)
        path = None if names else path_being_typed(text[:cursor])
        if path is not None:
            names = self.names if path == self.path else completions(path.prefix)
        self.path = path
        if names != self.names:
            self.names = names
            self.chosen = False
            self._cursor = 0
            self.redraw()

    def move(self, step: int) -> None:
        self._cursor = (self._cursor + step) % len(self.names)
        self.chosen = True
        self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        if not self.names:
            return []
        top = max(self._cursor - _SUGGESTIONS_SHOWN + 1, 0)
        lines = []
        for index, name in enumerate(self.names[top : top + _SUGGESTIONS_SHOWN], top):
            style = ink.primary + BOLD if index == self._cursor else None
            lines.append(Line(clip(self._row(name, style, ink), width)))
        return lines

    def _row(self, name: str, style: Style | None, ink: Ink) -> list[Segment]:
        if self.path is None:
            return [span(f"/{name:<12} ", style), span(self._commands().get(name, ""), ink.muted)]
        last_part = name[self.path.prefix.rfind("/") + 1 :]
        return [span(last_part, style), Segment("  tab" if style else "", ink.muted)]

    def _commands_for(self, text: str) -> list[str]:
        typed = _COMMAND_BEING_TYPED.fullmatch(text)
        if typed is None:
            return []
        prefix = typed[1].lower()
        return sorted(name for name in self._commands() if name.startswith(prefix))
