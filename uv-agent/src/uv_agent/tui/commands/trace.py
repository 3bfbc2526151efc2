"""/trace: what the model was sent, where the time went and what it cost."""

from __future__ import annotations

from textual.app import ComposeResult

from gentui.tui.chat.trace.figures import TraceFigures
from gentui.tui.chat.trace.page import TracePage
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.picker import Dialog
from gentui_core.conversation.chat import Chat
from gentui_core.spans.prices import Prices
from uv_agent.providers.charges import prices_for
from uv_agent.tui.context import Context


class TracePanel(Dialog):
    DEFAULT_CSS = "TracePanel .frame { width: 100%; max-width: 100%; height: 100%; }"

    def __init__(self, chat: Chat, prices: Prices) -> None:
        super().__init__()
        figures = TraceFigures(prices, lambda: self._page.sync())
        self._page: TracePage = TracePage(chat, figures)

    def compose(self) -> ComposeResult:
        say = app_of(self).say
        with self.frame(say("Trace"), say("enter open · c copy · esc close")):
            yield self._page


def show_trace(context: Context, _: str) -> None:
    prices = prices_for(context.agent.engine.config.settings.models.values())
    context.app.push_screen(TracePanel(context.view.chat, prices))
