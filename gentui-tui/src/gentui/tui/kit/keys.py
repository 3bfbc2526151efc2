"""Editing keys that act in the order in which they were pressed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events

# Textual takes a widget's CSS from its first base that is a widget, so this mixin must not be one.
if TYPE_CHECKING:
    from textual.widget import Widget
else:
    Widget = object


class KeysInOrder(Widget):
    """For a text field. Textual runs a key's binding after any letters that came in the same burst.

    Over ssh or tmux, Ctrl+U and then fast typing would erase the typing.
    """

    intercept: Callable[[events.Key], bool] | None = None
    """Sees each key first, and returns True to keep it."""

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and await self._take(event):
            event.stop()
            return
        await super().on_event(event)

    async def _take(self, event: events.Key) -> bool:
        if self.intercept is not None and self.intercept(event):
            return True
        for binding in () if event.is_printable else self._bindings.key_to_bindings.get(event.key, ()):
            if await self.app.run_action(binding.action, self):
                return True
        return False
