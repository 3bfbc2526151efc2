"""What stands around the composer: queued messages, the keys that apply now, and the status line."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment
from textual.content import Content
from textual.timer import Timer

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span, spread
from gentui.tui.kit.draw.view import LinesView
from gentui_core.text import duration, one_line
from uv_agent.tui.language import app_of

if TYPE_CHECKING:
    from uv_agent.tui.app import AgentApp

_SPINNER = "◐◓◑◒"
_QUEUED_SHOWN = 3


def meter(app: AgentApp, cells: int, ink: Ink) -> list[Segment]:
    """How full the context is. A tilde marks a figure that is only our estimate."""
    agent, route = app.agent, app.agent.route
    if route is None:
        return []
    window = route.model.context_window_tokens
    share, trigger = agent.used_tokens / window, agent.engine.config.settings.runtime.compression.trigger_ratio
    color = ink.error if share >= trigger else ink.warning if share >= 0.8 * trigger else ink.primary
    filled = min(max(round(share * cells), 1), cells)
    figure = f" {'~' * agent.estimated}{math.ceil(share * 100)}% · {_thousands(window)}"
    return [Segment("━" * filled, color), Segment("━" * (cells - filled), ink.faint), Segment(figure, ink.muted)]


def show_keys(app: AgentApp) -> None:
    """On the composer's border, as many as fit."""
    say, session = app.say, app.session
    inside = {type(node).__name__ for node in app.focused.ancestors_with_self} if app.focused else set()
    if "Buttons" in inside:
        keys = [("←→", say("choose")), ("enter", say("press")), ("esc", say("back"))]
    elif "Writer" in inside or "TextWriter" in inside or "Form" in inside:
        keys = [("^s", say("send")), ("esc", say("back"))]
    elif "Transcript" in inside:
        keys = [("enter", say("expand")), ("tab", say("next")), ("esc", say("back"))]
    elif session is not None and session.busy:
        keys = [("^j", say("queue")), ("^c ^c", say("stop"))]
    elif app.open_question is not None:
        keys = [("tab", say("answer")), ("^c ^c", say("stop"))]
    else:
        keys = [("^j", say("send")), ("^p", say("commands")), ("^o", say("threads"))]
    keys += [("^end", say("newest"))] * (not app.transcript.following)
    hints = Content("  ").join(Content.assemble((key, "$primary"), f" {meaning}") for key, meaning in keys)
    title = Content(one_line(app.agent.title, 48))
    if app.prompt.border_subtitle != hints.markup:
        app.prompt.border_subtitle = hints
    if (app.prompt.border_title or "") != title.markup:
        app.prompt.border_title = title or None


class Queue(LinesView):
    """The messages that wait for the model's next step."""

    DEFAULT_CSS = "Queue { padding: 0 2; }"

    _texts: Sequence[str] = ()

    def show(self, texts: Sequence[str]) -> None:
        if texts != self._texts:
            self._texts = texts
            self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        hidden, say = len(self._texts) - _QUEUED_SHOWN, app_of(self).say
        label = Segment(f"↳ {say('queued')}  ", ink.warning)
        rows = [[label, span(one_line(text, width), ink.muted)] for text in self._texts[:_QUEUED_SHOWN]]
        rows += [[Segment(f"  {say('and {} more', hidden)}", ink.muted)]] * (hidden > 0)
        return [Line(clip(row, width)) for row in rows]


class StatusLine(LinesView):
    DEFAULT_CSS = "StatusLine { padding: 0 1; height: 1; }"
    ALLOW_SELECT = False

    _clock: Timer | None = None

    def sync(self) -> None:
        session = app_of(self).session
        busy = session is not None and session.busy
        if busy and self._clock is None:
            self._clock = self.set_interval(0.25, self.redraw)
        elif not busy and self._clock is not None:
            self._clock.stop()
            self._clock = None
        if not busy or app_of(self).confirming:
            self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        app, dot = app_of(self), Segment(" · ", ink.faint)
        left = self._state(ink)
        if app.confirming:
            words = app.say("Ctrl+C again to stop" if app.confirming == "stop" else "Ctrl+C again to quit")
            left = [Segment(f"● {words}", ink.warning + BOLD)]
        elif route := app.agent.route:
            left += [dot, Segment(app.say("asks first"), ink.success)] * (app.agent.engine.approval == "ask")
            left += [dot, span(route.level, ink.secondary), span(f" {route.model.model}", ink.muted)]
        return [spread(left, meter(app, 10 if width >= 70 else 5, ink), width)]

    def _state(self, ink: Ink) -> list[Segment]:
        app = app_of(self)
        session, say = app.session, app.say
        if session is None or app.loading:
            return [Segment(f"● {say('starting')}", ink.muted)]
        run = session.last_run
        if run and session.busy:
            elapsed = max(time.time() - run.started, 0)
            return [Segment(f"{_SPINNER[int(elapsed * 4) % 4]} {say('working')} {int(elapsed)}s", ink.primary)]
        if session.questions:
            return [Segment(f"● {say('waiting for you')}", ink.warning)]
        if run is None or not run.ended:
            return [Segment(f"● {say('ready')}", ink.success)]
        endings = {"success": (say("done"), ink.success), "error": (say("failed"), ink.error)}
        word, color = endings.get(run.status, (say("stopped"), ink.warning))
        return [Segment(f"● {word}", color), Segment(f" {duration(run.ended - run.started)}", ink.muted)]


def _thousands(tokens: int) -> str:
    return f"{tokens / 1000:.0f}k" if tokens < 1_000_000 else f"{tokens / 1e6:.2g}M"
