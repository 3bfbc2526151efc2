"""The base class of a widget that draws a tool call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from textual.await_complete import AwaitComplete
from textual.message import Message

from gentui.tui.widgets.showing import ShowingWidget

if TYPE_CHECKING:
    from ag_ui.core import Interrupt

    from gentui_core.conversation.items import ToolCall

__all__ = ["ToolWidget"]


class ToolHost:
    """Marks the widget that handles a ToolWidget's `Submitted` and `Answered` messages."""


class ToolWidget(ShowingWidget):
    """Draws a tool call. Override the hooks that you need; each may be sync or async.

    A card that scrolls far out of view is thrown away, and built again by calling its hooks once more. So a hook
    should draw, and leave other effects to `on_event`.
    """

    DEFAULT_CSS = "ToolWidget { height: auto; width: 1fr; layout: vertical; }"

    singleton: ClassVar[bool] = False
    """One widget serves every call of the tool in a thread, and stays where the first call was."""

    class Submitted(Message):
        """Asks the chat to send a message as the user."""

        def __init__(self, text: str, props: Mapping[str, Any] | None) -> None:
            super().__init__()
            self.text = text
            self.props = props

    class Answered(Message):
        """Asks the chat to answer an open interrupt."""

        def __init__(self, interrupt_id: str, status: str, payload: Any) -> None:
            super().__init__()
            self.interrupt_id = interrupt_id
            self.status = status
            self.payload = payload

    def __init__(self, call_id: str = "", tool_name: str = "", **widget: Any) -> None:
        super().__init__(**widget)
        self.call_id = call_id
        self.tool_name = tool_name
        self.args: dict[str, Any] = {}
        self._call: ToolCall | None = None
        self._rebuilding = False

    def on_start(self) -> Any:
        """The call has begun."""

    def on_args(self, args: dict[str, Any]) -> Any:
        """More of the arguments has arrived. `args` holds what can be read so far."""

    def on_end(self, args: dict[str, Any]) -> Any:
        """The arguments are whole."""

    def on_result(self, text: str) -> Any:
        """The tool has returned."""

    def on_error(self, text: str) -> Any:
        """The tool has failed."""

    def on_interrupt(self, interrupt: Interrupt) -> Any:
        """The backend asks about this call. Return True to ask the user yourself, and then call `answer`."""
        return False

    def submit(self, text: str, props: Mapping[str, Any] | None = None) -> AwaitComplete:
        """Send a message as the user, with `props` added to the forwarded ones."""
        if not self._rebuilding:
            self._post_to_host(self.Submitted(text, props))
        return AwaitComplete()

    def answer(self, interrupt_id: str, status: str, payload: Any = None) -> AwaitComplete:
        """Answer an open interrupt. `status` is "resolved" or "cancelled"."""
        self._post_to_host(self.Answered(interrupt_id, status, payload))
        return AwaitComplete()

    def attach_call(self, call: ToolCall) -> None:
        """Point the widget at the call that its next hooks are about. Gentui calls this."""
        self._call = call
        self.call_id = call.id
        self.tool_name = call.name

    def set_rebuilding(self, rebuilding: bool) -> None:
        """Say whether the hooks are being called again, in which case `submit` does nothing. Gentui calls this."""
        self._rebuilding = rebuilding

    def _post_to_host(self, message: Message) -> None:
        """Post to the chat that holds this widget. One that a plugin keeps elsewhere speaks to the app's first."""
        hosts = [node for node in self.ancestors if isinstance(node, ToolHost)]
        if not hosts:
            hosts = [node for node in self.app.screen_stack[0].walk_children() if isinstance(node, ToolHost)]
        if hosts:
            hosts[0].post_message(message)
