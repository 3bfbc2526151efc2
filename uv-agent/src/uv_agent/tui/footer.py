"""What stands around the composer: queued messages, the keys that apply now, and the status line."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual.timer import Timer

from gentui.tui.chat.view import ChatView
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span, spread, width_of
from gentui.tui.kit.draw.spinner import SPINNER_SECONDS, spinner_at
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import FocusArea, TakesLetters, focus_area_of
from gentui_core.conversation.run import Run
from gentui_core.text import one_line
from uv_agent.tui.agent import Agent
from uv_agent.tui.second_press import SecondPress

_QUEUED_SHOWN = 3
# The meter turns to the warning colour at this share of the way to a compaction.
_NEARLY_FULL = 0.8
# A space, and the ellipsis of what is cut.
_GAP_CELLS = 2


def meter(agent: Agent, cells: int, ink: Ink) -> list[Segment]:
    """Draw how full the context is. A tilde marks a figure that is only our estimate."""
    route = agent.route
    if route is None:
        return []
    window = route.model.context_window_tokens
    share = agent.used_tokens / window
    trigger = agent.engine.config.settings.runtime.compression.trigger_ratio
    filled = min(max(round(share * cells), 1), cells)
    return [
        Segment("━" * filled, _meter_color(share, trigger, ink)),
        Segment("━" * (cells - filled), ink.faint),
        Segment(f" {_percentage(agent, share)} · {_short_count(window)}", ink.muted),
    ]


def _short_meter(agent: Agent, ink: Ink) -> list[Segment]:
    """Draw only the meter's figure, in the colour that its bar would have."""
    route = agent.route
    if route is None:
        return []
    share = agent.used_tokens / route.model.context_window_tokens
    trigger = agent.engine.config.settings.runtime.compression.trigger_ratio
    return [Segment(_percentage(agent, share), _meter_color(share, trigger, ink))]


def _percentage(agent: Agent, share: float) -> str:
    tilde = "~" if agent.estimated else ""
    return f"{tilde}{math.ceil(share * 100)}%"


def key_hints(view: ChatView) -> list[tuple[str, str]]:
    """The keys that apply now, each with its meaning."""
    app = app_of(view)
    say = app.say
    area = focus_area_of(app.focused)
    if area is FocusArea.BUTTONS:
        keys = [("←→", say("choose")), ("enter", say("press")), ("esc", say("back"))]
    elif area in (FocusArea.TEXT_WRITER, FocusArea.FORM):
        keys = [("^s", say("send")), ("esc", say("back"))]
    elif isinstance(app.focused, TakesLetters):
        keys = [*app.focused.key_hints(), ("tab", say("next")), ("esc", say("back"))]
    elif area is FocusArea.TRANSCRIPT:
        keys = [("enter", say("expand")), ("tab", say("next")), ("esc", say("back"))]
    elif view.chat.busy:
        keys = [("^j", say("queue")), ("^c ^c", say("stop"))]
    elif view.chat.open_question is not None:
        keys = [("tab", say("answer")), ("^c ^c", say("stop"))]
    else:
        keys = [("^j", say("send")), ("^p", say("commands")), ("^o", say("threads"))]
    if not view.transcript.following:
        keys.append(("^end", say("newest")))
    return keys


class Queue(LinesView):
    """The messages that wait for the model's next step."""

    DEFAULT_CSS = "Queue { padding: 0 2; }"

    _texts: Sequence[str] = ()

    def show(self, texts: Sequence[str]) -> None:
        if texts != self._texts:
            self._texts = texts
            self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        say = app_of(self).say
        label = Segment(f"↳ {say('queued')}  ", ink.warning)
        rows = [[label, span(one_line(text, width), ink.muted)] for text in self._texts[:_QUEUED_SHOWN]]
        hidden = len(self._texts) - _QUEUED_SHOWN
        if hidden > 0:
            rows.append([Segment(f"  {say('and {} more', hidden)}", ink.muted)])
        return [Line(clip(row, width)) for row in rows]


