"""A proposed shell command, and the output of one that ran."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.data import excerpt
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, indent, plain, span
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.widgets.generic import GenericCard
from gentui_core.contract import CommandOutput, Proposal, is_blocked, read_command_output, read_proposal
from gentui_core.text import one_line

_OUTPUT_ROWS = 10


class ProposalCard(GenericCard):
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
        blocked = [Segment("  blocked", ink.error + BOLD)] if is_blocked(self.call) else []
        return [Segment("Command ", BOLD), badge, *blocked]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        if self._proposal is None or self.asking:
            return super().preview(width, ink)
        explanation = plain(self._proposal.explanation, width, ink.muted) if self._proposal.explanation else []
        return [
            *code_lines(self._proposal.command, "bash", width, ink, strict=True),
            *explanation,
            *self.outcome(width, ink),
        ]


class OutputCard(GenericCard):
    _output: CommandOutput | None = None

    def on_result(self, text: str) -> None:
        self._output = read_command_output(text)

    @property
    def status(self) -> str:
        """The tool did its job, but a tick beside a command that failed would mislead."""
        return "failed" if self._output and (self._output.exit_code or self._output.timed_out) else super().status

    def title(self, width: int, ink: Ink) -> list[Segment]:
        command = self._output.command if self._output else ""
        if not command or self.state.expanded:
            return super().title(width, ink)
        return [Segment("$ ", ink.muted), span(one_line(command, width), BOLD)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        return super().preview(width, ink) if self._output is None else self.outcome(width, ink)

    def outcome(self, width: int, ink: Ink, *, whole: bool = False) -> list[Line]:
        result = self._output
        if result is None:
            return super().outcome(width, ink, whole=whole)
        lines = plain(f"$ {result.command}", width - 2, BOLD) if whole and result.command else []
        if result.output.strip():
            lines += (
                plain(result.output.rstrip(), width - 2)
                if whole
                else excerpt(result.output, _OUTPUT_ROWS, width - 2, ink)
            )
        code = "no exit code" if result.exit_code is None else f"exit {result.exit_code}"
        facts = [Segment(code, ink.success if result.exit_code == 0 else ink.error)]
        facts += [Segment(" · timed out", ink.error)] * result.timed_out
        facts += [Segment(" · output truncated by the backend", ink.warning)] * result.truncated
        bar = Segment("│ ", ink.faint)
        return [*indent(lines, bar, bar), *indent([Line(facts)], Segment("└ ", ink.faint))]
