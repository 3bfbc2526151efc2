"""The widget that shows a Chat."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, cast

from textual import events
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import AwaitMount, Widget

from gentui.tui.chat.pacing import FramePacer
from gentui.tui.chat.prompt import Prompt
from gentui.tui.chat.questions.off_screen import OffScreenNote
from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.chat.typing_guard import TypingGuard
from gentui.tui.kit.containers import PlainContainer
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.editor import Editor
from gentui.tui.kit.focus import FocusArea, KeyFilter, focus_area_of
from gentui.tui.kit.textual_internals import Guarded, app_context, own_bindings, wait_until_mounted
from gentui.tui.widgets.base import ToolHost, ToolWidget
from gentui_core.approvals.answer import Answer
from gentui_core.attachments import Attachment
from gentui_core.conversation.chat import Chat, ChatListener
from gentui_core.conversation.entries import Surface
from gentui_core.conversation.items import Item, Question
from gentui_core.errors import UsageError
from gentui_core.text import one_line

if TYPE_CHECKING:
    from gentui.tui.chat.questions.panel import QuestionPanel
    from gentui.tui.widgets.a2ui.view import SurfaceView

CustomViews = Callable[[Item, ViewSettings], Widget | None]


class ChatView(Guarded, KeyFilter, ToolHost, PlainContainer):
    """A Chat's transcript and questions, above the widgets in `below`. An app may hold several.

    `home` is the one of `below` that the keyboard goes back to: a prompt, or a replay's player. `banner` stands at the
    top of every thread. `views` may supply the widget for an item. `after_paint` brings an app's own widgets up to
    date in the same frame, and `shortcut` may take a letter that would otherwise go to the prompt.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("ctrl+home", "top"),
        Binding("ctrl+end", "bottom"),
        Binding("tab", "question"),
    ]

    def __init__(
        self,
        chat: Chat,
        *,
        home: Widget,
        below: Sequence[Widget],
        banner: Widget | None = None,
        settings: ViewSettings | None = None,
        views: CustomViews = lambda item, settings: None,
        after_paint: Callable[[], None] = lambda: None,
        shortcut: Callable[[events.Key], bool] = lambda event: False,
    ) -> None:
        super().__init__()
        self.chat = chat
        self.home = home
        self.settings = settings or ViewSettings()
        self.settings.read_only = chat.read_only
        self.pacer = FramePacer(self._paint_frame, lambda: chat.busy, lambda: self.transcript.following)
        self.transcript = Transcript(self.settings, self._view_for, self.pacer.request)
        self.panes = PlainContainer(self.transcript, id="panes")
        """An app may mount a pane here, and set the layout to put it beside or under the transcript."""
        self.typing_guard = TypingGuard(home, self.transcript, shortcut)
        self._off_screen = OffScreenNote(self.transcript)
        self._below = below
        self._banner = banner
        self._custom_views = views
        self._after_paint = after_paint
        self._stop_listening: Callable[[], None] = lambda: None

    def compose(self) -> ComposeResult:
        yield self.panes
        yield self._off_screen
        yield from self._below

    def on_mount(self) -> None:
        self._stop_listening = self.chat.listen(_Listener(self))
        # What an app says of its keys depends on whether a dialog is open.
        self.app.screen_change_signal.subscribe(self, lambda screen: self.request_paint())
        if self._banner is not None:
            self.transcript.add(self._banner)
        self.paint()

    def on_unmount(self) -> None:
        self._stop_listening()

    def request_paint(self) -> None:
        self.pacer.request()

    def show_raw_replies(self, raw: bool) -> None:
        """Show replies as they were sent, or else as Markdown."""
        if raw != self.settings.raw_replies:
            self.settings.raw_replies = raw
            self.transcript.rebuild()

    def paint(self) -> None:
        """Bring the screen up to date with the Chat. A thread that is still loading is not shown yet."""
        if not self.chat.loading:
            self._show_current_thread()
        question = None if self.chat.loading else self.chat.open_question
        self.transcript.note_question(question)
        self.transcript.sync()
        self._off_screen.sync(question)
        self._after_paint()

    def add(self, widget: Widget) -> AwaitMount:
        """Put any widget at the end of the conversation."""
        self._show_current_thread()
        return self.transcript.add(widget)

    def send(self, text: str, props: Mapping[str, Any] | None = None, attachments: Sequence[Attachment] = ()) -> None:
        """Send a message as the user, or say why that cannot be done."""
        if not isinstance(text, str):
            raise TypeError(f"A message is text, not {type(text).__name__}")
        try:
            self.chat.send(text, props, attachments=attachments)
        except UsageError as refusal:
            app_of(self).refuse(refusal)

    def put_back(self, texts: list[str]) -> None:
        """Return text that was not sent to the prompt."""
        if isinstance(self.home, Editor):
            self.home.put_back(texts)

    def go_home(self) -> None:
        self.screen.set_focus(self.home)

    def go_to_question(self, *, careful: bool = False) -> bool:
        """Give the keyboard to the first open question. Returns False if there is none.

        `careful` keeps its buttons dead for longer, as they also are if the user has just been typing.
        A long question that has not yet been shown from its top is only scrolled to, so that it is read from there.
        """
        question = self.chat.open_question
        if question is None:
            return False
        item = self.transcript.place_of(question)
        if self.transcript.view_of(item) is None:
            self.transcript.reveal(item)
        self.run_worker(self._enter_question(item, careful or self.typing_guard.user_is_typing))
        return True

    def surface_to_use(self) -> Surface | None:
        """Return the surface that Tab goes to: the one last changed, of those with controls in or near the view.

        One that this turn has changed counts wherever it is, since the user may not have seen it.
        """
        conversation = self.transcript.conversation
        found = []
        for surface in conversation.surfaces.changed_in_turn_or_among(self.transcript.entries_with_views):
            view = cast("SurfaceView | None", self.transcript.view_of(surface))
            is_new = surface.written_by is not None and surface.written_by.turn == conversation.turn
            is_usable = is_new if view is None else view.has_controls
            if is_usable:
                found.append(surface)
        return max(found, key=lambda surface: (surface.written_by or surface).started, default=None)

    def filter_key(self, event: events.Key | events.Paste) -> bool:
        if self.typing_guard.filter_key(event):
            return True
        # The keys behind a Tab in one burst are meant for the surface, so this cannot wait for the binding.
        is_tab = isinstance(event, events.Key) and event.key == "tab"
        is_empty = isinstance(self.home, Editor) and not self.home.text and not self.home.message_queue_size
        return is_tab and is_empty and self.app.focused is self.home and self._go_to_surface()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Take the paging keys from the prompt, which would use them itself, but from no list or table."""
        focused = self.app.focused
        if action != "page" or focused is None or focused is self.home:
            return True
        return focus_area_of(focused) is FocusArea.SURFACE or not own_bindings(focused, "pageup")

    def action_page(self, direction: int) -> None:
        rows = max(self.transcript.size.height - 2, 1)
        self.transcript.scroll_relative(y=direction * rows, animate=False, immediate=True)

    def action_top(self) -> None:
        self.transcript.reveal(None)

    def action_bottom(self) -> None:
        self.transcript.follow()

    def action_question(self) -> None:
        """Go from the prompt to the open question, or else to a surface. Anywhere else, Tab keeps its meaning."""
        if not (self.app.focused is self.home and (self.go_to_question() or self._go_to_surface())):
            raise SkipAction

    def on_descendant_blur(self) -> None:
        app = app_of(self)
        if app.focused is None and app.app_focus and not app.has_dialog:
            self.go_home()

    def on_question_panel_answered(self, message: QuestionPanel.Answered) -> None:
        self._answer(message.question, message.answer)

    def on_question_panel_withdrawn(self, message: QuestionPanel.Withdrawn) -> None:
        try:
            self.chat.withdraw_answer(message.question)
        except UsageError as refusal:
            app_of(self).refuse(refusal)

    def on_question_panel_dismissed(self) -> None:
        if self.chat.session is not None and not self.chat.busy:
            self.go_home()
            self.chat.session.dismiss()

    def on_tool_widget_submitted(self, message: ToolWidget.Submitted) -> None:
        self.send(message.text, message.props)

    def on_tool_widget_answered(self, message: ToolWidget.Answered) -> None:
        if self.chat.session is None:
            return
        answer = Answer("custom", message.payload) if message.status == "resolved" else Answer("cancel")
        for question in self.chat.session.questions:
            if question.id == message.interrupt_id:
                self._answer(question, answer)
                return

    def on_surface_view_pressed(self, message: SurfaceView.Pressed) -> None:
        try:
            self.chat.act(message.press)
        except UsageError as refusal:
            app_of(self).refuse(refusal)
            return
        message.view.mark_submitted(message.press)
        if message.view.has_focus_within:
            self.go_home()

    def on_surface_view_controls_changed(self) -> None:
        # The key hints say whether Tab leads to a surface.
        self.request_paint()

    def _go_to_surface(self) -> bool:
        """Give a surface the keyboard or, if it is far away, scroll to it. Returns False if there is none."""
        surface = self.surface_to_use() if self.chat.open_question is None else None
        if surface is None:
            return False
        view = cast("SurfaceView | None", self.transcript.view_of(surface))
        if view is None:
            self.transcript.reveal(surface)
            return True
        return view.enter()

    def _answer(self, question: Question, answer: Answer) -> None:
        """Answer a question, and move on to the next one if the user was at the buttons."""
        if self.chat.read_only:
            return
        try:
            self.chat.answer(question, answer)
        except UsageError as refusal:
            app_of(self).refuse(refusal)
            return
        focused = self.app.focused
        if focused is not None and any(isinstance(node, ChatView) and node is not self for node in focused.ancestors):
            # A widget has answered while the user is at another chat, perhaps about to answer there.
            return
        was_at_question = focused is not self.home
        self.go_home()
        if was_at_question:
            self.go_to_question(careful=True)

    async def _enter_question(self, item: Item, careful: bool) -> None:
        from gentui.tui.chat.questions.panel import QuestionPanel

        view = self.transcript.view_of(item)
        if view is None:
            return
        await wait_until_mounted(view)
        panels = view.query(QuestionPanel)
        if not panels:
            # The tool's own widget is asking.
            focusable = [widget for widget in view.query("*") if widget.focusable]
            target = focusable[0] if focusable else view
            target.focus()
            return
        panel = panels.first()
        await wait_until_mounted(panel)
        if not panel.outer_size.height:
            await self.wait_for_refresh()
        if not panel.start_was_shown and panel.outer_size.height > self.transcript.size.height:
            self.transcript.reveal(item)
            return
        if careful:
            panel.buttons.disarm(careful=True)
        if isinstance(self.home, Editor) and self.home.text.strip():
            # Enter was last used to send that text, which may well say no.
            panel.buttons.choose_none()
        panel.enter()

    def _show_current_thread(self) -> None:
        session = self.chat.session
        if session is not None and session.conversation is not self.transcript.conversation:
            self.settings.live_since = self.chat.live_since
            self.transcript.show(session.conversation, keep=self._banner)

    def _view_for(self, item: Item) -> Widget:
        # The views bring in Markdown and Pygments, which the prompt does not wait for.
        from gentui.tui.chat.transcript.factory import view_for

        view = self._custom_views(item, self.settings)
        return view_for(item, self.settings) if view is None else view

    def _paint_frame(self) -> int:
        """Paint for the pacer, which calls from the event loop. Returns how many views were made."""
        if not self.transcript.is_attached:
            return 0
        app = app_of(self)
        built_before = self.transcript.built
        try:
            with app_context(app):
                self.paint()
        except Exception as error:
            app.handle_error(error)
        return self.transcript.built - built_before


class _Listener(ChatListener):
    def __init__(self, view: ChatView) -> None:
        self._view = view

    def changed(self, item: Item | None) -> None:
        if not self._view.chat.loading:
            self._view.request_paint()

    def queue_changed(self) -> None:
        self._view.request_paint()

    def sent(self) -> None:
        self._view.transcript.follow()
        self._tell_surface()

    def _tell_surface(self) -> None:
        """Tell a surface that its action has begun a run, which may be long after the press."""
        session = self._view.chat.session
        message = None if session is None else session.last_user_message
        if session is None or message is None or message.action is None:
            return
        surface = session.conversation.surfaces.by_id.get(message.action.surface_id)
        live = None if surface is None else self._view.settings.of(surface).surface
        if live is not None:
            live.note_action_sent()

    def returned(self, texts: list[str]) -> None:
        self._view.put_back(texts)

    def action_returned(self, label: str) -> None:
        app_of(self._view).refuse(UsageError(f"{one_line(label)} was not sent", fix="Press it again."))

    def files_returned(self, attachments: list[Attachment]) -> None:
        if isinstance(self._view.home, Prompt):
            self._view.home.tray.add(attachments)
