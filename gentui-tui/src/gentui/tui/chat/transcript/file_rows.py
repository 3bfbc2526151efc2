"""The rows that show an item's files, with the keys and clicks that open and save them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget

from gentui.tui.chat.transcript.file_actions import open_file, save_file
from gentui.tui.chat.transcript.previews import Previews, can_preview
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, span, width_of
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.opener import has_safe_type
from gentui.tui.widgets.state import ViewState
from gentui_core.files.file import File

_MOST_PREVIEWS = 8
_SHORTEST_NAME = 12
_PREVIEWS_KEY = "previews"
_KEYS = {"open": "o", "save": "s"}


class FileRows(Widget):
    """A view whose item may have files. While it has the focus, the arrows pick one, `o` opens it and `s` saves it.

    A subclass sets `files`, and puts what `file_lines` draws among its rows.
    List this base class last: Textual takes a widget's CSS from its first.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "file('open')"),
        Binding("s", "file('save')"),
        Binding("up", "pick_file(-1)"),
        Binding("down", "pick_file(1)"),
    ]

    files: Sequence[File] = ()
    _picked = 0

    def redraw_files(self) -> None:
        """Call `file_lines` again."""
        raise NotImplementedError

    def file_lines(self, width: int, ink: Ink, state: ViewState | None = None) -> list[Line]:
        """Draw a row for each file. With a `state` to keep them in, the first few images get a preview."""
        lines = []
        previewed = 0
        for index, file in enumerate(self.files):
            lines.append(self._file_row(index, width, ink))
            if state is not None and previewed < _MOST_PREVIEWS and can_preview(file):
                previewed += 1
                lines += self._preview_lines(index, state, width, ink)
        return lines

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "file":
            return self.has_focus and bool(self.files) and parameters[0] in _verbs_for(self.files[self._picked_index])
        if action == "pick_file":
            return self.has_focus and len(self.files) > 1
        return super().check_action(action, parameters)

    def action_file(self, verb: str) -> None:
        self._act(verb, self.files[self._picked_index])

    def action_pick_file(self, step: int) -> None:
        self._picked = (self._picked_index + step) % len(self.files)
        self.redraw_files()

    def on_click(self, event: events.Click) -> None:
        if not is_on_a_file(event):
            return
        event.stop()
        meta = event.style.meta
        is_end_of_drag = bool(self.screen.selections)
        if event.chain == 1 and not is_end_of_drag and meta["file"] < len(self.files):
            self._act(meta["verb"], self.files[meta["file"]])

    @property
    def _picked_index(self) -> int:
        return min(self._picked, len(self.files) - 1)

    def _act(self, verb: str, file: File) -> None:
        app = app_of(self)
        app.call_safely(file.name, open_file if verb == "open" else save_file, app, file)

    def _file_row(self, index: int, width: int, ink: Ink) -> Line:
        """Draw a file's name, type and size, and what can be done with it. On a narrow screen the name is cut first."""
        file = self.files[index]
        verbs = _verbs_for(file)
        is_picked = self.has_focus and index == self._picked_index
        links = []
        for verb in verbs:
            links += [Segment("  "), span(app_of(self).say(verb), ink.primary + _click(index, verb))]
            if is_picked:
                links.append(Segment(f" {_KEYS[verb]}", BOLD))
        if is_picked and len(self.files) > 1:
            links.append(Segment("  ↑↓", BOLD))
        mark = Segment("▸ " if is_picked else "▪ ", ink.secondary)
        facts = span("".join(f" · {fact}" for fact in file.facts), ink.muted)
        name_style = BOLD + _click(index, verbs[0]) if verbs else BOLD
        room = width - width_of([mark, *links])
        name = clip([span(file.name, name_style)], max(room - width_of([facts]), room // 3, _SHORTEST_NAME))
        return Line([mark, *clip([*name, facts], room), *links], margin=len(mark.text))

    def _preview_lines(self, index: int, state: ViewState, width: int, ink: Ink) -> list[Line]:
        previews: Previews = state.drafts.setdefault(_PREVIEWS_KEY, Previews())
        previews.on_ready = lambda: self.call_later(self.redraw_files)
        lines = previews.lines(self.files[index], width - 2, ink, _click(index, "open"), app_of(self).translate)
        return indent(lines, Segment("  "))


def is_on_a_file(click: events.Click) -> bool:
    return "file" in click.style.meta


def _verbs_for(file: File) -> tuple[str, ...]:
    """What can be done with a file. A click on its name does the first."""
    if file.encoded is None:
        return ("open",) if file.location.lower().startswith(("http://", "https://")) else ()
    return ("open", "save") if has_safe_type(file) else ("save",)


def _click(index: int, verb: str) -> Style:
    """Return the style that tells a click which file it is on, and what to do with it."""
    return Style.from_meta({"file": index, "verb": verb})
