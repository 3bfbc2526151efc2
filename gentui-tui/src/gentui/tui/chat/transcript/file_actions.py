"""Saves or opens a file for the user, and says what came of it."""

from __future__ import annotations

import tempfile
from pathlib import Path

from gentui.background import in_background
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.opener import is_safe_to_open, open_with_system
from gentui_core.files.file import File
from gentui_core.files.saving import save

_PATH_TOAST_SECONDS = 15


async def save_file(app: SafeApp, file: File) -> None:
    """Save a file in the current folder. Raises UsageError."""
    path = await in_background(lambda: save(file, Path()))
    app.notify(app.say("Saved {}", path))


async def open_file(app: SafeApp, file: File) -> None:
    """Open a file or its link. One that could run something is saved instead. Raises UsageError."""
    if file.encoded is None:
        app.follow_link(file.location)
        return
    if not await in_background(lambda: is_safe_to_open(file)):
        path = await in_background(lambda: save(file, Path()))
        app.notify(app.say("Not opened, since it could run code. Saved {}", path), timeout=_PATH_TOAST_SECONDS)
        return
    # The folder is for this user alone. It stays, since the viewer may outlive the app.
    path = await in_background(lambda: save(file, Path(tempfile.mkdtemp(prefix="gentui-"))))
    if not await in_background(lambda: open_with_system(path)):
        app.notify(app.say("Nothing here can open it. It is at {}", path), timeout=_PATH_TOAST_SECONDS)
