"""A tool call's place in the transcript: its widget, any question about it, and a fallback if the widget fails."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from textual.app import ComposeResult
from textual.widget import Widget

from gentui.tui.chat.questions.panel import QuestionPanel
from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.hooks import Hooks
from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.chat.transcript.views import Expandable
from gentui.tui.kit.boundary import Boundary, silence
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.textual_internals import Guarded, wait_until_mounted
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.generic import GenericCard
from gentui.tui.widgets.registry import widget_for
from gentui_core.contract import Misfit
from gentui_core.conversation.items import ToolCall
from gentui_core.text import one_line


class ToolCard(Guarded, Boundary, Expandable):
    """A plugin's widget stands under a heading of ours, so that a call's name and outcome are never hidden."""

    DEFAULT_CSS = """
    ToolCard { height: auto; layout: vertical; }
    ToolCard:focus { background: $primary 12%; }
    ToolCard > .-plugin { margin-left: 2; }
    """

    def __init__(self, call: ToolCall, settings: ViewSettings, widget: type[ToolWidget] | None = None) -> None:
        super().__init__(classes="tool")
        self.item = call
        self._settings = settings
        self._state = settings.of(call)
        self._class: type[ToolWidget] = GenericCard
        try:
            self._class = GenericCard if self._state.failure else widget or widget_for(call.name)
        except (ImportError, OSError) as error:
            # plotext has a compiled part, which a platform may lack.
            self._state.failure = f"Shown as a plain card: {error}"
        self._rebuilt, self._state.built = self._state.built or call.started < settings.live_since, True
        self._revision = -1
        self._hooks: Hooks | None = None
        self._waiting = False
        self._panel: QuestionPanel | None = None
        self._card = self._new_card(self._class if issubclass(self._class, GenericCard) else GenericCard)

    def compose(self) -> ComposeResult:
        yield self._card

    def on_mount(self) -> None:
        try:
            widget = self._card if issubclass(self._class, GenericCard) else self._mount_plugin()
        except Exception as error:
            self._fall_back(error)
            return
        self._hooks = self._state.drafts.get("hooks") or Hooks(
            self.item, widget, strict=type(widget) is not GenericCard
        )
        if widget.singleton:
            self._state.drafts["hooks"] = self._hooks
        if widget.is_mounted:
            self._update()
        else:
            self._resume_after(wait_until_mounted(widget), iter(()))

    def sync(self) -> None:
        if self._revision != self.item.revision and self.is_mounted:
            self._update()
        elif self._panel is not None:
            self._panel.sync()

    def toggle(self) -> bool:
        self._state.expanded = not self._state.expanded
        self._card.view.redraw()
        return self._state.expanded

    def contain(self, culprit: Widget, error: BaseException) -> bool:
        if self._panel in culprit.ancestors_with_self or (self._class is GenericCard and not self._state.failure):
            return False
        if culprit is not self:
            silence(culprit)
        self._fall_back(error)
        return True

    def _new_card(self, kind: type[GenericCard]) -> GenericCard:
        card = kind(self.item.id, self.item.name)
        card.attach_call(self.item)
        card.state = self._state
        return card

    def _mount_plugin(self) -> ToolWidget:
        self._card.heading_only = True
        transcript = self.parent
        assert isinstance(transcript, Transcript)
        shared = transcript.singletons.get(self._class)
        if isinstance(shared, ToolWidget):
            return shared
        widget = self._class(self.item.id, self.item.name)
        if widget.singleton:
            transcript.singletons[self._class] = widget
            transcript.add(widget, after=self.item)
        else:
            self.mount(widget.add_class("-plugin"))
        return widget

    def _update(self) -> None:
        self._revision = self.item.revision
        if self._hooks is not None and not self._waiting:
            self._hooks.widget.set_rebuilding(self._rebuilt)
            self._run_hooks(self._hooks.pending())
        self._card.view.redraw()
        question = self.item.question
        if (
            self._hooks is not None
            and question is self._hooks.handled
            and question is not None
            and question.answer is None
        ):
            question = None
        if self._panel is not None and self._panel.question is not question:
            self._panel.remove()
            self._panel = None
        if self._panel is not None:
            self._panel.sync()
        elif question is not None:
            self._panel = QuestionPanel(question, self._settings)
            self.mount(self._panel)

    def _run_hooks(self, hooks: Iterator[Any]) -> None:
        try:
            awaitable = next(hooks, None)
        except (Exception, SystemExit) as error:
            self._fall_back(error)
            return
        if awaitable is not None:
            self._resume_after(awaitable, hooks)
        elif self._hooks is not None:
            self._hooks.widget.set_rebuilding(False)

    def _resume_after(self, awaitable: Any, hooks: Iterator[Any]) -> None:
        """A slow hook holds up its own card's later hooks, and nothing else."""

        async def wait() -> None:
            try:
                await awaitable
            except (Exception, SystemExit) as error:
                self._fall_back(error)
                return
            self._waiting = False
            self._run_hooks(hooks)
            self._update()

        self._waiting = True
        self.run_worker(wait())

    def _fall_back(self, error: BaseException) -> None:
        if self._state.failure:
            return
        name = self._class.__name__
        if isinstance(error, Misfit):
            self._state.failure = f"Shown as a plain card: {error}."
        else:
            self._state.failure = (
                f"Shown as a plain card: {name} raised {type(error).__name__}: {one_line(str(error), 300)}"
            )
            app_of(self).report(f"The widget {name} failed", error)
        self._class, self._hooks, self._panel = GenericCard, None, None
        # This may be the middle of a layout, in which the children must not change.
        self.call_later(self._replace_children)

    def _replace_children(self) -> None:
        for child in self.children:
            child.display = False
        self.remove_children()
        self._card, self._panel = self._new_card(GenericCard), None
        self.mount(self._card)
        self._update()
