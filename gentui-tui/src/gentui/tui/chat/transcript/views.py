"""A widget for each kind of item, but for tool calls and questions."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.kit.draw.data import data_lines, status_mark
from gentui.tui.kit.draw.ink import BOLD, ITALIC, Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.markdown.document import Document
from gentui_core.conversation.items import DropReason, Item, Message, Notice, Step, Subagent
from gentui_core.text import count, duration, one_line

Shown = TypeVar("Shown", bound=Item)

_PREVIEW_ROWS = 12
_BLANK_GUTTER = Segment("  ")
_DROP_NOTES: dict[DropReason, str] = {
    "not sent": "not sent · /retry sends it",
    "sent again": "sent again",
    "replaced": "replaced",
    "replaced by a retry": "replaced by a retry",
    "not in the backend's history": "not in the backend's history",
}


class Expandable(Widget, can_focus=True):
    """Opens and closes on a click, Enter or Space."""

    FOCUS_ON_CLICK = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "expand")]

    def toggle(self) -> bool:
        """Returns whether it is now open."""
        raise NotImplementedError

    def action_expand(self) -> None:
        if self.toggle() and isinstance(self.parent, Transcript):
            self.parent.hold()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "expand" or self.has_focus

    def on_click(self, event: events.Click) -> None:
        # The end of a drag is a selection, and a button or a field inside has its own use for a click.
        inner = event.widget is not None and event.widget is not self and not isinstance(event.widget, LinesView)
        if event.chain == 1 and not inner and not self.screen.selections and self.can_focus:
            self.action_expand()


class ItemView(LinesView, Generic[Shown]):
    """Two columns of gutter, a body, and a note if the item has left the history."""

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
        if self._revision != self.item.revision:
            self._revision = self.item.revision
            self.set_class(bool(self.item.dropped), "-dropped")
            self.redraw()

    def mark(self, ink: Ink) -> Segment:
        return _BLANK_GUTTER

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        raise NotImplementedError

    def gutter_for(self, y: int, ink: Ink) -> Segment:
        return _BLANK_GUTTER if y else self.mark(ink)

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        lines, notes = self.body(width - 2, ink), []
        if self.settings.time_format and isinstance(self.item, Message) and self.item.role in ("user", "assistant"):
            notes.append(time.strftime(self.settings.time_format, time.localtime(self.item.started)))
        if self.item.dropped:
            notes.append(_DROP_NOTES[self.item.dropped])
        return [*lines, *plain(" · ".join(notes), width - 2, ink.muted)] if notes else lines


class Collapsible(ItemView[Shown], Expandable, can_focus=True):
    @property
    def expanded(self) -> bool:
        return self.settings.of(self.item).expanded

    def toggle(self) -> bool:
        self.settings.of(self.item).expanded = not self.expanded
        self.redraw()
        return self.expanded

    def shortened(self, lines: list[Line], ink: Ink) -> list[Line]:
        self.can_focus = len(lines) > _PREVIEW_ROWS
        if self.expanded or not self.can_focus:
            return lines
        hidden = count(len(lines) - _PREVIEW_ROWS + 1, "more line")
        # The end of a traceback is its cause, and the end of a long message is often its question.
        return [
            *lines[: _PREVIEW_ROWS - 4],
            Line([Segment(f"… {hidden} · click or enter to expand", ink.muted)]),
            *lines[-3:],
        ]


class UserView(Collapsible[Message]):
    DEFAULT_CSS = "UserView { background: $foreground 7%; }"

    def mark(self, ink: Ink) -> Segment:
        return Segment("❯ ", ink.primary + BOLD)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        return self.shortened(plain(self.item.text, width), ink)


class AssistantView(ItemView[Message]):
    _document: Document | None = None

    def mark(self, ink: Ink) -> Segment:
        return Segment("● ", ink.secondary)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        if self.item.structured:
            return code_lines(self.item.text, "json", width, ink)
        if self._document is None or (self._document.width, self._document.ink) != (width, ink):
            self._document = Document(width, ink)
        return self._document.update(self.item.text)


class ThoughtView(Collapsible[Message]):
    """Shows the newest lines while the model thinks, then one line."""

    DEFAULT_CSS = "ThoughtView { color: $foreground 62%; }"

    def mark(self, ink: Ink) -> Segment:
        return Segment("▾ " if self.expanded or self.item.streaming else "▸ ")

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        message, say = self.item, app_of(self).say
        title = say("Thinking…" if message.streaming else "Thought")
        if message.ended is not None:
            title = say("Thought for {}s").format(max(round(message.ended - message.started), 1))
        lines = []
        if self.expanded:
            lines = plain(message.text.strip(), width, ITALIC)
        elif message.streaming:
            text = message.text.rstrip()
            # From the start of a line or of a fixed stretch, so that the wrapping holds still as the text grows.
            lines = plain(text[max(len(text) // 4000 - 1, 0) * 4000 :].lstrip(), width, ITALIC)[-6:]
        return [Line([Segment(title)]), *lines]


class InstructionView(Collapsible[Message]):
    """A system or developer message."""

    DEFAULT_CSS = "InstructionView { color: $foreground 62%; }"

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        return self.shortened([Line([span(self.item.role, BOLD)]), *plain(self.item.text, width)], ink)


class ActivityView(Collapsible[Message]):
    def mark(self, ink: Ink) -> Segment:
        return Segment("◇ ", ink.secondary)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        title = Line([span(one_line(self.item.fields.get("activityType", ""), width), BOLD)])
        return self.shortened([title, *data_lines(self.item.body, width, ink)], ink)


class StepView(ItemView[Step]):
    def mark(self, ink: Ink) -> Segment:
        return Segment("› ", ink.primary if self.item.status == "running" else ink.faint)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        return [Line(clip([span(one_line(self.item.name, width), ink.muted), *_progress(self.item, ink)], width))]


class SubagentView(Collapsible[Subagent]):
    def mark(self, ink: Ink) -> Segment:
        return Segment("◈ ", ink.secondary)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        agent = self.item
        lines = [Line(clip([span(one_line(agent.name, width), ink.secondary + BOLD), *_progress(agent, ink)], width))]
        if agent.description:
            lines += plain(agent.description, width, ink.muted)
        if agent.result:
            result = plain(agent.result, width - 2, ink.error if agent.status == "failed" else ink.muted)
            lines += indent(result, Segment("└ ", ink.faint))
        return self.shortened(lines, ink)


class NoticeView(Collapsible[Notice]):
    DEFAULT_CSS = """
    NoticeView { color: $foreground 62%; }
    NoticeView.warning { color: $text-warning; }
    NoticeView.error { color: $text-error; background: $error 8%; }
    """

    def mark(self, ink: Ink) -> Segment:
        return Segment({"info": "· ", "warning": "! ", "error": "✗ "}[self.item.level], BOLD)

    def words(self) -> str:
        return app_of(self).say(self.item.text)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        error = self.item.error
        if error is None:
            return self.shortened(plain(self.words(), width), ink)
        ordinary = Style(color=ink.foreground.rich_color)
        detail = self.shortened(plain(error.detail.rstrip(), width, ordinary) if error.detail else [], ink)
        fix = indent(plain(error.fix, width - 2, ordinary), Segment("→ ", ink.primary)) if error.fix else []
        return [*plain(error.title, width, BOLD), *detail, *fix]


def _progress(item: Step | Subagent, ink: Ink) -> list[Segment]:
    took = f" {duration(item.ended - item.started)}" if item.ended else ""
    word = "" if item.status == "done" else f" {item.status}"
    return [Segment("  "), status_mark(item.status, ink), Segment(word + took, ink.muted)]
