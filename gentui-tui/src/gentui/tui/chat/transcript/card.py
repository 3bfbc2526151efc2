"""A tool call's place in the transcript: its widget, any question about it, and a fallback if the widget fails."""

from __future__ import annotations

from collections.abc import Awaitable, Iterator
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.widget import Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.file_rows import FileRows
from gentui.tui.chat.transcript.hooks import HookDispatcher
from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.chat.transcript.views import Expandable
from gentui.tui.kit.boundary import Boundary, silence
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.textual_internals import Guarded, wait_until_mounted
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.generic import GenericCard
from gentui.tui.widgets.registry import widget_for
from gentui_core.contract import Misfit
from gentui_core.conversation.items import Question, ToolCall
from gentui_core.files.contents import contents_of
from gentui_core.text import one_line

if TYPE_CHECKING:
    from gentui.tui.chat.questions.panel import QuestionPanel

_LONGEST_ERROR = 300
_DISPATCHER_KEY = "hooks"


class ToolCard(Guarded, Boundary, Expandable, FileRows, can_focus=True):
    """Shows a tool call with `widget`, or else with the widget that is registered for the tool.

    A plugin's widget stands under a heading of ours, so that a call's name and outcome are never hidden. The files
    of its result stand under any widget.
    """

    DEFAULT_CSS = """
    ToolCard { height: auto; layout: vertical; }
    ToolCard:focus { background: $primary 12%; }
    ToolCard > .-plugin, ToolCard > .-files { margin-left: 2; }
    """

    def __init__(self, call: ToolCall, settings: ViewSettings, widget: type[ToolWidget] | None = None) -> None:
        super().__init__(classes="tool")
        self.item = call
        self._settings = settings
        self._state = settings.of(call)
        self._widget_class = self._choose_widget_class(widget)
        self._is_rebuilt = self._state.built or call.started < settings.live_since
        """Whether a widget has been told of this call before, in this launch or an earlier one."""
        self._state.built = True
        self._revision = -1
        self._dispatcher: HookDispatcher | None = None
        self._hooks_paused = False
        self._panel: QuestionPanel | None = None
        self._files_view: LinesView | None = None
        if issubclass(self._widget_class, GenericCard):
            self._card = self._new_card(self._widget_class)
        else:
            self._card = self._new_card(GenericCard)

    def compose(self) -> ComposeResult:
        yield self._card

    def on_mount(self) -> None:
        try:
            widget = self._card if issubclass(self._widget_class, GenericCard) else self._mount_plugin()
        except Exception as error:
            self._fall_back(error)
            return
        self._dispatcher = self._dispatcher_for(widget)
        if widget.is_mounted:
            self._update()
        else:
            self._pause_hooks_until(wait_until_mounted(widget), remaining=iter(()))

    def sync(self) -> None:
        """Bring the card up to date with its call and its question."""
        if self._revision != self.item.revision and self.is_mounted:
            self._update()
        elif self._panel is not None:
            self._panel.sync()

    def toggle(self) -> bool:
        self._state.expanded = not self._state.expanded
        self._card.view.redraw()
        return self._state.expanded

    def redraw_files(self) -> None:
        if self._files_view is not None:
            self._files_view.redraw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw_files()

    def contain(self, culprit: Widget, error: BaseException) -> bool:
        """Replace a widget that has failed. An error in the question or in the plain card is ours, and is passed up."""
        if self._panel in culprit.ancestors_with_self:
            return False
        if self._widget_class is GenericCard and not self._state.failure:
            return False
        if culprit is not self:
            silence(culprit)
        self._fall_back(error)
        return True

    def _choose_widget_class(self, given: type[ToolWidget] | None) -> type[ToolWidget]:
        if self._state.failure:
            return GenericCard
        if given is not None:
            return given
        try:
            return widget_for(self.item.name)
        except (ImportError, OSError) as error:
            # plotext has a compiled part, which a platform may lack.
            self._state.failure = f"Shown as a plain card: {error}"
            return GenericCard

    def _new_card(self, card_class: type[GenericCard]) -> GenericCard:
        card = card_class(self.item.id, self.item.name)
        card.attach_call(self.item)
        card.state = self._state
        return card

    def _mount_plugin(self) -> ToolWidget:
        """Mount a plugin's widget under our heading. A singleton goes in the transcript instead, and only once."""
        self._card.heading_only = True
        transcript = self.parent
        assert isinstance(transcript, Transcript)
        singleton = transcript.singleton_of(self._widget_class)
        if isinstance(singleton, ToolWidget):
            return singleton
        widget = self._widget_class(self.item.id, self.item.name)
        if widget.singleton:
            transcript.add_singleton(widget, after=self.item)
        else:
            widget.add_class("-plugin")
            self.mount(widget)
        return widget

    def _dispatcher_for(self, widget: ToolWidget) -> HookDispatcher:
        """Make a dispatcher, or reuse a singleton's. That outlives this card, and must not be told things twice."""
        dispatcher: HookDispatcher | None = self._state.drafts.get(_DISPATCHER_KEY)
        if dispatcher is None:
            dispatcher = HookDispatcher(self.item, widget, strict=type(widget) is not GenericCard)
        if widget.singleton:
            self._state.drafts[_DISPATCHER_KEY] = dispatcher
        return dispatcher

    def _update(self) -> None:
        self._revision = self.item.revision
        if self._dispatcher is not None and not self._hooks_paused:
            self._dispatcher.widget.set_rebuilding(self._is_rebuilt)
            self._run_hooks(self._dispatcher.dispatch())
        self._card.view.redraw()
        self._update_panel()
        self._update_files()

    def _update_files(self) -> None:
        self.files = contents_of(self.item).files
        if self.files and self._files_view is None:
            self._files_view = LinesView(self._draw_files, classes="-files")
            self.mount(self._files_view)
        else:
            self.redraw_files()

    def _draw_files(self, width: int, ink: Ink) -> list[Line]:
        return self.file_lines(width, ink, self._state)

    def _update_panel(self) -> None:
        question = self._question_for_panel()
        if self._panel is not None and self._panel.question is not question:
            if self._panel.has_focus_within:
                # Left to itself, Textual would move the focus to whatever comes next, which may be another question.
                self.screen.set_focus(self)
            self._panel.remove()
            self._panel = None
        if self._panel is not None:
            self._panel.sync()
        elif question is not None:
            from gentui.tui.chat.questions.panel import QuestionPanel

            self._panel = QuestionPanel(question, self._settings)
            self.mount(self._panel)

    def _question_for_panel(self) -> Question | None:
        """The call's question, unless the tool's own widget is asking it. Its answer is always shown by us."""
        question = self.item.question
        if question is None or self._dispatcher is None:
            return question
        widget_is_asking = question is self._dispatcher.widget_question and question.answer is None
        return None if widget_is_asking else question

    def _run_hooks(self, hooks: Iterator[Awaitable[Any]]) -> None:
        """Run hooks until all are done, or until one has to be awaited."""
        try:
            awaitable = next(hooks, None)
        except (Exception, SystemExit) as error:
            self._fall_back(error)
            return
        if awaitable is not None:
            self._pause_hooks_until(awaitable, remaining=hooks)
        elif self._dispatcher is not None:
            self._dispatcher.widget.set_rebuilding(False)

    def _pause_hooks_until(self, awaitable: Awaitable[Any], remaining: Iterator[Awaitable[Any]]) -> None:
        """Wait in a worker, so that a slow hook holds up its own card's later hooks, and nothing else."""
        self._hooks_paused = True
        self.run_worker(self._resume_hooks_after(awaitable, remaining))

    async def _resume_hooks_after(self, awaitable: Awaitable[Any], remaining: Iterator[Awaitable[Any]]) -> None:
        try:
            await awaitable
        except (Exception, SystemExit) as error:
            self._fall_back(error)
            return
        self._hooks_paused = False
        self._run_hooks(remaining)
        self._update()

    def _fall_back(self, error: BaseException) -> None:
        """Give up the tool's widget, and show the call as a plain card that says why."""
        if self._state.failure:
            return
        if isinstance(error, Misfit):
            self._state.failure = f"Shown as a plain card: {error}."
        else:
            name = self._widget_class.__name__
            message = one_line(str(error), _LONGEST_ERROR)
            self._state.failure = f"Shown as a plain card: {name} raised {type(error).__name__}: {message}"
            app_of(self).report(f"The widget {name} failed", error)
        self._widget_class = GenericCard
        self._dispatcher = None
        self._panel = None
        # This may be the middle of a layout, in which the children must not change.
        self.call_later(self._show_plain_card)

    def _show_plain_card(self) -> None:
        for child in self.children:
            child.display = False
        self.remove_children()
        self._card = self._new_card(GenericCard)
        self._panel = None
        self._files_view = None
        self.mount(self._card)
        self._update()
