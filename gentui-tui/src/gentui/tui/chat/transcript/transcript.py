"""The conversation on screen: a few screens of real widgets, over any number of items."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any

from textual.geometry import Size
from textual.layout import DockArrangeResult
from textual.widget import AwaitMount, Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.scroll import PartialScroll
from gentui.tui.kit.boundary import Boundary, silence
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import FocusArea
from gentui.tui.kit.textual_internals import Guarded
from gentui_core.conversation.conversation import Conversation, index_from_end
from gentui_core.conversation.items import Item, Message, Step

# How far past each edge of the viewport widgets are kept, in screens. A page key must land inside that.
_MARGIN = 1.2
_MOST_SELECTED = 300
_LONGEST_HOLD = 0.1
_ROWS_IN_AN_ITEM = 3


class Transcript(Guarded, Boundary, PartialScroll, can_focus=False, inherit_bindings=False):
    """Shows the items of a conversation that are near the viewport. Call `sync` when it has changed.

    `view_for` makes the widget for an item. `request_sync` is called when there may be other widgets to mount.
    """

    FOCUS_AREA = FocusArea.TRANSCRIPT
    DEFAULT_CSS = """
    Transcript {
        height: 1fr; padding: 0 0 0 1; scrollbar-size-vertical: 1; scrollbar-gutter: stable;
        scrollbar-background: $background; scrollbar-color: $foreground 18%;
        scrollbar-background-hover: $background; scrollbar-background-active: $background;
    }
    Transcript > * { margin: 1 1 0 0; }
    Transcript > .-away { display: none; }
    Transcript > .-tight { margin: 0 1 0 0; }
    Transcript > .-nested { margin: 0 1 0 0; padding-left: 1; border-left: solid $secondary 45%; }
    Transcript > .-depth-2 { margin: 0 1 0 2; }
    Transcript > .-depth-3 { margin: 0 1 0 4; }
    """

    def __init__(
        self, settings: ViewSettings, view_for: Callable[[Item], Widget], request_sync: Callable[[], None]
    ) -> None:
        super().__init__(id="chat")
        self.settings = settings
        self.conversation = Conversation()
        self.following = True
        self.built = 0
        """How many views have been made."""
        self.singletons: dict[type, Widget] = {}
        self._view_for = view_for
        self._request_sync = request_sync
        self._views: dict[Item, Any] = {}
        self._extras: dict[Widget, int] = {}
        """Widgets that belong to no item, each with the number of items above it."""
        self._window = range(0)
        self._places: dict[Widget, tuple[int, int]] = {}
        self._arranged: DockArrangeResult | None = None
        self._wanted: tuple[Item | None, str] | None = None

    @property
    def _pinned(self) -> bool:
        """Whether the view keeps to the end. Text that is being selected holds it still."""
        return self.following and not (self.is_attached and self.screen.selections)

    def on_mount(self) -> None:
        self.watch(self.screen, "selections", self._selection_changed, init=False)

    def _selection_changed(self, before: object, after: object) -> None:
        if before and not after:
            self._request_sync()
            self.refresh(layout=True)

    def show(self, conversation: Conversation, keep: Widget | None = None) -> None:
        """Start over with another conversation. Of the widgets that were added, only `keep` stays."""
        self.conversation, self.following, self._window, self._wanted = conversation, True, range(0), None
        self.screen.clear_selection()
        self.settings.states.clear()
        self.singletons.clear()
        self._discard([widget for widget in self._extras if widget is not keep])
        self._extras = {keep: 0} if keep else {}
        self.rebuild()

    def add(self, widget: Widget, after: Item | None = None) -> AwaitMount:
        """Mount any widget at the end, or behind an item. It is never evicted."""
        if not isinstance(widget, Widget):
            raise TypeError(f"Only a Textual widget can be mounted, not {type(widget).__name__}")
        index = None if after is None else index_from_end(self.conversation.items, after)
        mounted = self.mount(widget)
        self._extras[widget] = len(self.conversation.items) if index is None else index + 1
        self._request_sync()
        return mounted

    def rebuild(self) -> None:
        """Make every view again, after a change to `settings` or to the registry."""
        self._discard(list(self._views.values()))
        self._views.clear()
        self.sync()

    @property
    def views(self) -> Collection[Widget]:
        return self._views.values()

    def view_of(self, item: Item) -> Widget | None:
        view: Widget | None = self._views.get(item)
        return view

    def follow(self) -> None:
        self.following, self._wanted = True, None
        self.screen.clear_selection()
        # Not `sync` itself: a widget's hook, which runs inside it, may be the caller.
        self._request_sync()
        self.refresh(layout=True)

    def hold(self) -> None:
        """Stop following, so that a card which grows keeps its heading in view."""
        self.following = False
        self._request_sync()

    def reveal(self, item: Item | None, text: str = "") -> None:
        """Scroll to an item, and to the row in it that holds `text`. None is the very top."""
        if item is not None and not self._is_shown(item):
            item = next(
                (
                    other
                    for other in self.conversation.items[::-1]
                    if other.started <= item.started and self._is_shown(other)
                ),
                None,
            )
        self.following, self._wanted = False, (item, text)
        self.sync()
        self.refresh(layout=True)

    def sync(self) -> None:
        items = self.conversation.items
        self._window = window = self._choose_window()
        wanted = {items[index]: index for index in window if self._is_shown(items[index])}
        self._discard([self._views.pop(item) for item in list(self._views) if item not in wanted])
        for view in self._views.values():
            view.sync()
        fresh = {item: self._build(item, index) for item, index in wanted.items() if item not in self._views}
        self._views |= fresh
        self.built += len(fresh)
        if fresh:
            self.run_worker(self._hold_frames(self.mount_all(fresh.values())))
        order: dict[Widget, float] = {self._views[item]: index for item, index in wanted.items()}
        for widget, position in list(self._extras.items()):
            order[widget] = position - 0.5
            if widget.parent is not self:
                del self._extras[widget]
            else:
                widget.set_class(not window.start <= min(position, len(items)) <= window.stop, "-away")
        keys = [order[child] for child in self.children if child in order]
        if keys != sorted(keys):
            self.sort_children(key=lambda child: order.get(child, -1))
        self.place_scrollbar()

    def contain(self, culprit: Widget, error: BaseException) -> bool:
        extra = next((node for node in culprit.ancestors_with_self if node in self._extras), None)
        if isinstance(extra, Widget):
            silence(culprit)
            del self._extras[extra]
            self.call_later(self._discard, [extra])
            app_of(self).report(f"{type(extra).__name__} failed, and was removed", error)
        return extra is not None

    def arrange(self, size: Size, optimal: bool = False) -> DockArrangeResult:
        """The scroll position is set here, within the layout, so that no frame is drawn with the text out of place."""
        result = super().arrange(size, optimal)
        bottom = max(result.total_region.bottom - size.height, 0)
        if result is not self._arranged:
            places = {
                placement.widget: (placement.region.y, placement.region.bottom) for placement in result.placements
            }
            held = next((widget for widget in self._in_view() if widget in places), None)
            if held is not None and not self._pinned:
                self.set_position(min(self.scroll_y + places[held][0] - self._places[held][0], bottom))
            self._places, self._arranged = places, result
        self.following |= not bottom and self._wanted is None and len(self._window) == len(self.conversation.items)
        if self._pinned:
            self.set_position(bottom)
        elif self._wanted is not None and (row := self._wanted_row(size.height)) is not None:
            self._wanted = None
            self.set_position(min(row, bottom))
            self.following = row >= bottom and self._window.stop >= len(self.conversation.items)
            self._request_sync()
        return result

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        at_end = new_value >= self.max_scroll_y
        self.following = at_end and (self.following or self._window.stop >= len(self.conversation.items))
        self._request_sync()

    def on_resize(self) -> None:
        self._request_sync()

    async def _hold_frames(self, mounting: AwaitMount) -> None:
        """A card gains its height in steps as its parts mount, and each step would scroll and draw the whole view."""
        with self.app.batch_update(), suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_HOLD):
                await mounting

    @property
    def rows_outside(self) -> tuple[int, int]:
        below = max(len(self.conversation.items) - self._window.stop, 0)
        return self._window.start * _ROWS_IN_AN_ITEM, below * _ROWS_IN_AN_ITEM

    def jump(self, rows: int) -> None:
        items = self.conversation.items
        index = (self._window.start if rows < 0 else self._window.stop) + rows // _ROWS_IN_AN_ITEM
        if index >= len(items):
            self.follow()
        else:
            self.reveal(items[index] if index > 0 else None)

    def _wanted_row(self, height: int) -> int | None:
        assert self._wanted is not None
        item, text = self._wanted
        view = None if item is None else self._views.get(item)
        if view is None:
            # A layout can come in the middle of the sync that mounts what is wanted.
            return 0 if item is None and self._places.keys() >= set(self.views) else None
        if view not in self._places or not all(node.is_mounted for node in view.walk_children(with_self=True)):
            return None
        lines = view if isinstance(view, LinesView) else next(iter(view.query(LinesView)), None)
        row = lines.select_first(text) if text and lines is not None else 0
        return self._places[view][0] + max(row - height // 3, -1)

    def _in_view(self) -> Iterator[Widget]:
        return (widget for widget, (_, bottom) in self._places.items() if bottom > self.scroll_y)

    def _choose_window(self) -> range:
        items, height = self.conversation.items, self.size.height or self.app.size.height
        index, offset = self._anchor(height)
        start, rows = index, offset
        while start > 0 and rows < height * _MARGIN:
            start -= 1
            rows += self._height(items[start])
        stop, rows = index, -offset
        while stop < len(items) and rows < height * (1 + _MARGIN):
            rows += self._height(items[stop])
            stop += 1
        if self.screen.selections and 0 < len(self._window) < _MOST_SELECTED and not self._wanted:
            # Text that is selected must stay, or it could not be copied.
            start, stop = min(start, self._window.start), min(max(stop, self._window.stop), len(items))
        return range(start, stop)

    def _anchor(self, height: int) -> tuple[int, int]:
        """An item's index, and how many rows below that item's top the viewport begins."""
        items = self.conversation.items
        if self._wanted is not None:
            item = self._wanted[0]
            return (index_from_end(items, item) or 0) if item else 0, -height
        if not self._pinned:
            near = range(max(self._window.start - 50, 0), min(self._window.stop + 50, len(items)))
            indexes = {self._views.get(items[index]): index for index in near}
            for widget in self._in_view():
                if widget in indexes:
                    return indexes[widget], int(self.scroll_y) - self._places[widget][0]
            return min(self._window.stop, len(items)), 0
        return len(items), -height

    def _height(self, item: Item) -> int:
        margin = item.owner is None and not isinstance(item, Step)
        top, bottom = self._places.get(self._views.get(item, self), (0, 0))
        if bottom > top:
            return bottom - top + margin
        if not self._is_shown(item):
            return 0
        # A guess must not be too high, or the window would stop short of the screen's edge.
        return margin + 1 + (len(item.text) // 400 if isinstance(item, Message) and item.role == "assistant" else 0)

    def _is_shown(self, item: Item) -> bool:
        return self.settings.show_reasoning or not (isinstance(item, Message) and item.role == "reasoning")

    def _build(self, item: Item, index: int) -> Widget:
        view = self._view_for(item)
        if item.owner is not None:
            view.add_class("-nested", f"-depth-{min(item.depth, 3)}", update=False)
        elif isinstance(item, Step) and index and isinstance(self.conversation.items[index - 1], Step):
            view.add_class("-tight", update=False)
        return view

    def _discard(self, widgets: list[Widget]) -> None:
        for widget in widgets:
            # Removal takes a few turns of the loop, in which the widget must already take no room.
            widget.display = False
        if widgets:
            self.remove_children(widgets)
