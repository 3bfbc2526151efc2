"""What the status line should say about the app as it is now."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from gentui.tui.shell.status import Keys, Status

if TYPE_CHECKING:
    from gentui.tui.shell.app import GentuiApp

_STATES = {"success": "done", "interrupt": "done", "error": "failed", "running": "running"}
_QUIT = ("^q", "quit")


def status_of(app: GentuiApp) -> Status:
    session, status = app.session, Status(app.target, keys=_keys(app))
    if session is None or app.loading:
        return replace(status, state="starting" if session is None else "loading")
    status = replace(status, usage=replace(session.usage), warnings=session.warning_count)
    run = session.last_run
    if run is None:
        return status
    if session.busy:
        return replace(status, state="running", since=run.started)
    if session.questions:
        return replace(status, state="waiting for you")
    return replace(status, state=_STATES.get(run.status, run.status), took=run.ended and run.ended - run.started)


def _keys(app: GentuiApp) -> Keys:
    focused, session = app.focused, app.session
    inside = {type(node).__name__ for node in focused.ancestors_with_self} if focused else set()
    if len(app.screen_stack) > 1:
        return (_QUIT,)
    if "Inspector" in inside:
        return ("enter", "open"), ("←→", "page"), ("/", "filter"), ("c", "copy"), ("w", "warning"), ("^d", "close")
    if "Buttons" in inside:
        return ("←→", "choose"), ("enter", "press"), ("esc", "prompt"), _QUIT
    if "TextWriter" in inside:
        return ("^s", "send"), ("esc", "back"), ("tab", "buttons")
    if "Form" in inside:
        return ("tab", "next"), ("space", "tick"), ("^s", "send"), ("esc", "back")
    if "Transcript" in inside:
        return ("enter", "expand"), ("tab", "next"), ("esc", "back"), ("d", "inspect")
    below: Keys = () if app.transcript.following else (("^end", "newest"),)
    if session is not None and session.busy:
        return ("esc", "stop"), *below, ("^d", "inspect"), _QUIT
    if app.open_question is not None:
        return ("tab", "answer"), *below, ("^d", "inspect"), _QUIT
    failed = session is not None and session.last_run is not None and session.last_run.status == "error"
    first = ("/retry", "again") if failed else ("enter", "send")
    return first, *below, ("^d", "inspect"), _QUIT, ("/", "commands"), ("^j", "new line")
