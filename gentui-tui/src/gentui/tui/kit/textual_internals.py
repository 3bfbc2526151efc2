"""Every use of Textual's private names, so that a new Textual has to be checked against this one file.

Each is wrapped in a function, or overridden by a class that calls a method of ours in its place.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import textual.layout
import textual.widget
from rich.console import Console
from textual import events
from textual._compositor import Compositor, CompositorUpdate
from textual._spatial_map import SpatialMap
from textual._styles_cache import StylesCache
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.app import App
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.geometry import Region, Size
from textual.message import Message
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import Widget

from gentui.tui.kit.frames import PlacedStrip, Uncovered, find_uncovered, strips_to_write

_TALL_ROWS = 1000


def forward_event(widget: Widget, event: events.Event) -> None:
    """Give a key to a widget as the app would, without its passing through the app again."""
    widget._forward_event(event)


async def wait_until_mounted(widget: Widget) -> None:
    await widget._mounted_event.wait()


def own_bindings(widget: Widget, key: str) -> Sequence[Binding]:
    """The bindings that a widget itself has for a key, without its ancestors'."""
    return widget._bindings.key_to_bindings.get(key, ())


async def run_binding(app: App[Any], key: str) -> bool:
    """Run a key's binding now, without the key's passing through any widget. Returns whether it has one."""
    return await app._check_bindings(key, priority=True) or await app._check_bindings(key)


def app_context(app: App[Any]) -> AbstractContextManager[None]:
    """Make `app` the active one, as it is inside a message handler. A callback of the event loop needs this."""
    return app._context()


def has_message_loop(widget: Widget) -> bool:
    return widget._task is not None and not widget._task.done()


def force_remove(widget: Widget) -> None:
    """Take a widget out of its parent without asking it, as is needed for one with no message loop."""
    assert isinstance(widget.parent, Widget)
    app = widget.app
    widget.remove_children()
    widget.parent._nodes._remove(widget)
    app._registry.discard(widget)


class WholePasteParser(XTermParser):
    """Takes a paste in whole reads. Textual's own parser goes through it by character, for seconds a megabyte."""

    pasted: list[str] | None = None
    held = ""
    """The end of the paste so far, which may be the start of the mark that ends it."""

    def feed(self, data: str) -> Iterable[Message]:
        if not data:
            yield from super().feed(data)
        while data:
            if self.pasted is None:
                keys, mark, data = data.partition(BRACKETED_PASTE_START)
                yield from super().feed(keys + mark)
                self.pasted = [] if mark else None
                continue
            text, mark, data = (self.held + data).partition(BRACKETED_PASTE_END)
            end = len(text) if mark else max(len(text) - len(BRACKETED_PASTE_END), 0)
            self.pasted.append(text[:end])
            self.held = text[end:]
            if mark:
                yield from self.end_paste("".join(self.pasted))

    def end_paste(self, text: str) -> Iterator[Message]:
        self.pasted = None
        # Textual has seen the two marks alone, and reports an empty paste.
        for message in super().feed(BRACKETED_PASTE_END):
            yield events.Paste(text.replace("\x00", "")) if isinstance(message, events.Paste) else message


class TallStylesCache(StylesCache):
    """Forgets all its rows when a tall region changes. Textual's own notes each row of that region."""

    def set_dirty(self, *regions: Region) -> None:
        if any(region.height > _TALL_ROWS for region in regions):
            self.clear()
        else:
            super().set_dirty(*regions)


def replace_slow_parts() -> None:
    """Replace the parts of Textual that hold up the keyboard for a long paste, or for a widget of 100,000 rows."""
    vars(textual.widget)["StylesCache"] = TallStylesCache
    # Each layout enters a widget in every square of this map that it covers.
    vars(textual.layout)["SpatialMap"] = partial(SpatialMap, grid_height=_TALL_ROWS)
    if sys.platform != "win32":
        from textual.drivers import linux_driver

        vars(linux_driver)["XTermParser"] = WholePasteParser


class Guarded(MessagePump):
    """Reports an exception in a message handler, and takes the next message. Textual would end the message loop."""

    async def _dispatch_message(self, message: Message) -> None:
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            self.app._handle_exception(error)


