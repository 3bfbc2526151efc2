"""The screen of a comparison: two columns or two tabs, over one prompt."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.widget import Widget

from gentui.tui.chat.view import ChatView
from gentui.tui.kit.containers import PlainContainer
from gentui.tui.kit.focus import FocusArea, KeyFilter, focus_area_of
from gentui.tui.kit.textual_internals import Guarded
from gentui.tui.shell.side import Side

_COLUMNS_FROM = 100
_COLUMNS_WITH_INSPECTORS_FROM = 150


class VersusView(Guarded, KeyFilter, PlainContainer):
    """Shows the sides' views under their `tabs`, and gives the keys of the prompt to the active one.

    `on_switch` is called with the side that is about to become active.
    """

    DEFAULT_CSS = """
    VersusView #sides { layout: horizontal; }
    VersusView.-columns #side-b { border-left: solid $foreground 20%; }
    VersusView #tab-b { margin-left: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+o", "other_side", priority=True),
        Binding("ctrl+r", "diff", priority=True),
        *ChatView.BINDINGS,
    ]

    def __init__(
        self,
        sides: Sequence[Side],
        tabs: Sequence[Widget],
        below: Sequence[Widget],
        *,
        on_switch: Callable[[Side], None],
        show_diff: Callable[[], None],
    ) -> None:
        super().__init__()
        self.active = next((side for side in sides if not side.chat.read_only), sides[0])
        self._sides = sides
        self._tabs = tabs
        self._below = below
        self._on_switch = on_switch
        self._show_diff = show_diff
        self._columns = {side: _Column(side, lambda: self.active, self.activate) for side in sides}

    @property
    def other(self) -> Side:
        return next(side for side in self._sides if side is not self.active)

    @property
    def asking(self) -> Side | None:
        """The side whose question Tab goes to."""
        return next((side for side in (self.active, self.other) if side.chat.open_question is not None), None)

    def compose(self) -> ComposeResult:
        yield HorizontalGroup(*self._tabs)
        yield PlainContainer(*self._columns.values(), id="sides")
        yield from self._below

    def on_mount(self) -> None:
        self.arrange_sides(self.app.size.width)

    def arrange_sides(self, width: int) -> None:
        """Show both sides if there is room, and otherwise the active one."""
        least = _COLUMNS_FROM if self.active.inspector is None else _COLUMNS_WITH_INSPECTORS_FROM
        in_columns = width >= least
        self.set_class(in_columns, "-columns")
        for side, column in self._columns.items():
            column.display = in_columns or side is self.active
            side.arrange(width // 2 if in_columns else width)

    def activate(self, side: Side) -> None:
        """Make a side the active one. The keyboard never stays in the other."""
        if side is self.active:
            return
        left = self.active
        self._on_switch(side)
        self.active = side
        self.arrange_sides(self.app.size.width)
        focused = self.app.focused
        if focused is not None and left.view in focused.ancestors:
            self._take_keyboard_along(in_inspector=focus_area_of(focused) is FocusArea.INSPECTOR)
        side.view.request_paint()

    def filter_key(self, event: events.Key | events.Paste) -> bool:
        """Let both sides know of typing in the prompt, which is inside neither. Their buttons then wait longer."""
        if self.app.focused is not self.active.view.home:
            return False
        used_up = [side.view.filter_key(event) for side in self._sides]
        return any(used_up)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.active.view.check_action(action, parameters)

    def action_other_side(self) -> None:
        """Go to the other side, but only after the prompt has acted on what was typed before this key."""
        self.active.view.home.call_later(lambda: self.activate(self.other))

    def action_diff(self) -> None:
        self._show_diff()

    def action_page(self, direction: int) -> None:
        self.active.view.action_page(direction)

    def action_top(self) -> None:
        self.active.view.action_top()

    def action_bottom(self) -> None:
        self.active.view.action_bottom()

    def action_question(self) -> None:
        """Go from the prompt to an open question.

        If the other side has one, the buttons stay dead for longer: the user has yet to see which question this is.
        """
        side = self.asking
        if side is None or self.app.focused is not side.view.home:
            raise SkipAction
        careful = self.other.chat.open_question is not None
        self.activate(side)
        side.view.go_to_question(careful=careful)

    def _take_keyboard_along(self, *, in_inspector: bool) -> None:
        inspector = self.active.inspector
        if inspector is None or not in_inspector:
            self.active.view.go_home()
            return
        if self.screen.maximized is not None:
            self.screen.maximize(inspector, container=False)
        self.screen.set_focus(inspector.page)


class _Column(PlainContainer):
    """Holds one side. Only a click leads into the side that is not active, so no key can stray to its buttons."""

    def __init__(self, side: Side, get_active: Callable[[], Side], activate: Callable[[Side], None]) -> None:
        super().__init__(side.view, id=f"side-{side.letter.lower()}")
        self._side = side
        self._get_active = get_active
        self._activate = activate

    def allow_focus_children(self) -> bool:
        return self._get_active() is self._side

    def on_mouse_down(self) -> None:
        self._activate(self._side)

    def on_descendant_focus(self) -> None:
        if self.has_focus_within:
            self._activate(self._side)
