"""Drives a Textual app of ours as a user would, and reads its screen as text."""

import asyncio
import os
import re
import time
from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import patch

from textual import events
from textual.keys import _character_to_key

from gentui.tui.kit.draw.deferred import is_drawing


class Driver:
    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot
        self._frame = []

    def strips(self):
        with self.app._context():
            compositor = self.app.screen._compositor
            # Between a widget's removal and the next layout, a terminal would still show the last frame.
            if all(widget.is_attached for widget in compositor.visible_widgets):
                self._frame = compositor.render_strips()
            return self._frame

    def rows(self):
        return [strip.text.rstrip() for strip in self.strips()]

    def screen(self):
        return "\n".join(self.rows())

    def toasts(self):
        return "\n".join(f"{toast.title}: {toast.message}" for toast in self.app._notifications)

    async def until(self, condition, limit=30):
        deadline = time.monotonic() + limit
        while not (result := condition()):
            assert time.monotonic() < deadline, f"Still waiting, on this screen:\n{self.screen()}\n{self.toasts()}"
            await asyncio.sleep(0.01)
        return result

    async def see(self, *texts):
        def all_shown():
            screen = self.screen()
            return not self._layout_is_due() and all(text in screen for text in texts)

        await self.until(all_shown)

    def _layout_is_due(self):
        """Until the layout, `screen` has a widget's new rows in its old place, which no terminal ever shows.

        A widget that asked before it was mounted keeps its flag until its first message, though its mount was laid out.
        """
        screen = self.app.screen
        widgets = screen._compositor.visible_widgets
        return screen._layout_required or any(each._layout_required and each.message_queue_size for each in widgets)

    async def gone(self, text):
        await self.until(lambda: text not in self.screen())

    async def toast(self, text):
        await self.until(lambda: text in self.toasts())

    async def settle(self):
        """Until no paint is owed and every widget has handled its messages."""
        for _ in range(2):
            await self.until(lambda: not any(view.pacer.paint_is_due for view in self._views()))
            await self.until(lambda: not is_drawing(self.app.screen))
            await self.pilot.pause(0.02)

    def _views(self):
        return [side.view for side in self.app.sides] if hasattr(self.app, "sides") else [self.app.view]

    def burst(self, *keys):
        """Keys that arrive together, as they do over ssh. A key's name is longer than one character."""
        for key in keys:
            self.app.post_message(events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None))

    async def press(self, *keys):
        for key in keys:
            self.burst(key)
            await self.pilot.pause(0.01)

    async def say(self, text):
        self.burst(*text, "enter")
        await self.pilot.pause(0.01)

    async def turn(self, text):
        """Send a message, and wait until its run has ended and been drawn."""
        before = self.app.session.last_run
        await self.say(text)
        await self.until(lambda: self.app.session.last_run is not before and not self.app.session.busy)
        await self.settle()

    def find(self, text):
        y, row = next((y, row) for y, row in reversed(list(enumerate(self.rows()))) if text in row)
        return row.index(text), y

    def style_at(self, text):
        return self.app.screen.get_style_at(*self.find(text))

    async def click(self, text, times=1):
        await self.see(text)
        x, y = self.find(text)
        # Through the app, as a terminal's clicks come: the pilot's own would name the screen as what was clicked.
        for kind in (events.MouseDown, events.MouseUp) * times:
            self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        await self.pilot.pause(0.01)

    async def armed(self):
        """Until the buttons of every open question work."""
        await self.until(
            lambda: (
                (rows := [row for row in self.app.query("Buttons") if row.display]) and all(row.armed for row in rows)
            )
        )

    async def answer(self, key):
        await self.armed()
        await self.press("tab")
        await self.until(lambda: type(self.app.focused).__name__ == "Buttons" and self.app.focused.armed)
        await self.press(key)
        await self.until(lambda: not self.app.view.typing_guard.is_holding_a_key)

    def timeless_screen(self):
        """The screen's text, without durations or a scrollbar's end."""
        rows = (re.sub(" *[▁▂▃▄▅▆▇]?$", "", row) for row in self.rows())
        rows = (re.sub(r" \d+(?:\.\d)?m?s\b(.*)", lambda m: f" (time) {' '.join(m[1].split())}", row) for row in rows)
        return "".join(f"{row.rstrip()}\n" for row in rows)

    def match_snapshot(self, path: Path):
        """TEST_UPDATE_SNAPSHOTS=1 writes it."""
        if os.environ.get("TEST_UPDATE_SNAPSHOTS"):
            path.write_text(self.timeless_screen(), encoding="utf-8")
        assert self.timeless_screen() == path.read_text(encoding="utf-8")

    async def becomes_snapshot(self, path: Path):
        """For a screen that may take a few more paints."""
        if os.environ.get("TEST_UPDATE_SNAPSHOTS"):
            await self.pilot.pause(0.5)
        else:
            await self.until(lambda: self.timeless_screen() == path.read_text(encoding="utf-8"))
        self.match_snapshot(path)


def app_started_by(*arguments):
    """The app that `gentui` would run with these arguments."""
    from gentui.cli.app import main

    with patch("gentui.tui.kit.terminal.require_terminal"), patch("gentui.tui.kit.terminal.run_app") as run_app:
        main(list(arguments))
    return run_app.call_args.args[0]


@asynccontextmanager
async def driving(app, size=(80, 24)):
    """Fails the test if the app had to survive an error of its own."""
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        await driver.until(lambda: not app.chat.loading)
        await driver.settle()
        yield driver
        if app.faults:
            raise app.faults[0]
