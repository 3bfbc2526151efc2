"""The widgets that go over a surface's text fields."""

from __future__ import annotations

from typing import Self

from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.widgets import Input, TextArea

from gentui.a2ui import inputs
from gentui.a2ui.nodes import Node
from gentui.tui.kit.editor import Editor
from gentui.tui.kit.focus import LeftAtOnce
from gentui.tui.kit.picker import SearchInput
from gentui.tui.widgets.a2ui.controls import Control, Host
from gentui.tui.widgets.a2ui.faces import is_long_text, placeholder_of
from gentui_core.text import visible


class TextControl(Control, LeftAtOnce):
    """Keeps a field's text and its node's value in step, whichever of them changes."""

    _known_value: str
    """The node's value when they were last in step."""
    _known_text: str
    """The field's text then. It differs from the value in a date's form, and in the marks for control characters."""

    def read_text(self) -> str:
        raise NotImplementedError

    def write_text(self, text: str) -> None:
        raise NotImplementedError

    def show_node(self, node: Node) -> None:
        self.node = node
        if node.text("value") != self._known_value:
            self._known_value = node.text("value")
            self._known_text = visible(inputs.text_in(node))
            if not is_long_text(node):
                self._known_text = self._known_text.replace("\n", "␊").replace("\t", " ")
            self.write_text(self._known_text)

    def commit(self) -> None:
        if self.read_text() != self._known_text:
            self._known_text = self.read_text()
            self._known_value = inputs.value_for(self.node, self._known_text)
            self.enter(self._known_value)

    def start_empty(self, node: Node, host: Host) -> None:
        self.node = node
        self.host = host
        self._known_value = ""
        self._known_text = ""


class LineControl(TextControl, SearchInput):
    DEFAULT_CSS = """
    LineControl, LineControl:focus { height: 1; border: none; padding: 0 1; background: $foreground 8%; }
    LineControl:focus { background: $primary 18%; background-tint: transparent; }
    LineControl:ansi, LineControl:ansi:focus { background: transparent; text-style: underline; }
    """

    def __init__(self, node: Node, host: Host) -> None:
        self.start_empty(node, host)
        super().__init__(select_on_focus=False)

    def read_text(self) -> str:
        return self.value

    def write_text(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(self.value)

    def show_node(self, node: Node) -> None:
        self.password = node.is_obscured
        self.placeholder = placeholder_of(node)
        super().show_node(node)

    def refresh(self, *regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False) -> Self:
        """Never ask for a layout, as an Input does for each key. The surface gives it its size."""
        return super().refresh(*regions, repaint=repaint, recompose=recompose)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Paste):
            # An Input would keep only the first line.
            event.text = " ".join(line for line in event.text.replace("\t", " ").splitlines() if line)
        await super().on_event(event)

    def replace(self, text: str, start: int, end: int) -> None:
        """Mark the control characters in what is pasted. An Input would hand them to the terminal."""
        super().replace(visible(text), start, end)

    def watch_value(self) -> None:
        """Write at once. By a message, what depends on the value would be drawn a frame later."""
        self.commit()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()

    def on_blur(self, event: events.Blur) -> None:
        self.mark_visited()


class LongTextControl(TextControl, Editor):
    DEFAULT_CSS = """
    LongTextControl, LongTextControl:focus { border: none; padding: 0 1; background: $foreground 8%; }
    LongTextControl:focus { background: $primary 18%; }
    LongTextControl:ansi, LongTextControl:ansi:focus { background: transparent; text-style: underline; }
    """

    def __init__(self, node: Node, host: Host) -> None:
        super().__init__()
        self.start_empty(node, host)

    def read_text(self) -> str:
        return self.text

    def write_text(self, text: str) -> None:
        self.load_text(text)
        self.move_cursor(self.document.end)

    def show_node(self, node: Node) -> None:
        self.placeholder = Content(placeholder_of(node))
        super().show_node(node)

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()
        self.commit()

    def on_blur(self, event: events.Blur) -> None:
        self.mark_visited()
