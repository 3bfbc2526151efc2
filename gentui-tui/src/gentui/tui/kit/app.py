"""An app that outlives its widgets' mistakes, and writes no one's text to the terminal as it came."""

from __future__ import annotations

import asyncio
import inspect
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from typing import Any

from textual import events
from textual.css.stylesheet import Stylesheet
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.widget import Widget
from textual.worker import WorkerFailed

from gentui.tui.kit.boundary import Boundary
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.focus import LEAVING_KEYS, KeyFilter, LeftAtOnce
from gentui.tui.kit.textual_internals import GuardedApp, GuardedScreen, force_remove, has_message_loop, run_binding
from gentui.tui.kit.themes import THEMES
from gentui.tui.kit.translations import Translations
from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import duration, one_line, visible

_ERRORS_IN_A_SECOND = 50
_ERROR_TOAST_SECONDS = 10
_LONGEST_TOAST = 1500


class SafeScreen(GuardedScreen):
    DEFAULT_CSS = """
    SafeScreen ToastRack { dock: top; align: right top; margin: 0; }
    SafeScreen Toast { padding: 0 1; max-width: 80%; }
    """


class SafeApp(GuardedApp):
    """The base of any app that shows our widgets. They take their colours and words from it, and report to it."""

    ENABLE_COMMAND_PALETTE = False

    translations: Translations | None = None
    """None for English."""

    def __init__(self) -> None:
        super().__init__()
        self.animation_level = "none"
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = THEMES[0].name
        self.faults: deque[BaseException] = deque(maxlen=_ERRORS_IN_A_SECOND)
        """Errors that no plugin could be blamed for."""
        self.fatal: str | None = None
        """The traceback of the error that ended the app."""
        self._fault_times: deque[float] = deque(maxlen=_ERRORS_IN_A_SECOND)
        self._inks: dict[str, Ink] = {}
        self._reported_at: dict[str, float] = {}

    def on_load(self) -> None:
        """Start tasks in the usual order.

        From Python 3.12, Textual makes each new task run at once. Our code, plugins and an agent in this process would
        then run in another order than they do in a test or a script.
        """
        asyncio.get_running_loop().set_task_factory(None)

    @property
    def ink(self) -> Ink:
        """The styles of the current theme."""
        if self.theme not in self._inks:
            self._inks = {self.theme: Ink(self.current_theme)}
        return self._inks[self.theme]

    @property
    def has_dialog(self) -> bool:
        return len(self.screen_stack) > 1

    def use_theme(self, name: str) -> None:
        """Change to a theme, named in any letter case. Raises UsageError if there is none."""
        names = {known.lower(): known for known in self.available_themes}
        if name.lower() not in names:
            ours = f"gentui-{name.lower()}"
            close = [ours] if ours in names else get_close_matches(name.lower(), names, n=1)
            fix = f"Did you mean {close[0]}?" if close else "/theme lists them."
            raise UsageError(f"There is no theme {name}", fix=fix)
        self.theme = names[name.lower()]

    def say(self, words: str, *values: object) -> str:
        """Translate `words`, and put any values in the places that {} marks."""
        translated = words if self.translations is None else self.translations.of_words(words)
        return translated.format(*values) if values else translated

    def translate(self, text: str) -> str:
        """Translate a text that was put together in English elsewhere, such as a notice or an error."""
        return text if self.translations is None else self.translations.of_message(text)

    def duration(self, seconds: float) -> str:
        return self.translate(duration(seconds))

    def count(self, number: int, one: str, many: str) -> str:
        """Say a number with the singular or the plural phrase."""
        return self.say(one if number == 1 else many, f"{number:,}")

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Show a toast. Unlike Textual's, this does not read `message` as markup unless told to."""
        text = visible(self.translate(str(message)[:_LONGEST_TOAST]))
        title = one_line(self.translate(str(title)))
        super().notify(text, title=title, severity=severity, timeout=timeout, markup=markup)

    def refuse(self, refusal: UsageError) -> None:
        """Tell the user why what they asked for was not done."""
        advice = "\n".join(part for part in (refusal.detail, refusal.fix) if part)
        if advice:
            self.notify(advice, title=refusal.title, severity="warning")
        else:
            self.notify(refusal.title, severity="warning")

    def report(self, what: str, error: BaseException) -> None:
        """Show an error as a toast, unless the same one is still up, and keep its traceback for the inspector."""
        if _comes_from_css(error):
            self._drop_broken_css()
        self.call_later(self._remove_dead_widgets)
        last_reported = self._reported_at.get(what)
        if last_reported is not None and time.monotonic() - last_reported <= _ERROR_TOAST_SECONDS:
            return
        self._reported_at[what] = time.monotonic()
        text = str(error) if isinstance(error, GentuiError) else f"{type(error).__name__}: {error}"
        self.notify(text, title=what, severity="error", timeout=_ERROR_TOAST_SECONDS)
        self.note("traceback", f"{what}\n{''.join(traceback.format_exception(error))}")

    def report_failure(self, what: str, error: BaseException) -> None:
        """Show what a command or a plugin raised: a UsageError as a refusal, and anything else as an error."""
        if isinstance(error, UsageError):
            self.refuse(error)
        else:
            self.report(self.say("{} failed", what), error)

    def call_safely(self, what: str, function: Callable[..., Any], *arguments: Any) -> None:
        """Call a function now, and report what it raises. An async one finishes in the background."""
        try:
            result = function(*arguments)
        except (Exception, SystemExit) as error:
            self.report_failure(what, error)
            return
        if inspect.isawaitable(result):
            self.run_worker(self._finish_safely(what, result))

    def note(self, source: str, text: str) -> None:
        """Keep a line that has no place on the screen: a traceback, or what an agent in this process printed."""

    def follow_link(self, url: str) -> None:
        if url.lower().startswith(("http://", "https://", "mailto:")):
            self.run_worker(lambda: self.open_url(url), thread=True)
        else:
            self.notify(f"Only web and mail links are opened: {url}", severity="warning")

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text.encode(errors="replace").decode())

    def copy_and_tell(self, text: str, *, timeout: float | None = None) -> None:
        """Copy text, and say how much in a toast."""
        self.copy_to_clipboard(text)
        self.notify(self.count(len(text), "Copied {} character.", "Copied {} characters."), timeout=timeout)

    def copy_selection(self, text: str) -> None:
        """Copy selected text, if there is any. The toast is brief, since selecting is frequent."""
        if text:
            self.copy_and_tell(text, timeout=2)

    def get_default_screen(self) -> Screen[Any]:
        return SafeScreen(id="_default")

    def on_ready(self) -> None:
        if self.is_headless or sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
            return
        # Otherwise the terminal would be left in the alternate screen, reporting the mouse.
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    async def on_event(self, event: events.Event) -> None:
        """Show each new key or paste to the filters around the focused widget, before Textual passes it on."""
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and self.focused is not None:
            for node in self.focused.ancestors_with_self:
                if isinstance(node, KeyFilter) and node.filter_key(event):
                    return
            if await self._leave_at_once(event):
                return
        await super().on_event(event)

    async def _leave_at_once(self, event: events.Key | events.Paste) -> bool:
        """Act on a key that moves the focus away from a `LeftAtOnce` widget. Returns whether it was one."""
        if not (isinstance(event, events.Key) and event.key in LEAVING_KEYS and isinstance(self.focused, LeftAtOnce)):
            return False
        if event.key == "escape":
            # The screen does this when Escape passes through it, which here it does not.
            self.screen.clear_selection()
        return await run_binding(self, event.key)

    def handle_print(self, text: str, *, stderr: bool) -> None:
        if text.strip():
            self.note("stderr" if stderr else "stdout", text)

    def handle_error(self, error: Exception) -> None:
        """Find the widget that an exception came from, and contain it there."""
        cause = error.error if isinstance(error, WorkerFailed) else error
        widgets = _widgets_in_traceback(cause)
        if widgets and widgets[0].is_mounted and not widgets[0].is_attached:
            # Textual may draw a widget once more between its removal and the next layout.
            self.call_later(self._remove_dead_widgets)
            return
        culprit = next((widget for widget in widgets if widget.parent), None)
        self.widget_failed(culprit, cause)

    def widget_failed(self, culprit: Widget | None, error: BaseException) -> None:
        """Hand an error to the nearest Boundary that takes it, or else report it as a fault of the app."""
        if culprit is not None:
            for node in culprit.ancestors_with_self:
                if isinstance(node, Boundary) and node.contain(culprit, error):
                    return
        self.faults.append(error)
        self._fault_times.append(time.monotonic())
        if len(self._fault_times) == _ERRORS_IN_A_SECOND and time.monotonic() - self._fault_times[0] < 1:
            # Nothing can be drawn any more. Unlike Textual's traceback, this one shows no variables, so no token.
            self.fatal = "".join(traceback.format_exception(error))
            self.exit(return_code=1)
        self.report("Something went wrong", error)

    async def _finish_safely(self, what: str, result: Awaitable[Any]) -> None:
        try:
            await result
        except (Exception, SystemExit) as error:
            self.report_failure(what, error)

    def _remove_dead_widgets(self) -> None:
        """Remove the widgets that failed while they were mounting. With no message loop, they would stay for good."""
        for widget in self.screen.walk_children(Widget):
            if not has_message_loop(widget) and isinstance(widget.parent, Widget):
                force_remove(widget)
        self.screen.refresh(layout=True)

    def _drop_broken_css(self) -> None:
        """Forget each stylesheet that does not parse. One widget's bad CSS would otherwise fail every later mount."""
        for location, source in list(self.stylesheet.source.items()):
            trial = Stylesheet(variables=self.get_css_variables())
            trial.add_source(source.content, location)
            try:
                trial.parse()
            except Exception:
                del self.stylesheet.source[location]
        self.stylesheet.parse()


def _comes_from_css(error: BaseException) -> bool:
    """Whether Textual's CSS package defines this error. Its errors have no common base class."""
    return type(error).__module__.startswith("textual.css")


def _widgets_in_traceback(error: BaseException) -> list[Widget]:
    """The widgets that the frames of a traceback were working on, innermost first."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    widgets = []
    for frame in reversed(frames):
        for name in ("self", "widget"):
            value = frame.f_locals.get(name)
            if isinstance(value, Widget):
                widgets.append(value)
    return widgets
