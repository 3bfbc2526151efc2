"""A widget for each kind of item, except tool calls, questions and sub-agents."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Generic, TypeVar, cast

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget

from gentui.reading.drop_note import drop_note
from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.file_rows import FileRows, is_on_a_file
from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.data import data_lines, status_mark
from gentui.tui.kit.draw.ink import BOLD, ITALIC, Ink
from gentui.tui.kit.draw.lazy import joined
from gentui.tui.kit.draw.lines import BLANK, Line, clip, indent, plain, span, wrap
from gentui.tui.kit.draw.long_text import LongText
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import LeftAtOnce
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.markdown.reply import Reply
from gentui_core.conversation.entries import Passage, QuickSteps
from gentui_core.conversation.items import NOT_SENT, Item, Message, Notice, NoticeLevel, Step
from gentui_core.files.contents import contents_of
from gentui_core.files.data_urls import Contents, DataUrlScanner
from gentui_core.text import one_line

Shown = TypeVar("Shown", bound=Item)

# A long item is shown as its first rows, a row that says how many are hidden, and its last rows.
HEAD_ROWS = 8
TAIL_ROWS = 3
_PREVIEW_ROWS = HEAD_ROWS + 1 + TAIL_ROWS
_LIVE_THOUGHT_ROWS = 6
_LIVE_THOUGHT_CHARACTERS = 4000
_GUTTER_CELLS = 2
_BLANK_GUTTER = Segment(" " * _GUTTER_CELLS)
_NOTICE_MARKS: dict[NoticeLevel, str] = {"info": "· ", "warning": "! ", "error": "✗ "}


class Expandable(Widget, LeftAtOnce, can_focus=True):
    """A widget that opens and closes on a click, Enter or Space."""

    FOCUS_ON_CLICK = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "expand")]

    def toggle(self) -> bool:
        """Open or close, and return whether it is now open."""
        raise NotImplementedError

    def action_expand(self) -> None:
        if self.toggle() and isinstance(self.parent, Transcript):
            self.parent.hold()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.has_focus if action == "expand" else super().check_action(action, parameters)

    def on_click(self, event: events.Click) -> None:
        if event.chain != 1 or not self.can_focus or is_on_a_file(event):
            return
        if event.widget not in (None, self) and not isinstance(event.widget, LinesView):
            # A button or a field inside has its own use for a click.
            return
        if self.screen.selections:
            # The click is the end of a drag.
            return
        self.action_expand()


class ItemView(LinesView, Generic[Shown]):
    """Shows an item as a gutter with a mark in it, a body, and any notes. Subclasses give `mark` and `body`."""

    DEFAULT_CSS = """
    ItemView.-dropped { text-opacity: 65%; }
    ItemView:focus { background: $primary 12%; }
    """

    def __init__(self, item: Shown, settings: ViewSettings, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.item = item
        self.settings = settings
        self._revision = item.revision
        self.set_class(bool(item.dropped), "-dropped", update=False)

    def sync(self) -> None:
        """Redraw if the item has changed."""
        if self._revision != self.item.revision:
            self._revision = self.item.revision
            self.set_class(bool(self.item.dropped), "-dropped")
            self.redraw()

    def take_over(self, entry: Item) -> bool:
        """Go on as the view of a message's first passage, so that nothing moves when the message is cut."""
        if not isinstance(entry, Passage):
            return False
        self.settings.states[entry] = replace(self.settings.of(self.item))
        self.item = cast("Shown", entry)
        self._revision = -1
        return True

    def mark(self, ink: Ink) -> Segment:
        """What stands in the gutter of the first row."""
        return _BLANK_GUTTER

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        raise NotImplementedError

    def gutter_for(self, y: int, ink: Ink) -> Segment:
        return self.mark(ink) if y == 0 else _BLANK_GUTTER

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        body_width = width - _GUTTER_CELLS
        lines = self.body(body_width, ink)
        notes = self._footnotes()
        if not notes:
            return lines
        return joined(lines, plain(" · ".join(notes), body_width, ink.muted))

    def _footnotes(self) -> list[str]:
        """The time of a message, if that is wanted, and why the item has left the history, if it has."""
        item = self.item
        notes = []
        if self.settings.time_format and isinstance(item, Message) and item.role in ("user", "assistant"):
            notes.append(time.strftime(self.settings.time_format, time.localtime(item.started)))
        if item.dropped:
            note = "not sent · /retry sends it" if item.dropped == NOT_SENT else drop_note(item.dropped)
            notes.append(app_of(self).translate(note))
        return notes


