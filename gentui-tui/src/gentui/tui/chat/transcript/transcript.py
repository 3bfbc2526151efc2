"""The conversation on screen: a few screens of real widgets, over any number of items."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from textual.geometry import Region, Size
from textual.layout import DockArrangeResult
from textual.strip import Strip
from textual.widget import AwaitMount, Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.bars import OuterBars
from gentui.tui.chat.transcript.extras import ExtraPlace, place_after, updated
from gentui.tui.chat.transcript.own_widget import has_own_widget
from gentui.tui.chat.transcript.placing import classes_for, entry_with, item_behind
from gentui.tui.chat.transcript.scroll import PartialScroll
from gentui.tui.chat.transcript.waiting_steps import WaitingSteps
from gentui.tui.chat.transcript.window import FLOODED_MARGIN_SCREENS, MARGIN_SCREENS, Anchor, estimated_rows, window_at
from gentui.tui.kit.boundary import Boundary, silence
from gentui.tui.kit.containers import PlainBackground
from gentui.tui.kit.draw.deferred import is_drawing
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import FocusArea, focus_area_of
from gentui.tui.kit.textual_internals import Guarded, has_layout_pending
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.entries import QuickSteps
from gentui_core.conversation.items import Item, Message, Question, Step, ToolCall

# While text is selected the window only grows, until it holds this many items.
_MOST_ITEMS_SELECTED = 300
# How far from its old index a mounted item is looked for, since items can be put in or taken out above it.
_ANCHOR_SEARCH_ITEMS = 50
_LONGEST_FRAME_HOLD_SECONDS = 0.1
# The scrollbar's estimate for what has not been laid out.
_ROWS_PER_ITEM = 3


class _Target(NamedTuple):
    """Where `reveal` is to scroll, once that has been laid out."""

    item: Item | None
    text: str
    extra: Widget | None = None
    """A widget under `item`, whose top is shown in its place."""


class Transcript(Guarded, Boundary, PartialScroll, PlainBackground, can_focus=False, inherit_bindings=False):
    """Shows the entries of a conversation that are near the viewport. Call `sync` when it has changed.

    The window is the range of items that have a view. An extra is a widget that belongs to no item.
    `view_for` makes the widget for an item. `request_sync` is called when there may be other widgets to mount.
    A view may have a `take_over(entry)`, which says whether it will show the entry that has replaced its own.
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
    Transcript > .-depth-4 { margin: 0 1 0 6; }
    """

    def __init__(
        self, settings: ViewSettings, view_for: Callable[[Item], Widget], request_sync: Callable[[], None]
    ) -> None:
        super().__init__(id="chat")
        self.settings = settings
        self.conversation = Conversation()
        self.following = True
        """Whether new items are scrolled into view."""
        self.built = 0
        """How many views have been made."""
        self._view_for = view_for
        self._request_sync = request_sync
        self._views: dict[Item, Any] = {}
        self._extras: dict[Widget, ExtraPlace] = {}
        self._placing: dict[Widget, frozenset[str]] = {}
        """The classes that give each view its indent and its margin."""
        self._waiting_steps = WaitingSteps(request_sync)
        self._outer_bars = OuterBars(self)
        self._singletons: dict[type[Widget], Widget] = {}
        self._window = range(0)
        self._last_arrangement: DockArrangeResult | None = None
        self._regions: dict[Widget, Region] = {}
        """Where the last layout put each child, from the top down."""
        self._target: _Target | None = None
        self._question: Question | None = None
        """The first question that waits for an answer."""
        self._keeps_question_in_view = False
        """Whether following stops at the top of that question. That lasts until the user moves."""

    @property
    def views(self) -> Collection[Widget]:
        return self._views.values()

    @property
    def entries_with_views(self) -> Collection[Item]:
        return self._views.keys()

    @property
    def rows_above(self) -> int:
        return self._window.start * _ROWS_PER_ITEM

    @property
    def rows_below(self) -> int:
        items_below = max(len(self.conversation.entries) - self._window.stop, 0)
        return items_below * _ROWS_PER_ITEM

    @property
    def rows_differ(self) -> bool:
        return self._outer_bars.are_shown or super().rows_differ

    @property
    def _pinned_to_end(self) -> bool:
        """Whether the view keeps to the end. It holds still while text is selected, or a surface is being filled in."""
        if not self.following or not self.is_attached:
            return self.following
        return not self.screen.selections and not self._surface_has_focus

    @property
    def _surface_has_focus(self) -> bool:
        focused = self.screen.focused
        return focused is not None and focus_area_of(focused) is FocusArea.SURFACE and self in focused.ancestors

    @property
    def _window_reaches_end(self) -> bool:
        return self._window.stop >= len(self.conversation.entries)

    def view_of(self, item: Item) -> Widget | None:
        """The widget that shows an item, or the start of it, if that is in the window."""
        view: Widget | None = self._views.get(self.conversation.layout.entries_of(item)[0])
        return view

    def item_of(self, widget: Widget | None) -> Item | None:
        """The item whose view is this widget, or holds it."""
        holders = widget.ancestors_with_self if widget is not None else []
        entry = next((item for item, view in self._views.items() if view in holders), None)
        return None if entry is None else item_behind(entry)

    def place_of(self, question: Question) -> Item:
        """The entry in which a question is asked: itself, or the card of its call."""
        call = question.call
        if call is None or call.question is not question:
            return question
        heading = self.conversation.layout.heading_of(call)
        if heading is None:
            return call
        return question if self._is_shown(question) else heading

    def singleton_of(self, widget_class: type[Widget]) -> Widget | None:
        return self._singletons.get(widget_class)

    def show(self, conversation: Conversation, keep: Widget | None = None) -> None:
        """Start over with another conversation. Of the widgets that were added, only `keep` stays."""
        self.conversation = conversation
        self.following = True
        self._window = range(0)
        self._target = None
        self.screen.clear_selection()
        self.settings.states.clear()
        self._singletons.clear()
        self._waiting_steps.clear()
        self._discard([widget for widget in self._extras if widget is not keep])
        self._extras = {} if keep is None else {keep: ExtraPlace()}
        self.rebuild()

    def add(self, widget: Widget, after: Item | None = None) -> AwaitMount:
        """Mount any widget at the end, or behind an item. It is never evicted."""
        if not isinstance(widget, Widget):
            raise TypeError(f"Only a Textual widget can be mounted, not {type(widget).__name__}")
        mounted = self.mount(widget)
        self._extras[widget] = place_after(after, self.conversation)
        self._request_sync()
        return mounted

    def add_singleton(self, widget: Widget, after: Item) -> None:
        """Add a widget that `singleton_of` returns for the rest of this conversation."""
        self._singletons[type(widget)] = widget
        self.add(widget, after)

    def rebuild(self) -> None:
        """Make every view again, after a change to `settings` or to the registry."""
        self._discard(list(self._views.values()))
        self._views.clear()
        self.sync()

    def follow(self) -> None:
        """Go to the end, and stay there as items arrive."""
        self.following = True
        self._target = None
        self._keeps_question_in_view = False
        self.screen.clear_selection()
        # Not `sync` itself: a widget's hook, which runs inside it, may be the caller.
        self._request_sync()
        self.refresh(layout=True)

    def note_question(self, question: Question | None) -> None:
        """Take the question that is to be answered next. A new one opens at its top, so that it is read from there."""
        if question is not self._question:
            self._question = question
            self._keeps_question_in_view = question is not None
            self.refresh(layout=True)

    def rows_of(self, widget: Widget) -> range:
        """The rows that a widget inside a view takes, counted from the top of the viewport."""
        top = -round(self.scroll_y)
        for node in widget.ancestors_with_self:
            if node is self or not isinstance(node, Widget):
                break
            top += node.virtual_region.y
        return range(top, top + widget.outer_size.height)

    def request_sync(self) -> None:
        self._request_sync()

    def hold(self) -> None:
        """Stop following, so that a card which grows keeps its heading in view."""
        self.following = False
        self._request_sync()

    def reveal(self, item: Item | None, text: str = "") -> None:
        """Scroll to an item, and to the row in it that holds `text`. None is the very top."""
        if item is not None:
            item = self._entry_with(text, item)
        if item is not None and not self._is_shown(item):
            item = self._last_shown_before(item)
        self.following = False
        self._target = _Target(item, text)
        self.sync()
        self.refresh(layout=True)

    def reveal_extra(self, widget: Widget) -> None:
        """Scroll to the top of a widget that was given to `add`."""
        self.following = False
        self._target = _Target(self._extras[widget].above, "", widget)
        self.sync()
        self.refresh(layout=True)

    def _entry_with(self, text: str, item: Item) -> Item:
        """Return the entry of an item that holds `text`, and expand it if a search has expanded the item."""
        entry = entry_with(text, item, self.conversation.layout)
        if text and self.settings.of(item).expanded and not self.settings.of(entry).expanded:
            self.settings.of(entry).expanded = True
            if entry in self._views:
                self._discard([self._views.pop(entry)])
        return entry

    def jump(self, rows: int) -> None:
        items = self.conversation.entries
        edge = self._window.start if rows < 0 else self._window.stop
        index = edge + rows // _ROWS_PER_ITEM
        if index >= len(items):
            self.follow()
        elif index > 0:
            self.reveal(items[index])
        else:
            self.reveal(None)

    def sync(self) -> None:
        """Move the window to the viewport, and bring the widgets in it up to date."""
        items = self.conversation.entries
        self._pass_views_on()
        self._window = self._choose_window()
        indexes = {items[index]: index for index in self._window if self._is_shown(items[index])}
        self._evict_views(keep=indexes)
        for view in self._views.values():
            view.sync()
        self._mount_missing_views(indexes)
        self._hide_distant_extras()
        self._put_children_in_order(indexes)
        self.place_scrollbar()

    def contain(self, culprit: Widget, error: BaseException) -> bool:
        """Remove an extra that has failed. Any other error is passed up."""
        for node in culprit.ancestors_with_self:
            if isinstance(node, Widget) and node in self._extras:
                silence(culprit)
                del self._extras[node]
                self.call_later(self._discard, [node])
                app_of(self).report(f"{type(node).__name__} failed, and was removed", error)
                return True
        return False

    def arrange(self, size: Size, optimal: bool = False) -> DockArrangeResult:
        """Lay the children out, and set the scroll position.

        That is done here, within the layout, so that no frame is drawn with the text out of place.
        """
        arrangement = super().arrange(size, optimal)
        max_scroll = max(arrangement.total_region.bottom - size.height, 0)
        if arrangement is not self._last_arrangement:
            regions = {placement.widget: placement.region for placement in arrangement.placements}
            if not self._pinned_to_end:
                self._keep_viewport_still(regions, max_scroll)
            self._regions = regions
            self._last_arrangement = arrangement
            if self._question is not None:
                # Some of it may have left the screen, which must be said.
                self._request_sync()
        everything_fits = max_scroll == 0 and len(self._window) == len(self.conversation.entries)
        if everything_fits and not self.following and self._target is None:
            # A card that has just been opened may not have its new height yet.
            self.following = not is_drawing(self) and not has_layout_pending(self)
        if self._pinned_to_end:
            self.set_position(self._followed_position(max_scroll))
        elif self._target is not None:
            self._scroll_to_target(self._target, size.height, max_scroll)
        self._outer_bars.place(self._regions, size.height)
        return arrangement

    def render_line(self, y: int) -> Strip:
        return self._outer_bars.strip_for(y) or super().render_line(y)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """Stop following when the user scrolls up, and follow again when they reach the last item."""
        super().watch_scroll_y(old_value, new_value)
        self._keeps_question_in_view = False
        awaits_target = self._target is not None and is_drawing(self)
        if new_value < self.max_scroll_y:
            self.following = False
        elif self._window_reaches_end and not awaits_target:
            self.following = True
        self._request_sync()

    def on_mount(self) -> None:
        self.watch(self.screen, "selections", self._selection_changed, init=False)
        self.watch(self.screen, "focused", self._focus_changed, init=False)

    def on_unmount(self) -> None:
        self._waiting_steps.clear()

    def on_resize(self) -> None:
        self._request_sync()

    def _focus_changed(self, before: Widget | None, after: Widget | None) -> None:
        """Catch up when the keyboard leaves a surface, since that has held the view still."""
        if after is not None and self in after.ancestors and self._keeps_question_in_view:
            # The view now goes where the keyboard does.
            self._keeps_question_in_view = False
            self.following = self.following and self.scroll_y >= self.max_scroll_y
        if focus_area_of(before) is FocusArea.SURFACE and not self._surface_has_focus:
            self._request_sync()
            self.refresh(layout=True)

    def _selection_changed(self, before: object, after: object) -> None:
        """Catch up when a selection ends, since it has held the view still."""
        if before and not after:
            self._request_sync()
            self.refresh(layout=True)

    # Choosing the window

    def _choose_window(self) -> range:
        """The items that fill the viewport, and a margin above and below it."""
        items = self.conversation.entries
        height = self.size.height or self.app.size.height
        anchor = self._find_anchor(height)

        if self._pinned_to_end and 0 < self._window.stop < anchor.item_index:
            narrow = window_at(anchor, items, self._height_of, height=height, margin=FLOODED_MARGIN_SCREENS)
            if narrow.start >= self._window.stop:
                # The next paint may well replace all of these too. If it does not, it adds the margin.
                self.call_later(self._request_sync)
                return narrow
        window = window_at(anchor, items, self._height_of, height=height, margin=MARGIN_SCREENS)
        if self.screen.selections and 0 < len(self._window) < _MOST_ITEMS_SELECTED and self._target is None:
            # Text that is selected must stay, or it could not be copied.
            stop = min(max(window.stop, self._window.stop), len(items))
            return range(min(window.start, self._window.start), stop)
        return window

    def _find_anchor(self, height: int) -> Anchor:
        """Find where the viewport is about to be: at the target, at the end, or where the user has scrolled to."""
        items = self.conversation.entries
        if self._target is not None:
            item = self._target.item
            index = None if item is None else self.conversation.layout.index_of(item)
            return Anchor(index or 0, -height)
        if self._pinned_to_end:
            question_index = self._index_of_kept_question()
            return Anchor(len(items), -height) if question_index is None else Anchor(question_index, 0)
        start = max(self._window.start - _ANCHOR_SEARCH_ITEMS, 0)
        stop = min(self._window.stop + _ANCHOR_SEARCH_ITEMS, len(items))
        index_of_view = {self._views.get(items[index]): index for index in range(start, stop)}
        for widget in self._children_from_viewport_down():
            if widget in index_of_view:
                return Anchor(index_of_view[widget], int(self.scroll_y) - self._regions[widget].y)
        return Anchor(min(self._window.stop, len(items)), 0)

    def _index_of_kept_question(self) -> int | None:
        if self._question is None or not self._keeps_question_in_view:
            return None
        return self.conversation.layout.index_of(self.place_of(self._question))

    def _height_of(self, item: Item) -> int:
        """The rows that an item takes with its margin: as last laid out, or else by an estimate."""
        is_tight = isinstance(item, Step | QuickSteps) or self.conversation.layout.depth_of(item) > 0
        margin = 0 if is_tight else 1
        view = self._views.get(item)
        region = None if view is None else self._regions.get(view)
        if region is not None and region.height > 0:
            return margin + region.height
        return margin + estimated_rows(item) if self._is_shown(item) else 0

    def _is_shown(self, item: Item) -> bool:
        if isinstance(item, Message):
            return self.settings.show_reasoning or item.role != "reasoning"
        if isinstance(item, Step):
            return not self._waiting_steps.holds_back(item, self.conversation)
        if isinstance(item, Question) and item.call is not None and item.call.question is item:
            return not self._is_asked_by_heading(item.call)
        return True

    def _is_asked_by_heading(self, call: ToolCall) -> bool:
        """Whether the heading of a call that ran a sub-agent is the tool's own card, which asks its question itself."""
        return self.conversation.layout.heading_of(call) is not None and has_own_widget(call)

    def _last_shown_before(self, hidden: Item) -> Item | None:
        for item in reversed(self.conversation.entries):
            if item.started <= hidden.started and self._is_shown(item):
                return item
        return None

    # Filling the window

    def _pass_views_on(self) -> None:
        """Offer each view the entry that has taken the place of its own."""
        for item, view in list(self._views.items()):
            entry = self.conversation.layout.entries_of(item)[0]
            if entry is not item and hasattr(view, "take_over") and view.take_over(entry):
                self._views[entry] = self._views.pop(item)

    def _evict_views(self, keep: Collection[Item]) -> None:
        evicted = [item for item in self._views if item not in keep]
        self._discard([self._views.pop(item) for item in evicted])

    def _mount_missing_views(self, indexes: dict[Item, int]) -> None:
        new_views = {item: self._view_for(item) for item in indexes if item not in self._views}
        self._views |= new_views
        self._indent_views(indexes)
        if new_views:
            self.built += len(new_views)
            mounting = self.mount_all(new_views.values())
            self.run_worker(self._hold_frames_until(mounting))

    def _indent_views(self, indexes: dict[Item, int]) -> None:
        """Give each view the classes for its place, which can change: a card may gain a level, and a step may go."""
        above = self.conversation.entries[self._window.start - 1] if self._window.start else None
        for entry in indexes:
            view = self._views[entry]
            classes = classes_for(entry, above, self.conversation.layout)
            before = self._placing.get(view, frozenset())
            if classes != before:
                self._placing[view] = classes
                view.remove_class(*before, update=view.is_attached)
                view.add_class(*classes, update=view.is_attached)
            above = entry

    async def _hold_frames_until(self, mounting: AwaitMount) -> None:
        """Draw nothing until new views have mounted, or a moment has passed.

        A card gains its height in steps as its parts mount, and each step would scroll and draw the whole view.
        """
        with self.app.batch_update(), suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_FRAME_HOLD_SECONDS):
                await mounting

    def _hide_distant_extras(self) -> None:
        """Hide the extras that are outside the window, and forget those that have been removed."""
        for widget in list(self._extras):
            if widget.parent is not self:
                del self._extras[widget]
                continue
            place = updated(self._extras[widget], self.conversation)
            self._extras[widget] = place
            position = min(place.position, len(self.conversation.entries))
            in_window = self._window.start <= position <= self._window.stop
            widget.set_class(not in_window, "-away")

    def _put_children_in_order(self, indexes: dict[Item, int]) -> None:
        """Sort the views by their items, with each extra between two of them."""
        order: dict[Widget, float] = {self._views[item]: index for item, index in indexes.items()}
        for widget, place in self._extras.items():
            order[widget] = place.position - 0.5
        current = [order[child] for child in self.children if child in order]
        if current != sorted(current):
            self.sort_children(key=lambda child: order.get(child, -1))

    def _discard(self, widgets: list[Widget]) -> None:
        focused = self.screen.focused if widgets else None
        if focused is not None and any(holder in widgets for holder in focused.ancestors_with_self):
            # Textual would hand the keyboard to a neighbour, which may be a button on a surface.
            self.screen.set_focus(None)
        for widget in widgets:
            # Removal takes a few turns of the loop, in which the widget must already take no room.
            widget.display = False
            self._placing.pop(widget, None)
        if widgets:
            self.remove_children(widgets)

    # Setting the scroll position

    def _followed_position(self, max_scroll: int) -> int:
        """The end, unless that would put the top of a new question off the screen."""
        if self._question is None or not self._keeps_question_in_view:
            return max_scroll
        view = self._views.get(self.place_of(self._question))
        if view not in self._regions:
            return max_scroll
        return min(self._regions[view].y, max_scroll)

    def _children_from_viewport_down(self) -> Iterator[Widget]:
        """The children of the last layout, starting with the first that is in view."""
        return (widget for widget, region in self._regions.items() if region.bottom > self.scroll_y)

    def _keep_viewport_still(self, new_regions: dict[Widget, Region], max_scroll: int) -> None:
        """Scroll by as much as a new layout has moved the first widget in view."""
        for widget in self._children_from_viewport_down():
            if widget in new_regions:
                moved = new_regions[widget].y - self._regions[widget].y
                self.set_position(min(self.scroll_y + moved, max_scroll))
                return

    def _scroll_to_target(self, target: _Target, height: int, max_scroll: int) -> None:
        """Finish a `reveal`, or leave it to a later layout if its view is not ready."""
        row = self._row_of_target(target, height)
        if row is None:
            return
        self._target = None
        self.set_position(min(row, max_scroll))
        self.following = row >= max_scroll and self._window_reaches_end
        self._request_sync()

    def _row_of_target(self, target: _Target, height: int) -> int | None:
        """The scroll position that shows a target, whose text this also selects. None if it is not laid out yet."""
        if target.extra is not None:
            region = self._regions.get(target.extra)
            return None if region is None or not region.height else region.y
        if target.item is None:
            # A layout can come in the middle of the sync that mounts the first items.
            all_laid_out = all(view in self._regions for view in self.views)
            return 0 if all_laid_out else None
        view = self._views.get(target.item)
        if view is None or view not in self._regions:
            return None
        if is_drawing(view) or not all(node.is_mounted for node in view.walk_children(with_self=True)):
            return None
        text_row = _select_text(view, target.text)
        # The text goes a third of the way down, but no more than one row is shown above its item.
        return self._regions[view].y + max(text_row - height // 3, -1)


def _select_text(view: Widget, text: str) -> int:
    """Select the first match of `text` in a view, and return its row. 0 if there is none."""
    if not text:
        return 0
    if isinstance(view, LinesView):
        return view.select_first(text)
    parts = view.query(LinesView)
    return parts.first().select_first(text) if parts else 0
