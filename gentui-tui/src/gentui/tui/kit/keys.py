"""Editing keys that act in the order in which they were pressed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events

from gentui.tui.kit.textual_internals import own_bindings

# Textual takes a widget's CSS from its first base that is a widget, so this mixin must not be one.
if TYPE_CHECKING:
    from textual.widget import Widget
else:
    Widget = object


class KeysInOrder(Widget):
    """Makes a text field or a control run a key's binding at once.

    Textual runs a key's binding after any letters that came in the same burst.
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
        for binding in own_bindings(self, event.key):
            if await self.app.run_action(binding.action, self):
                return True
        return False
