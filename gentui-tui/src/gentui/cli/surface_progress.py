"""Writes what each surface shows to the progress of `gentui run`."""

from __future__ import annotations

from gentui.a2ui import has_library
from gentui.suite.surfaces.changes import Changes
from gentui.suite.surfaces.faults import faults_of, read_tree
from gentui_core import Item, Observer, Session
from gentui_core.conversation.entries import Surface
from gentui_core.extras import how_to_add
from gentui_core.headless import Progress
from gentui_core.text import count, quoted

MOST_LINES = 60


class SurfaceProgress(Observer):
    """Waits for the end of a run, so that a surface is told once and the stream is never held up."""

    def __init__(self, session: Session, progress: Progress) -> None:
        self._session = session
        self._progress = progress
        self._changes = Changes()
        self._changes.take_all(session.conversation)
        self._has_named_the_extra = False

    def changed(self, item: Item | None) -> None:
        if item is not None or self._session.running:
            return
        for surface in self._changes.take_all(self._session.conversation):
            if has_library():
                self._tell(surface)
            elif not self._has_named_the_extra:
                self._has_named_the_extra = True
                self._progress.log(f"A surface is shown as JSON, since the a2ui extra is missing. {how_to_add('a2ui')}")

    def _tell(self, surface: Surface) -> None:
        from gentui.a2ui.outline import outline

        tree = read_tree(surface.messages)
        lines = outline(tree)
        if len(lines) > MOST_LINES:
            lines[MOST_LINES:] = [f"… {count(len(lines) - MOST_LINES, 'more line')}"]
        self._progress.log("\n  | ".join([f"surface {quoted(surface.id)}:", *lines]))
        for fault in faults_of(surface.id, surface.messages, tree):
            if fault.severity != "note":
                self._progress.log(f"warning: {fault.message}")
