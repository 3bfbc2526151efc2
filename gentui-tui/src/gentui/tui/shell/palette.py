"""Ctrl+P: the palette of the gentui app, and what choosing an entry does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from textual import events
from textual.app import ComposeResult
from textual.widget import Widget

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.focus import FocusArea, TakesLetters, focus_area_of
from gentui.tui.kit.palette import Entry, Palette, matching_entries
from gentui.tui.shell.commands import command_help
from gentui.tui.shell.context import Context
from gentui.tui.shell.help import Use, all_entries
from gentui.tui.shell.keys import Place
from gentui.tui.shell.submit import submit

_TITLE = "Commands and keys"
_DIRECTIONS_SECONDS = 8


async def open_palette(context: Context, owners: Mapping[Place, Widget | None]) -> None:
    """Show the palette, and return once it has the keyboard. `owners` has the widget with each place's actions.

    The keyboard first leaves whatever Enter could press, since the Enter that closes the palette may come twice.
    """
    app = context.app
    left = app.focused
    area = focus_area_of(left)
    if area is not FocusArea.INSPECTOR and not isinstance(left, TakesLetters):
        context.view.go_home()
    palette = AppPalette(context, owners)

    async def closed(entry: Entry | None) -> None:
        if entry is not None:
            await palette.use(entry)
        elif left is not None and left.is_attached and area is not FocusArea.BUTTONS:
            left.focus(scroll_visible=False)

    await app.push_screen(palette, closed)
    palette.set_focus(palette.input)


class AppPalette(Palette):
    """Under its list, it says what Enter would do with the entry at the cursor, or where that key works."""

    DEFAULT_CSS = """
    AppPalette .frame { width: 100%; max-width: 100; max-height: 34; }
    AppPalette #about { height: 3; padding: 0 1; border-top: solid $foreground 20%; }
    """
    NAME_CELLS = 17

    def __init__(self, context: Context, owners: Mapping[Place, Widget | None]) -> None:
        super().__init__(_TITLE, self._search)
        self._command_context = context
        self._owners = owners
        self._about = LinesView(self._draw_about, id="about")
        self._wants_prompt = False
        """The entry was chosen with Tab."""

    def compose(self) -> ComposeResult:
        self.input.placeholder = "Type a name, or what you want to do"
        with self.frame(_TITLE, "↑↓ move · enter run · esc close"):
            yield self.input
            yield self.list
            yield self._about

    def on_input_changed(self) -> None:
        self._update_matches()
        self._about.redraw()

    def on_row_list_moved(self) -> None:
        self._about.redraw()

    async def use(self, entry: Entry) -> None:
        """Run an entry, begin it in the prompt, or say where it works."""
        context = self._command_context
        use: Use = entry.value
        if not self._can_run(use):
            context.app.notify(_directions(entry), title=f"{entry.name}: {entry.meaning}", timeout=_DIRECTIONS_SECONDS)
        elif use.key is not None:
            await context.app.run_action(use.key.action, self._owners.get(use.place))
        elif entry.is_typed_out:
            submit(context, entry.usage)
        elif self._wants_prompt or _needs_argument(entry):
            context.view.go_home()
            context.prompt.begin_command(f"{entry.name} ")
        else:
            submit(context, entry.name)

    def _intercept_key(self, event: events.Key) -> bool:
        """Let Tab begin a command. A replay has no prompt, so there the argument is typed in the palette."""
        if event.key != "tab":
            return super()._intercept_key(event)
        self._update_matches()
        entry = self._current_entry()
        if entry is None or not self._is_open_to_argument(entry):
            return True
        if self._command_context.is_replay:
            self.input.value = f"{entry.name} "
            self.input.action_end()
        else:
            self._wants_prompt = True
            self.list.action_choose()
        return True

    def _search(self, query: str) -> list[Entry]:
        # Plugins may add their commands while the palette is open.
        context = self._command_context
        return matching_entries(all_entries(context, command_help(context.comparing)), query)

    def _current_entry(self) -> Entry | None:
        return None if self.list.current is None else self.list.current.value

    def _is_open_to_argument(self, entry: Entry) -> bool:
        use: Use = entry.value
        return use.key is None and use.is_available and not entry.is_typed_out

    def _can_run(self, use: Use) -> bool:
        if use.key is None or not use.is_available:
            return use.is_available
        return use.key.action != "" and self._owners.get(use.place) is not None

    def _draw_about(self, width: int, ink: Ink) -> Sequence[Line]:
        entry = self._current_entry()
        return [] if entry is None else plain(self._describe(entry), width, ink.muted)

    def _describe(self, entry: Entry) -> str:
        use: Use = entry.value
        if not self._can_run(use):
            return _directions(entry)
        if use.key is not None:
            return f"{_where_it_works(entry)} Enter does the same now."
        if entry.is_typed_out:
            return f"Enter runs {entry.usage}"
        if self._command_context.is_replay:
            return f"Enter runs {entry.name}. Tab lets you add an argument."
        if _needs_argument(entry):
            return f"Enter puts {entry.name} in the prompt, for you to finish. Your draft is kept."
        return f"Enter runs {entry.name}. Tab puts it in the prompt, and keeps your draft."


def _needs_argument(entry: Entry) -> bool:
    return entry.argument != "" and not entry.argument.startswith("[")


def _where_it_works(entry: Entry) -> str:
    use: Use = entry.value
    kind = "command" if use.key is None else "key"
    return f"This {kind} works {use.place.where}."


def _directions(entry: Entry) -> str:
    return f"{_where_it_works(entry)} {entry.value.place.way_there}".strip()
