"""An app that outlives its widgets' mistakes, and writes no one's text to the terminal as it came."""

from __future__ import annotations

import asyncio
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Mapping
from typing import Any

from textual.app import App
from textual.css.stylesheet import Stylesheet
from textual.message import Message
from textual.message_pump import MessagePump
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.strip import Strip
from textual.theme import Theme
from textual.widget import Widget
from textual.worker import WorkerFailed

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.themes import THEMES
from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import one_line, visible

_ERRORS_IN_A_SECOND = 50


class Guarded(MessagePump):
    """Textual ends a node's message loop at its first exception. This one reports it and takes the next message."""

    async def _dispatch_message(self, message: Message) -> None:
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            self.app._handle_exception(error)


class Boundary:
    """A widget that takes the blame for what fails inside it."""

    def contain(self, culprit: Widget, error: BaseException) -> bool:
        """Deal with it, or return False to pass it up."""
        raise NotImplementedError


def silence(widget: Widget) -> None:
    """Even hiding a widget lays the screen out, so one that fails in a layout must first be made harmless."""
    vars(widget).update(
        get_content_width=lambda *_: 0,
        get_content_height=lambda *_: 0,
        render_line=lambda y: Strip.blank(0),
        render_lines=lambda crop: [Strip.blank(crop.width)] * crop.height,
    )


class SafeScreen(Guarded, Screen[Any]):
    DEFAULT_CSS = """
    SafeScreen ToastRack { dock: top; align: right top; margin: 0; }
    SafeScreen Toast { padding: 0 1; max-width: 80%; }
    """

    def _compositor_refresh(self) -> None:
        try:
            super()._compositor_refresh()
        except Exception as error:
            self.app._handle_exception(error)


class SafeApp(Guarded, App[None]):
    ENABLE_COMMAND_PALETTE = False

    translations: Mapping[str, str] = {}
    """For the few words that the shared widgets say."""

    def __init__(self) -> None:
        super().__init__()
        self.animation_level = "none"
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = THEMES[0].name
        self.faults: deque[BaseException] = deque(maxlen=_ERRORS_IN_A_SECOND)
        """Errors that no plugin could be blamed for."""
        self.fatal: str | None = None
        self._fault_times: deque[float] = deque(maxlen=_ERRORS_IN_A_SECOND)
        self._inks: dict[str, Ink] = {}
        self._reported: dict[str, float] = {}

    @property
    def ink(self) -> Ink:
        if self.theme not in self._inks:
            self._inks = {self.theme: Ink(self.current_theme)}
        return self._inks[self.theme]

    def on_ready(self) -> None:
        if not self.is_headless and sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            # Otherwise the terminal would be left in the alternate screen, reporting the mouse.
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) is not signal.SIG_IGN:
                    asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def get_theme(self, theme_name: str) -> Theme | None:
        # Textual's own copies the table of themes, and is called for every row that is drawn.
        return self._registered_themes.get(theme_name)

    def get_default_screen(self) -> Screen[Any]:
        return SafeScreen(id="_default")

    def say(self, words: str) -> str:
        return self.translations.get(words, words)

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Unlike Textual's, this does not read `message` as markup unless told to."""
        text = visible(str(message)[:1500])
        super().notify(text, title=one_line(str(title)), severity=severity, timeout=timeout, markup=markup)

    def refuse(self, refusal: UsageError) -> None:
        advice = "\n".join(filter(None, [refusal.detail, refusal.fix]))
        self.notify(advice or refusal.title, title=refusal.title if advice else "", severity="warning")

    def report(self, what: str, error: BaseException) -> None:
        """A toast, unless the same one is still up, and the traceback for the inspector."""
        if type(error).__module__.startswith("textual.css"):
            self._drop_broken_css()
        self.call_later(self._clear_wreckage)
        text = str(error) if isinstance(error, GentuiError) else f"{type(error).__name__}: {error}"
        if time.monotonic() - self._reported.get(what, -60) > 10:
            self._reported[what] = time.monotonic()
            self.notify(text, title=what, severity="error", timeout=10)
            self.note("traceback", f"{what}\n{''.join(traceback.format_exception(error))}")

    def note(self, source: str, text: str) -> None:
        """Keep a line that has no place on the screen: a traceback, or what an agent in this process printed."""

    def follow_link(self, url: str) -> None:
        if url.lower().startswith(("http://", "https://", "mailto:")):
            self.run_worker(lambda: self.open_url(url), thread=True)
        else:
            self.notify(f"Only web and mail links are opened: {url}", severity="warning")

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text.encode(errors="replace").decode())

    def widget_failed(self, culprit: Widget | None, error: BaseException) -> None:
        for node in culprit.ancestors_with_self if culprit else ():
            if isinstance(node, Boundary) and culprit and node.contain(culprit, error):
                return
        self.faults.append(error)
        self._fault_times.append(time.monotonic())
        if len(self._fault_times) == _ERRORS_IN_A_SECOND and time.monotonic() - self._fault_times[0] < 1:
            # Nothing can be drawn any more. Unlike Textual's traceback, this one shows no variables, so no token.
            self.fatal = "".join(traceback.format_exception(error))
            self.exit(return_code=1)
        self.report("Something went wrong", error)

    def _handle_exception(self, error: Exception) -> None:
        cause = error.error if isinstance(error, WorkerFailed) else error
        frames = [frame for frame, _ in traceback.walk_tb(cause.__traceback__)]
        owners = (frame.f_locals.get(name) for frame in reversed(frames) for name in ("self", "widget"))
        widgets = [owner for owner in owners if isinstance(owner, Widget)]
        if widgets and widgets[0].is_mounted and not widgets[0].is_attached:
            # Textual may draw a widget once more between its removal and the next layout.
            self.call_later(self._clear_wreckage)
        else:
            self.widget_failed(next((widget for widget in widgets if widget.parent), None), cause)

    def _clear_wreckage(self) -> None:
        """A widget that failed while it was mounting has no message loop, so it could never be asked to leave."""
        for widget in self.screen.walk_children(Widget):
            if (widget._task is None or widget._task.done()) and isinstance(widget.parent, Widget):
                widget.remove_children()
                widget.parent._nodes._remove(widget)
                self._registry.discard(widget)
        self.screen.refresh(layout=True)

    def _drop_broken_css(self) -> None:
        """One widget's bad CSS would otherwise fail every later mount."""
        for location, source in list(self.stylesheet.source.items()):
            trial = Stylesheet(variables=self.get_css_variables())
            trial.add_source(source.content, location)
            try:
                trial.parse()
            except Exception:
                del self.stylesheet.source[location]
        self.stylesheet.parse()

    def _print(self, text: str, stderr: bool = False) -> None:
        if text.strip():
            self.note("stderr" if stderr else "stdout", text)
        super()._print(text, stderr)
