"""A proposed shell command, and the output of one that ran."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rich.segment import Segment
from rich.style import Style

from gentui.reading.terminal.sequences import has_controls
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lazy import indented, joined
from gentui.tui.kit.draw.lines import Line, indent, plain, span
from gentui.tui.kit.draw.terminal import terminal_excerpt
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.widgets.generic import GenericCard
from gentui_core.contract import CommandOutput, Proposal, is_blocked, read_command_output, read_proposal
from gentui_core.text import one_line

_OUTPUT_ROWS = 10


class ProposalCard(GenericCard):
    """Shows a proposed command with its risk and its explanation."""

    _proposal: Proposal | None = None

    def on_end(self, args: dict[str, Any]) -> None:
        self._proposal = read_proposal(args)

    @property
    def status(self) -> str:
        return "failed" if is_blocked(self.call) else super().status

    def title(self, width: int, ink: Ink) -> list[Segment]:
        if self._proposal is None:
            return super().title(width, ink)
        risk = self._proposal.risk
        color = {"safe": ink.success, "dangerous": ink.error}.get(risk, ink.warning)
        badge = span(f" {one_line(risk, 20) or 'risk not given'} ", color + Style(reverse=True, bold=True))
        title = [Segment("Command ", BOLD), badge]
        if is_blocked(self.call):
            title.append(Segment("  blocked", ink.error + BOLD))
        return title

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        if self._proposal is None or self.asking:
            return super().preview(width, ink)
        lines = code_lines(self._proposal.command, "bash", width, ink, strict=True)
        if self._proposal.explanation:
            lines += plain(self._proposal.explanation, width, ink.muted)
        lines += self.outcome(width, ink)
        return lines


class OutputCard(GenericCard):
    """Shows a command that ran, with its output and its exit code."""

    _output: CommandOutput | None = None

    def on_result(self, text: str) -> None:
        self._output = read_command_output(text)

    @property
    def status(self) -> str:
        """`failed` if the command failed. The tool did its job, but a tick beside such a command would mislead."""
        result = self._output
        if result is not None and (result.exit_code or result.timed_out):
            return "failed"
        return super().status

    def title(self, width: int, ink: Ink) -> list[Segment]:
        command = self._output.command if self._output else ""
        if not command or self.state.expanded:
            return super().title(width, ink)
        return [Segment("$ ", ink.muted), span(one_line(command, width), BOLD)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        if self._output is None:
            return super().preview(width, ink)
        return self.outcome(width, ink)

    def outcome(self, width: int, ink: Ink, *, whole: bool = False) -> Sequence[Line]:
        result = self._output
        if result is None:
            return super().outcome(width, ink, whole=whole)
        lines = self._whole_output(result, width - 2, ink) if whole else _excerpt(result, width - 2, ink)
        ending = indent([_ending_line(result, ink)], Segment("└ ", ink.faint))
        return joined(indented(lines, Segment("│ ", ink.faint)), ending)

    def _whole_output(self, result: CommandOutput, width: int, ink: Ink) -> Sequence[Line]:
        command = plain(f"$ {result.command}", width, BOLD) if result.command else []
        if not result.output.strip():
            return command
        return joined(command, self.output_lines("output", result.output, width, ink))


def _excerpt(result: CommandOutput, width: int, ink: Ink) -> list[Line]:
    """Draw a few rows of the output: the last ones if the command failed, or if they were made for a terminal."""
    if not result.output.strip():
        return []
    tail = bool(result.exit_code) or has_controls(result.output)
    return terminal_excerpt(result.output, _OUTPUT_ROWS, width, ink, tail=tail)


def _ending_line(result: CommandOutput, ink: Ink) -> Line:
    """Draw how the command ended."""
    code = "no exit code" if result.exit_code is None else f"exit {result.exit_code}"
    color = ink.success if result.exit_code == 0 else ink.error
    facts = [Segment(code, color)]
    if result.timed_out:
        facts.append(Segment(" · timed out", ink.error))
    if result.truncated:
        facts.append(Segment(" · output truncated by the backend", ink.warning))
    return Line(facts)