class StatusLine(LinesView):
    DEFAULT_CSS = "StatusLine { padding: 0 1; height: 1; }"
    ALLOW_SELECT = False

    def __init__(self, agent: Agent, second_press: SecondPress) -> None:
        super().__init__()
        self._agent = agent
        self._second_press = second_press
        self._clock: Timer | None = None

    def sync(self) -> None:
        """Redraw, or once a turn has begun leave that to the spinner's clock."""
        if self._agent.chat.has_started:
            # A process can end while nothing else is being painted.
            self._agent.engine.processes.watch(lambda: self.call_later(self.redraw))
        busy = self._agent.chat.busy
        if busy and self._clock is None:
            self._clock = self.set_interval(SPINNER_SECONDS, self.redraw)
            self.redraw()
        elif not busy and self._clock is not None:
            self._clock.stop()
            self._clock = None
        if not busy or self._second_press.pending:
            self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        """Draw the line. If it is crowded, the model's name gives way first, and then the meter's bar."""
        if self._second_press.pending:
            left = [Segment(f"● {self._second_press.hint()}", ink.warning + BOLD)]
            model = []
        else:
            left = [*self._state(ink), *self._sandbox(ink), *self._approval(ink), *self._processes(ink)]
            model = self._model(ink)
        right = meter(self._agent, 10 if width >= 70 else 5, ink)
        without_name = [*left, *model[:-1]]
        if width_of([*without_name, *right]) + _GAP_CELLS > width:
            right = _short_meter(self._agent, ink)
        return [spread([*left, *model], right, width)]

    def _state(self, ink: Ink) -> list[Segment]:
        say = app_of(self).say
        if self._agent.chat.loading:
            return [Segment(f"● {say('starting')}", ink.muted)]
        session = self._agent.session
        run = session.last_run
        if run is not None and session.busy:
            elapsed = max(time.time() - run.started, 0)
            seconds = app_of(self).translate(f"{int(elapsed)}s")
            return [Segment(f"{spinner_at(elapsed)} {say('working')} {seconds}", ink.primary)]
        if session.questions:
            return [Segment(f"● {say('waiting for you')}", ink.warning)]
        if run is None or not run.ended:
            return [Segment(f"● {say('ready')}", ink.success)]
        return [self._ending(run, ink), Segment(f" {app_of(self).duration(run.ended - run.started)}", ink.muted)]

    def _ending(self, run: Run, ink: Ink) -> Segment:
        say = app_of(self).say
        if run.status == "success":
            return Segment(f"● {say('done')}", ink.success)
        if run.status == "error":
            return Segment(f"● {say('failed')}", ink.error)
        return Segment(f"● {say('stopped')}", ink.warning)

    def _sandbox(self, ink: Ink) -> list[Segment]:
        if not self._agent.chat.has_started:
            return []
        say = app_of(self).say
        status = self._agent.engine.sandbox.last_status
        if not status.holds or status.mode == "off":
            words = Segment(say("no sandbox"), ink.warning)
        elif status.mode == "read-only":
            words = Segment(say("read-only sandbox"), ink.muted)
        else:
            words = Segment(say("workspace sandbox"), ink.muted)
        segments = [_dot(ink), words]
        if status.is_fallback and status.mode != "off":
            segments.append(Segment(f" {say('(partial)')}", ink.warning))
        if status.holds and not status.network:
            segments += [_dot(ink), Segment(say("offline"), ink.muted)]
        return segments

    def _approval(self, ink: Ink) -> list[Segment]:
        if self._agent.route is None:
            return []
        engine = self._agent.engine
        if engine.approval != "ask" and not engine.sandbox.last_status.asks_instead:
            return []
        return [_dot(ink), Segment(app_of(self).say("asks first"), ink.success)]

    def _processes(self, ink: Ink) -> list[Segment]:
        if not self._agent.chat.has_started:
            return []
        running = len(self._agent.engine.processes.running)
        if not running:
            return []
        words = app_of(self).say("{} process" if running == 1 else "{} processes", running)
        return [_dot(ink), Segment(words, ink.primary)]

    def _model(self, ink: Ink) -> list[Segment]:
        route = self._agent.route
        if route is None:
            return []
        return [_dot(ink), span(route.level, ink.secondary), span(f" {route.model.model}", ink.muted)]


def _dot(ink: Ink) -> Segment:
    return Segment(" · ", ink.faint)


def _meter_color(share: float, trigger: float, ink: Ink) -> Style:
    if share >= trigger:
        return ink.error
    if share >= _NEARLY_FULL * trigger:
        return ink.warning
    return ink.primary


def _short_count(tokens: int) -> str:
    if tokens < 1_000_000:
        return f"{tokens / 1000:.0f}k"
    return f"{tokens / 1e6:.2g}M"
