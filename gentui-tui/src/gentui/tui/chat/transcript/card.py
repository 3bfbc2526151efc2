"""A tool call's place in the transcript: its widget, any question about it, and a fallback if the widget fails."""

from __future__ import annotations

from collections.abc import Awaitable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.widget import Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.file_rows import FileRows
from gentui.tui.chat.transcript.hooks import HookDispatcher
from gentui.tui.chat.transcript.surfaces import surface_note
from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.chat.transcript.views import Expandable
from gentui.tui.kit.boundary import Boundary, silence
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import Letter, TakesLetters
from gentui.tui.kit.textual_internals import Guarded, wait_until_mounted
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.generic import GenericCard
from gentui.tui.widgets.registry import widget_for
from gentui.tui.widgets.results.view import CardView
from gentui_core.contract import Misfit
from gentui_core.conversation.items import Question, ToolCall
from gentui_core.files.contents import contents_of
from gentui_core.text import one_line

if TYPE_CHECKING:
    from gentui.tui.chat.questions.panel import QuestionPanel

_LONGEST_ERROR = 300
_DISPATCHER_KEY = "hooks"


class ToolCard(Guarded, Boundary, TakesLetters, Expandable, FileRows, can_focus=True):
    """Shows a tool call with `widget`, or else with the widget that is registered for the tool.

    A plugin's widget stands under a heading of ours, so that a call's name and outcome are never hidden. The files
    of its result stand under any widget. The card itself has the keys for its result, so Tab has no more stops.
    """

    DEFAULT_CSS = """
    ToolCard { height: auto; layout: vertical; }
    ToolCard:focus { background: $primary 12%; }
    ToolCard > .-plugin, ToolCard > .-files { margin-left: 2; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("up", "pick_file(-1)"),
        Binding("down", "pick_file(1)"),
        Binding("home", "move_to_end(-1)"),
        Binding("end", "move_to_end(1)"),
        Binding("left", "fold(False)"),
        Binding("right", "fold(True)"),
    ]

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
        state = self._state
        state.expanded = not (state.expanded or state.raw)
        state.raw = False
        state.cursor = None
        self._card.view.redraw()
        self._repaint_key_hints()
        return state.expanded

    def letter(self, key: str) -> Letter | None:
        text = self._card.raw_text
        if key == "r" and text is not None:
            return Letter(self._switch_raw, undo=self._switch_raw)
        if key == "c" and text is not None:
            return Letter(lambda: app_of(self).copy_and_tell(text))
        return None

    def key_hints(self) -> list[tuple[str, str]]:
        say = app_of(self).say
        hints = [("enter", say("fold" if self._state.expanded or self._state.raw else "expand"))]
        if self._card.raw_text is not None:
            hints += [("r", say("readable" if self._state.raw else "raw")), ("c", say("copy"))]
        if self._card.view.can_fold:
            hints.insert(0, ("↑↓←→", say("tree")))
        return hints

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("move", "move_to_end", "fold"):
            return self.has_focus and self._card.view.can_fold
        return super().check_action(action, parameters)

    def action_expand(self) -> None:
        """Open or fold the part of the result that the cursor is on, or else the card."""
        row = self._card.view.cursor_row if self.has_focus else None
        if row is not None and row.is_open is not None:
            self.action_fold(not row.is_open)
        else:
            super().action_expand()
            self._keep_cursor_in_view()

    def action_move(self, rows: int) -> None:
        self._card.view.move_cursor(rows, self._rows_in_view())
        self._keep_cursor_in_view()

    def action_move_to_end(self, direction: int) -> None:
        self.action_move(direction * len(self._card.view.tree_rows))

    def action_fold(self, opened: bool) -> None:
        self._card.view.fold_at_cursor(opened=opened)
        self._keep_cursor_in_view()

    def on_card_view_revealed(self, message: CardView.Revealed) -> None:
        message.stop()
        self._transcript.reveal(self.item, message.sought)

    def on_card_view_folded(self, message: CardView.Folded) -> None:
        message.stop()
        self._transcript.hold()
        self.call_after_refresh(self._bring_into_view, message.rows)

    def redraw_files(self) -> None:
        if self._files_view is not None:
            self._files_view.redraw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw_files()
        self._card.view.shows_cursor = _has_focus
        if self._card.view.cursor_row is not None:
            self._card.view.redraw()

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

    @property
    def _transcript(self) -> Transcript:
        assert isinstance(self.parent, Transcript)
        return self.parent

    def _switch_raw(self) -> None:
        self._state.raw = not self._state.raw
        self._state.cursor = None
        if not self.is_attached:
            return
        self._card.view.redraw()
        if self._state.raw:
            self._transcript.hold()
        self._repaint_key_hints()
        self._keep_cursor_in_view()

    def _repaint_key_hints(self) -> None:
        self._transcript.request_sync()

    def _rows_in_view(self) -> range:
        """The rows of the card that are on the screen."""
        top = int(self._transcript.scroll_y) - self.virtual_region.y
        return range(top, top + self._transcript.size.height)

    def _keep_cursor_in_view(self) -> None:
        """Scroll to the cursor or, if there is none, to the top of the card, once the card has its new height."""
        view = self._card.view
        if self.has_focus:
            rows = range(len(view.rows())) if view.cursor_row is None else range(view.cursor_y, view.cursor_y + 1)
            self.call_after_refresh(self._bring_into_view, rows)

    def _bring_into_view(self, rows: range) -> None:
        """Bring some rows of the card into view: all of them, or the first half a screen of them."""
        if self.is_attached:
            height = min(len(rows), self._transcript.size.height // 2)
            region = Region(0, self.virtual_region.y + rows.start, 1, max(height, 1))
            self._transcript.scroll_to_region(region, animate=False, immediate=True, x_axis=False)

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
        card.view.shows_cursor = self.has_focus
        return card

    def _mount_plugin(self) -> ToolWidget:
        """Mount a plugin's widget under our heading. A singleton goes in the transcript instead, and only once."""
        self._card.heading_only = True
        transcript = self._transcript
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
        self._card.surface_note = surface_note(self.item, self)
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
        if self._panel is not None:
            has_heading = issubclass(self._widget_class, GenericCard)
            self._panel.note_card_status(self._card.status if has_heading else "")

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
