"""A surface's place in the transcript."""

from __future__ import annotations

from collections.abc import Sequence

from textual import events
from textual.app import ComposeResult
from textual.geometry import Region, Size
from textual.layout import Layout
from textual.message import Message
from textual.widget import Widget

from gentui.a2ui.nodes import INPUTS, Node
from gentui.tui.kit.containers import PlainContainer
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import FocusArea, KeyFilter, LeftAtOnce
from gentui.tui.kit.textual_internals import Guarded, app_context, own_bindings
from gentui.tui.widgets.a2ui.blocks import Rows
from gentui.tui.widgets.a2ui.controls import Control
from gentui.tui.widgets.a2ui.fields import LineControl, TextControl
from gentui.tui.widgets.a2ui.frame import framed, notice
from gentui.tui.widgets.a2ui.live import LiveSurface
from gentui.tui.widgets.a2ui.overlay import Overlay
from gentui.tui.widgets.a2ui.painter import Painter
from gentui.tui.widgets.a2ui.plugin import PluginControl
from gentui.tui.widgets.state import ViewState
from gentui_core.a2ui.action import Press
from gentui_core.conversation.entries import Surface
from gentui_core.errors import UsageError
from gentui_core.text import one_line

_STEPS = {"tab": 1, "shift+tab": -1, "down": 1, "up": -1}
_LONGEST_ERROR = 300


