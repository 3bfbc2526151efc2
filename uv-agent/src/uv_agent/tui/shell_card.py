"""The card for a command that the user ran with `!`."""

from __future__ import annotations

from collections.abc import Sequence

from rich.segment import Segment

from gentui.tui.kit.draw.data import status_mark
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lazy import indented
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.terminal import terminal_excerpt
from gentui.tui.kit.draw.view import app_of
from gentui.tui.widgets.generic import GenericCard
from uv_agent.tui.call_result import result_of

# More than a script's card shows, since the user ran this to read it.
_OUTPUT_ROWS = 12


class ShellCard(GenericCard):
    """Shows the output and the ending. The command is in the user's message, right above."""

    @property
    def status(self) -> str:
        return "stopped" if result_of(self.call).get("interrupted") else super().status

    def title(self, width: int, ink: Ink) -> list[Segment]:
        return [Segment("shell", BOLD), Segment(f"  {app_of(self).say('run by you')}", ink.muted)]

    def status_segments(self, ink: Ink) -> list[Segment]:
        say = app_of(self).say
        exit_code = result_of(self.call).get("exit_code")
        words = say(self.status) if exit_code is None else say("exit {}", exit_code)
        return [Segment("  "), status_mark(self.status, ink), Segment(f" {words}", ink.muted)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        note = app_of(self).say("… more above · click or enter to expand")
        return self._behind_bar(terminal_excerpt(self._output, _OUTPUT_ROWS, width - 2, ink, tail=True, note=note), ink)

    def whole(self, width: int, ink: Ink) -> Sequence[Line]:
        return self._behind_bar(self.output_lines("output", self._output, width - 2, ink), ink)

    @property
    def _output(self) -> str:
        return str(result_of(self.call).get("output", self.call.output))

    def _behind_bar(self, lines: Sequence[Line], ink: Ink) -> Sequence[Line]:
        return indented(lines, Segment("│ ", ink.faint)) if self._output.strip() else []