class PartialFrame(CompositorUpdate):
    """The parts of rows that a frame writes to the terminal."""

    def __init__(self, strips: list[PlacedStrip]) -> None:
        self.strips = strips

    def render_segments(self, console: Console) -> str:
        return "".join([f"\x1b[{y + 1};{x + 1}H{strip.render(console)}" for x, y, strip in self.strips])


class SparingCompositor(Compositor):
    """Paints a change with `frames`. A frame of the whole screen, which is rare, is left to Textual."""

    def __init__(self) -> None:
        super().__init__()
        self.known_layout: object = None
        self.uncovered: list[Uncovered] = []

    def render_partial_update(self) -> PartialFrame | None:  # type: ignore[override]
        changes = list(self._dirty_regions)
        self._dirty_regions.clear()
        if not changes:
            return None
        # Textual makes this table anew for each layout.
        layout = self.visible_widgets
        if layout is not self.known_layout:
            self.known_layout = layout
            self.uncovered = find_uncovered(layout, self.size.region)
        return PartialFrame(strips_to_write(self.uncovered, changes))


class GuardedScreen(Guarded, Screen[Any]):
    """A screen that also outlives an exception while it is drawn, and paints no more than has changed."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._compositor = SparingCompositor()

    def _compositor_refresh(self) -> None:
        try:
            super()._compositor_refresh()
        except Exception as error:
            self.app._handle_exception(error)


class GuardedApp(Guarded, App[None]):
    """An app that is told of exceptions and of printed text, where Textual's would exit and keep quiet."""

    def handle_error(self, error: Exception) -> None:
        raise NotImplementedError

    def handle_print(self, text: str, *, stderr: bool) -> None:
        raise NotImplementedError

    def get_theme(self, theme_name: str) -> Theme | None:
        # Textual's own copies the table of themes, and is called for every row that is drawn.
        return self._registered_themes.get(theme_name)

    def _handle_exception(self, error: Exception) -> None:
        self.handle_error(error)

    def _print(self, text: str, stderr: bool = False) -> None:
        self.handle_print(text, stderr=stderr)
        super()._print(text, stderr)


class LaidOutOnce(Widget):
    """A widget that takes its size from a layout without asking for another.

    Textual lays the screen out again, and paints the widget anew, whenever a layout has changed its content's size.
    """

    def _size_updated(self, size: Size, virtual_size: Size, container_size: Size, layout: bool = True) -> bool:
        return super()._size_updated(size, virtual_size, container_size, layout=False)


class KeepsPaintedRows(LaidOutOnce):
    """A widget whose rows do not depend on its height, and so are not painted again when only that changes."""

    def _size_updated(self, size: Size, virtual_size: Size, container_size: Size, layout: bool = True) -> bool:
        before = self.outer_size
        if size.width == before.width and size.height != before.height and not self.styles.outline:
            # Textual forgets every row if it sees a new size. The bottom border and padding do have to move.
            self._size = size
            first_moved = min(size.height, before.height) - self.styles.gutter.bottom
            moved = Region(0, first_moved, size.width, max(size.height, before.height) - first_moved)
            self._styles_cache.set_dirty(moved)
        return super()._size_updated(size, virtual_size, container_size, layout)


class ManualScrollbar(VerticalScroll, LaidOutOnce):
    """A scrolling container whose scrollbar is sized by `place_scrollbar`, and not by its content."""

    def place_scrollbar(self) -> None:
        raise NotImplementedError

    def _scroll_update(self, virtual_size: Size) -> None:
        # Textual's own would first size the bar by what is mounted, and paint all of it.
        self._refresh_scrollbars()
        self.scroll_y = self.validate_scroll_y(self.scroll_y)
        self.place_scrollbar()

    def _arrange_scrollbars(self, region: Region) -> Iterator[tuple[Widget, Region]]:
        # Textual's own would also set the bar back to the size of what is mounted.
        if self.show_vertical_scrollbar and self.scrollbar_size_vertical:
            _, bar_region = region.split_vertical(region.width - self.scrollbar_size_vertical)
            yield self.vertical_scrollbar, bar_region


def has_layout_pending(widget: Widget) -> bool:
    """Whether something inside a widget has changed size, and Textual is still laying it out with the old size."""
    return any(child._layout_required for child in widget.walk_children(Widget))
