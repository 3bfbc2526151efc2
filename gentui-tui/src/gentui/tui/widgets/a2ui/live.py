"""Keeps a Surface's Tree up to date in a thread, so that neither the first import nor a long list holds up a key."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from gentui.a2ui import require_library
from gentui.a2ui.entered import Entered
from gentui.background import in_background, quick_hand_over
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.widgets.a2ui.frame import framed
from gentui.tui.widgets.a2ui.painter import Painter, PluginSizes
from gentui_core.conversation.entries import Surface

if TYPE_CHECKING:
    from gentui.a2ui.processor import Processor


class LiveSurface:
    """All that is known of a surface on the screen. It outlives the widget, which goes when it scrolls out of view."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self.painter: Painter | None = None
        """That of the newest Tree."""
        self.error: Exception | None = None
        """Why there is no Tree, or no new one."""
        self.entered = Entered()
        self.plugins = PluginSizes()
        self.on_change: Callable[[], None] = lambda: None
        self._processor: Processor | None = None
        self._messages: list[object] | None = None
        self._length = 0
        self._task: asyncio.Task[None] | None = None
        self._has_sent = False

    def note_action_sent(self) -> None:
        self._has_sent = True

    def catch_up(self, width: int, ink: Ink) -> None:
        """Begin to work out whatever the agent has changed. It is laid out ahead for this width and theme."""
        if self._task is None and self._is_behind():
            self._task = asyncio.create_task(self._update(width, ink))

    def _is_behind(self) -> bool:
        messages = self.surface.messages
        return messages is not self._messages or len(messages) != self._length

    async def _update(self, width: int, ink: Ink) -> None:
        self._messages = self.surface.messages
        self._length = len(self._messages)
        has_sent = self._has_sent
        self._has_sent = False
        try:
            with quick_hand_over:
                painter = await in_background(lambda: self._work_out(width, ink))
            if has_sent:
                self.entered.forget_submitted()
            painter.tree.adopt(self.entered)
        except Exception as error:
            self.error = error
        else:
            self.painter = painter
            self.error = None
        self._task = None
        self.on_change()

    def _work_out(self, width: int, ink: Ink) -> Painter:
        assert self._messages is not None
        require_library()
        from gentui.a2ui.processor import Processor
        from gentui.a2ui.tree import Tree

        self._processor = self._processor or Processor()
        tree = Tree(self._processor.read(self._messages, self._length))
        painter = Painter(tree, ink, self.plugins)
        framed(self.surface, painter, width)
        return painter