class SurfaceView(Guarded, KeyFilter, LeftAtOnce, PlainContainer):
    """Shows a surface, and posts `Pressed` for an action. It gets the keyboard only when the user brings it there."""

    FOCUS_AREA = FocusArea.SURFACE
    DEFAULT_CSS = "SurfaceView { height: auto; padding-left: 2; }"

    class Pressed(Message):
        """Asks the chat to send an action."""

        def __init__(self, view: SurfaceView, press: Press) -> None:
            super().__init__()
            self.view = view
            self.press = press

    class ControlsChanged(Message):
        """The surface has got its first control, or lost its last."""

    def __init__(self, surface: Surface, state: ViewState) -> None:
        super().__init__(classes="surface")
        self.item = surface
        state.surface = state.surface or LiveSurface(surface)
        self.live = state.surface
        self._canvas = LinesView(self._draw)
        self._overlay = Overlay(self, self, self._canvas, lambda width: len(self._canvas.rows(width)))
        self._revision = surface.revision

    @property
    def layout(self) -> Layout:
        return self._overlay

    @property
    def painter(self) -> Painter:
        assert self.live.painter is not None
        return self.live.painter

    @property
    def has_controls(self) -> bool:
        return bool(self._overlay.spots)

    def compose(self) -> ComposeResult:
        yield self._canvas

    def on_mount(self) -> None:
        self.live.on_change = self._tree_changed
        self._catch_up()

    def sync(self) -> None:
        if self._revision != self.item.revision and self.is_mounted:
            self._revision = self.item.revision
            self._catch_up()
            self.redraw()

    def redraw(self) -> None:
        """Draw what has changed. A control calls this after it has changed the Tree."""
        self._canvas.redraw()
        self._update_controls()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._canvas.rows(width)
        self._measure_plugins()
        return len(self._canvas.rows(width))

    # The keyboard

    def enter(self) -> bool:
        """Give the keyboard to the first control. Returns False if none can take it."""
        return self._focus(self._overlay.stop_after(None, 1))

    def key_hints(self) -> tuple[tuple[str, str], ...]:
        key = self._overlay.focused_key()
        own = () if key is None else self._overlay.mounted[key].KEY_HINTS
        return *own, ("tab", "next"), ("esc", "prompt")

    def filter_key(self, event: events.Key | events.Paste) -> bool:
        """Move the focus at once, so that the rest of a burst of keys goes to the next control."""
        key = self._overlay.focused_key()
        focused = self.screen.focused
        if focused is self:
            return isinstance(event, events.Paste) or event.is_printable
        if key not in self._overlay.spots or focused is None or not isinstance(event, events.Key):
            return False
        if event.is_printable and isinstance(focused, TextControl) and not self.screen.can_view_partial(focused):
            self.reveal_row(focused, 0)
        is_tab = event.key in ("tab", "shift+tab")
        step = _STEPS.get(event.key)
        if isinstance(focused, LineControl):
            step = 1 if event.key == "enter" else step
        elif not is_tab and (own_bindings(focused, event.key) or not isinstance(focused, Control)):
            return False
        if step is None:
            return False
        if not self._focus(self._overlay.stop_after(key, step)) and is_tab:
            self._leave(step)
        return True

    def take_focus_from(self, control: Control) -> None:
        """Take the keyboard from a control that is about to go. What is meant for a field must not reach the prompt."""
        if not isinstance(control, TextControl):
            self.screen.set_focus(None)
            return
        self.can_focus = True
        self.screen.set_focus(self, scroll_visible=False)
        self.app.notify("The agent removed the field that you were in. Esc goes to the prompt.", severity="warning")

    def on_blur(self) -> None:
        self.can_focus = False

    def reveal_row(self, control: Control, row: int) -> None:
        """Scroll to a row of a control, and to the label and the border around it, once it is laid out."""
        self.call_after_refresh(self._bring_into_view, control.node.key, row)

    def on_click(self, event: events.Click) -> None:
        """Take a click on a control that has no widget yet."""
        if event.widget is not self._canvas or self.screen.selections:
            return
        offset = event.screen_offset - self._canvas.region.offset
        key = self._overlay.key_at(*offset)
        if key is not None:
            control = self._overlay.control_for(key)
            self.screen.set_focus(control, scroll_visible=False)
            control.call_after_refresh(control.click_at, offset.x - self._overlay.spots[key].region.x, event.style.meta)

    def _focus(self, widget: Widget | None) -> bool:
        if widget is None:
            return False
        self.screen.set_focus(widget, scroll_visible=False)
        self.call_after_refresh(self._bring_into_view, self._overlay.focused_key(), 0)
        self.call_later(self._update_controls)
        return True

    def _leave(self, step: int) -> None:
        """Go to the next stop outside the surface. Textual orders stops by position, and might come back into it."""
        chain = self.screen.focus_chain[::step]
        inside = [index for index, widget in enumerate(chain) if self in widget.ancestors]
        outside = [*chain[inside[-1] + 1 :], *chain[: inside[0]]] if inside else chain
        self.screen.set_focus(outside[0] if outside else None)

    def _bring_into_view(self, key: str | None, row: int) -> None:
        spot = self._overlay.spots.get(key or "")
        # The keyboard may have left by now, with a press whose reply is to be in view.
        if spot is not None and self.has_focus_within and isinstance(self.parent, Widget):
            top = self.virtual_region.y + spot.region.y + row
            region = Region(0, top - 2, 1, min(spot.region.height - row, 4) + 3)
            self.parent.scroll_to_region(region, animate=False, immediate=True, x_axis=False)

    # Actions

    def press(self, key: str, name: str = "action") -> None:
        self.run_worker(self._press(key, name))

    def mark_submitted(self, press: Press) -> None:
        self.painter.tree.mark_submitted(press)
        self.redraw()

    async def _press(self, key: str, name: str) -> None:
        await self._overlay.drain()
        spot = self._overlay.spots.get(key)
        if spot is None:
            return
        try:
            self._carry_out(spot.node, name)
        except UsageError as refusal:
            app_of(self).refuse(refusal)

    def _carry_out(self, node: Node, name: str) -> None:
        tree = self.painter.tree
        if node.opens_modal:
            assert node.parent is not None
            tree.toggle_modal(node.parent)
            self.redraw()
            self.call_after_refresh(self._scroll_to_modal, node)
        elif self.item.dropped:
            raise UsageError("This surface was replaced by a retry")
        elif node.failures:
            for each in tree.shown():
                if each is node or (each.kind in INPUTS and each.failures):
                    tree.visit(each)
            self.redraw()
            self.call_after_refresh(self._bring_into_view, node.key, 1)
        elif isinstance(outcome := tree.press(node, name), Press):
            self.post_message(self.Pressed(self, outcome))
        elif outcome is not None:
            app_of(self).follow_link(outcome.url)

    def _scroll_to_modal(self, trigger: Node) -> None:
        """Show as much of what a Modal has opened as fits under its trigger."""
        spot = self._overlay.spots.get(trigger.key)
        assert trigger.parent is not None
        if spot is not None and "block" in trigger.parent.drawn and isinstance(self.parent, Widget):
            height = min(trigger.parent.drawn["block"].height + 1, self.parent.size.height - 1)
            region = Region(0, self.virtual_region.y + spot.region.y, 1, height)
            self.parent.scroll_to_region(region, animate=False, immediate=True, x_axis=False)

    # Drawing

    def _catch_up(self) -> None:
        width = self._canvas.size.width or self.app.size.width - 5
        self.live.catch_up(width, app_of(self).ink)

    def _tree_changed(self) -> None:
        if self.is_attached:
            with app_context(self.app):
                self.call_later(self._show_new_tree)

    def _show_new_tree(self) -> None:
        self.redraw()
        self._catch_up()

    def _draw(self, width: int, ink: Ink) -> Sequence[Line]:
        live = self.live
        if live.painter is None or live.error is not None or self.item.deleted:
            block = notice(self.item, live.error, width, ink, app_of(self).translate)
        else:
            live.painter.ink = ink
            block = framed(self.item, live.painter, width, app_of(self).translate)
        had_controls = self.has_controls
        if self._overlay.set_spots(block.spots(0, 0)):
            self.call_later(self.refresh, layout=True)
        if had_controls != self.has_controls:
            self.post_message(self.ControlsChanged())
        # This may be the middle of a layout, in which the children must not change.
        self.call_later(self._update_controls)
        return Rows(block)

    def _update_controls(self) -> None:
        if self.live.painter is not None and self.is_attached:
            self._overlay.update_controls()

    def _measure_plugins(self) -> None:
        """Leave each plugin's widget as many rows as it now takes."""
        heights = self.live.plugins.heights
        for key, control in self._overlay.mounted.items():
            spot = self._overlay.spots.get(key)
            if spot is not None and isinstance(control, PluginControl) and control.is_mounted:
                height = control.height_for(spot.region.width)
                if heights.get(key, 1) != height:
                    heights[key] = height
                    spot.node.forget_drawing()
                    self._canvas.redraw()

    def plugin_failed(self, node: Node, error: BaseException) -> None:
        """Give up a plugin's widget, and draw its component as a box that says why."""
        self.live.plugins.failures[node.key] = f"{type(error).__name__}: {one_line(str(error), _LONGEST_ERROR)}"
        app_of(self).report(f"The widget for {one_line(node.kind)} failed", error)
        node.forget_drawing()
        self.call_later(self.redraw)
