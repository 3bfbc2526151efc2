"""The line under the prompt: the target, the run, the tokens, and the keys that apply now."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment
from textual.timer import Timer

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip, span, spread, width_of
from gentui.tui.kit.draw.view import LinesView
from gentui_core.conversation.run import Usage
from gentui_core.text import count, duration

Keys = tuple[tuple[str, str], ...]

_SPINNER = "◐◓◑◒"
_ONE_ROW_FROM = 116


@dataclass(frozen=True)
class Status:
    target: str
    state: str = "ready"
    since: float | None = None
    """When the run that is going on began."""
    took: float | None = None
    usage: Usage | None = None
    warnings: int = 0
    keys: Keys = ()


def key_segments(keys: Keys, width: int, ink: Ink) -> list[Segment]:
    """As many whole hints as fit."""
    segments: list[Segment] = []
    for key, meaning in keys:
        hint = [Segment("  " * bool(segments)), Segment(key, ink.primary), Segment(f" {meaning}", ink.muted)]
        if width_of([*segments, *hint]) <= width:
            segments += hint
    return segments


class StatusLine(LinesView):
    DEFAULT_CSS = "StatusLine { padding: 0 1; }"
    ALLOW_SELECT = False

    def __init__(self, target: str) -> None:
        super().__init__(id="status")
        self.status = Status(target)
        self._clock: Timer | None = None

    def update(self, status: Status) -> None:
        if status == self.status:
            return
        self.status = status
        if status.since is None and self._clock is not None:
            self._clock.stop()
            self._clock = None
        elif status.since is not None and self._clock is None:
            self._clock = self.set_interval(0.25, self.redraw)
        self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        status, facts = self.status, self._facts(ink)
        one_row = width >= _ONE_ROW_FROM
        room = max(width - width_of(facts) - 3 - (44 if one_row else 0), 12)
        target = clip([span(status.target, ink.muted)], room)
        if not one_row:
            return [spread(facts, target, width), Line(key_segments(status.keys, width, ink))]
        left = [*facts, Segment(" · ", ink.faint), *target]
        return [spread(left, key_segments(status.keys, width - width_of(left) - 3, ink), width)]

    def _facts(self, ink: Ink) -> list[Segment]:
        status, dot = self.status, Segment(" · ", ink.faint)
        color = {"failed": ink.error, "waiting for you": ink.warning, "stopped": ink.warning}.get(
            status.state, ink.success
        )
        facts = [Segment(f"● {status.state}", color)]
        if status.since is not None:
            elapsed = max(time.time() - status.since, 0)
            facts = [Segment(f"{_SPINNER[int(elapsed * 4) % 4]} {status.state} {int(elapsed)}s", ink.primary)]
        elif status.took is not None:
            facts.append(Segment(f" {duration(status.took)}", ink.muted))
        if status.usage and status.usage.total is not None:
            usage = status.usage
            parts = (
                f"↑{usage.input:,} ↓{usage.output:,}" if None not in (usage.input, usage.output) else f"{usage.total:,}"
            )
            facts += [dot, Segment(f"{parts} tokens", ink.muted)]
        if status.warnings:
            facts += [dot, Segment(count(status.warnings, "warning"), ink.warning)]
        return facts