class Collapsible(ItemView[Shown], Expandable, can_focus=True):
    """An item's view that shows only a part until it is expanded."""

    @property
    def expanded(self) -> bool:
        return self.settings.of(self.item).expanded

    def toggle(self) -> bool:
        self.settings.of(self.item).expanded = not self.expanded
        self.redraw()
        return self.expanded

    @cached_property
    def long_text(self) -> LongText:
        """What draws the item's text, which may be of any size."""
        return LongText(self)

    def shortened(self, lines: Sequence[Line], ink: Ink) -> Sequence[Line]:
        """Leave out the middle of a long body, unless it is expanded. Only a long one can take the focus.

        The end is kept, since the end of a traceback is its cause, and that of a long message is often its question.
        """
        is_long = len(lines) > _PREVIEW_ROWS
        self.can_focus = is_long
        if self.expanded or not is_long:
            return lines
        if not self.long_text.is_whole:
            # Its length is not known yet, and its last row says so.
            return [*lines[:HEAD_ROWS], lines[-1]]
        app = app_of(self)
        hidden = app.count(len(lines) - HEAD_ROWS - TAIL_ROWS, "{} more line", "{} more lines")
        note = Line([Segment(f"… {hidden} · {app.say('click or enter to expand')}", ink.muted)])
        return [*lines[:HEAD_ROWS], note, *lines[-TAIL_ROWS:]]


class UserView(Collapsible[Message], FileRows, can_focus=True):
    DEFAULT_CSS = "UserView { background: $foreground 7%; }"

    def allow_focus(self) -> bool:
        return self.settings.focus_replies or bool(self.files) or super().allow_focus()

    def mark(self, ink: Ink) -> Segment:
        return Segment("❯ ", ink.primary + BOLD)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        text, self.files = contents_of(self.item)
        lines = self.shortened(self.long_text.plain(text, width, ink), ink) if text else []
        return joined(lines, self.file_lines(width, ink))

    def redraw_files(self) -> None:
        self.redraw()


class ActionView(UserView, can_focus=True):
    """Shows the button that the user pressed on a surface, and what went with it."""

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        action = self.item.action
        assert action is not None
        about = f"  action {one_line(str(action.event.get('name')))} · surface {one_line(action.surface_id)}"
        lines = wrap([span(action.label, BOLD), span(about, ink.muted)], width)
        if action.event.get("userMessage"):
            lines += plain(str(action.event["userMessage"]), width)
        if action.event.get("context"):
            lines += data_lines(action.event["context"], width, ink)
        if action.data is not None:
            lines += data_lines({"data model": action.data}, width, ink)
        return self.shortened(lines, ink)


class AssistantView(ItemView[Message], FileRows, LeftAtOnce, can_focus=True):
    """Shows an answer as Markdown."""

    FOCUS_ON_CLICK = False

    def __init__(self, item: Message, settings: ViewSettings, classes: str = "") -> None:
        super().__init__(item, settings, classes)
        self._reply = Reply(self)
        self._scanner = DataUrlScanner()

    def allow_focus(self) -> bool:
        return self.settings.focus_replies or bool(self.files)

    def mark(self, ink: Ink) -> Segment:
        return Segment("● ", ink.secondary)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        text, self.files = self._contents()
        if self.settings.raw_replies:
            text = self.item.text
        lines = self._text_lines(text, width, ink)
        if not self.files:
            return lines
        files = self.file_lines(width, ink, self.settings.of(self.item))
        is_only_labels = text.split() == " ".join(file.label for file in self.files).split()
        return files if is_only_labels else joined(lines, [BLANK], files)

    def redraw_files(self) -> None:
        self.redraw()

    def _contents(self) -> Contents:
        if self.item.structured:
            return contents_of(self.item)
        return self._scanner.scan(self.item.text, streaming=self.item.streaming)

    def _text_lines(self, text: str, width: int, ink: Ink) -> Sequence[Line]:
        raw = self.settings.raw_replies
        if self.item.structured and not raw:
            return code_lines(text, "json", width, ink)
        if isinstance(self.item, Passage) and not raw:
            text = self.item.open_fence + text
        return self._reply.lines(text, width, ink, raw=raw)


