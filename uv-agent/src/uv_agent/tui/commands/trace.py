"""/trace: what the model was sent, where the time went and what it cost."""

from __future__ import annotations

from textual.app import ComposeResult

from gentui.prices import Prices
from gentui.tui.chat.trace.figures import TraceFigures
from gentui.tui.chat.trace.page import TracePage
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.picker import Dialog
from gentui_core.conversation.chat import Chat
from uv_agent.tui.context import Context


class TracePanel(Dialog):
    DEFAULT_CSS = "TracePanel .frame { width: 100%; max-width: 100%; height: 100%; }"

    def __init__(self, chat: Chat) -> None:
        super().__init__()
        figures = TraceFigures(Prices(), lambda: self._page.sync())
        self._page: TracePage = TracePage(chat, figures)

    def compose(self) -> ComposeResult:
        say = app_of(self).say
        with self.frame(say("Trace"), say("enter open · c copy · esc close")):
            yield self._page


def show_trace(context: Context, _: str) -> None:
    context.app.push_screen(TracePanel(context.view.chat))
