"""The keys that the status line offers, by where the keyboard is."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from gentui.tui.chat.view import ChatView
from gentui.tui.kit.draw.view import app_of
from gentui.tui.kit.focus import FocusArea, TakesLetters, focus_area_of
from gentui.tui.shell.status import Keys
from gentui_core.conversation.items import Message

if TYPE_CHECKING:
    from gentui.tui.widgets.a2ui.view import SurfaceView

PALETTE_HINT = ("^p", "commands")
_QUIT = ("^q", "quit")
_INSPECT = ("^d", "inspect")
_AMONG_ITEMS = (("tab", "next"), ("esc", "back"), ("d", "trace"), PALETTE_HINT)

_BY_AREA: dict[FocusArea, Keys] = {
    FocusArea.INSPECTOR: (
        ("enter", "open"),
        ("←→", "page"),
        ("f", "full screen"),
        ("^d", "close"),
        ("/", "filter"),
        ("c", "copy"),
        PALETTE_HINT,
    ),
    FocusArea.BUTTONS: (("←→", "choose"), ("enter", "press"), ("esc", "prompt"), _QUIT),
    FocusArea.TEXT_WRITER: (("^s", "send"), ("esc", "back"), ("tab", "buttons")),
    FocusArea.FORM: (("tab", "next"), ("space", "tick"), ("^s", "send"), ("esc", "back")),
    FocusArea.TRANSCRIPT: (("enter", "expand"), *_AMONG_ITEMS),
    FocusArea.PLAYER: (
        ("space", "pause"),
        ("←→", "seek"),
        ("+-", "speed"),
        PALETTE_HINT,
        ("d", "inspect"),
        ("q", "quit"),
        (".", "step"),
    ),
}


def key_hints(view: ChatView) -> Keys:
    """The hints in order of importance, since a narrow screen drops the last ones."""
    app = app_of(view)
    if app.has_dialog:
        return (_QUIT,)
    area = focus_area_of(app.focused)
    if area is FocusArea.SURFACE:
        assert app.focused is not None
        surface = next(node for node in app.focused.ancestors_with_self if node.has_class("surface"))
        return cast("SurfaceView", surface).key_hints()
    item = view.transcript.item_of(app.focused)
    if isinstance(item, Message) and item.role == "user" and not view.chat.read_only:
        return ("e", "edit"), *_BY_AREA[FocusArea.TRANSCRIPT]
    if isinstance(app.focused, TakesLetters):
        return *app.focused.key_hints(), *_AMONG_ITEMS
    if area is FocusArea.INSPECTOR and view.chat.session is not None and view.chat.session.warning_count:
        return ("w", "warning"), *_BY_AREA[area]
    if area is not None:
        return _BY_AREA[area]
    return _at_the_prompt(view)


def _at_the_prompt(view: ChatView) -> Keys:
    chat = view.chat
    newest: Keys = () if view.transcript.following else (("^end", "newest"),)
    surface: Keys = (("tab", "surface"),) if view.surface_to_use() else ()
    if chat.busy:
        return ("esc", "stop"), *surface, *newest, PALETTE_HINT, _INSPECT, _QUIT
    if chat.open_question is not None:
        return ("tab", "answer"), *newest, PALETTE_HINT, _INSPECT, _QUIT
    last_run = chat.session.last_run if chat.session else None
    failed = last_run is not None and last_run.status == "error"
    first = ("/retry", "send again") if failed else ("enter", "send")
    branch: Keys = (("^n", "branch"),) if chat.log.has_relatives else ()
    cards: Keys = (("shift+tab", "select"),) if last_run is not None else ()
    return first, *surface, *newest, *branch, PALETTE_HINT, _INSPECT, _QUIT, ("^j", "new line"), *cards