class ThoughtView(Collapsible[Message]):
    """Shows the newest lines while the model thinks, then one line."""

    DEFAULT_CSS = "ThoughtView { color: $foreground 62%; }"

    def mark(self, ink: Ink) -> Segment:
        return Segment("▾ " if self.expanded or self.item.streaming else "▸ ")

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        title = Line([Segment(self._thought_title())])
        if self.expanded:
            return joined([title], self.long_text.plain(self.item.text.strip(), width, ink, ITALIC))
        if self.item.streaming:
            lines = plain(_end_of_thought(self.item.text), width, ITALIC)
            return [title, *lines[-_LIVE_THOUGHT_ROWS:]]
        return [title]

    def _thought_title(self) -> str:
        say = app_of(self).say
        message = self.item
        if message.ended is not None:
            seconds = max(round(message.ended - message.started), 1)
            return say("Thought for {}s", seconds)
        return say("Thinking…") if message.streaming else say("Thought")


class InstructionView(Collapsible[Message]):
    """Shows a system or developer message."""

    DEFAULT_CSS = "InstructionView { color: $foreground 62%; }"

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        title = Line([span(self.item.role, BOLD)])
        return self.shortened(joined([title], self.long_text.plain(self.item.text, width, ink)), ink)


class StepView(ItemView[Step]):
    def mark(self, ink: Ink) -> Segment:
        return Segment("› ", ink.primary if self.item.status == "running" else ink.faint)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        return [_step_line(self.item, width, ink, app_of(self))]


class QuickStepsView(Collapsible[QuickSteps]):
    """Shows one line, or when expanded a line for each step."""

    def mark(self, ink: Ink) -> Segment:
        return Segment("▾ " if self.expanded else "▸ ", ink.faint)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        steps = self.item.steps
        title = app_of(self).count(len(steps), "{} quick step", "{} quick steps")
        heading = [Segment(title, ink.muted)]
        if len(steps) == 1 and not self.expanded:
            heading.append(span(f": {one_line(steps[0].name)}", ink.muted))
        lines = [Line(clip(heading, width))]
        if self.expanded:
            mark = Segment("› ", ink.faint)
            lines += indent([_step_line(step, width - 2, ink, app_of(self)) for step in steps], mark, mark)
        return lines


class NoticeView(Collapsible[Notice]):
    DEFAULT_CSS = """
    NoticeView { color: $foreground 62%; }
    NoticeView.warning { color: $text-warning; }
    NoticeView.error { color: $text-error; background: $error 8%; }
    """

    def mark(self, ink: Ink) -> Segment:
        return Segment(_NOTICE_MARKS[self.item.level], BOLD)

    def words(self) -> str:
        """The text of a notice that holds no error."""
        return app_of(self).translate(self.item.text)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        error = self.item.error
        if error is None:
            return self.shortened(plain(self.words(), width), ink)
        # Only the title takes the notice's colour.
        ordinary = Style(color=ink.foreground.rich_color)
        translate = app_of(self).translate
        detail = self.long_text.terminal(translate(error.detail), width, ink, ordinary) if error.detail else []
        fix = plain(translate(error.fix), width - 2, ordinary) if error.fix else []
        title = plain(translate(error.title), width, BOLD)
        return joined(title, self.shortened(detail, ink), indent(fix, Segment("→ ", ink.primary)))


def _end_of_thought(text: str) -> str:
    """Cut a long thought down to its end. The cut moves in fixed steps, so the wrapping holds still as it grows."""
    text = text.rstrip()
    steps = max(len(text) // _LIVE_THOUGHT_CHARACTERS - 1, 0)
    return text[steps * _LIVE_THOUGHT_CHARACTERS :].lstrip()


def _step_line(item: Step, width: int, ink: Ink, app: SafeApp) -> Line:
    """Draw the name of a step, its status, and how long it took."""
    words = "" if item.status == "done" else f" {app.say(item.status)}"
    if item.ended:
        words += f" {app.duration(item.ended - item.started)}"
    name = span(one_line(item.name, width), ink.muted)
    return Line(clip([name, Segment("  "), status_mark(item.status, ink), Segment(words, ink.muted)], width))
