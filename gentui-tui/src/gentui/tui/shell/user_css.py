"""The user's own stylesheet, over the defaults, loaded again when it is saved."""

from __future__ import annotations

from textual.css.stylesheet import StylesheetParseError
from textual.css.tokenizer import TokenError

from gentui.paths import user_path
from gentui.tui.kit.app import SafeApp

_POLL_SECONDS = 0.4
_ERROR_TOAST_SECONDS = 10


class UserCss:
    def __init__(self, app: SafeApp, path: str) -> None:
        self._app = app
        self._path = user_path(path).absolute()
        self._seen_version: tuple[int, int] | None = None

    def watch(self) -> None:
        """Load the stylesheet now, and again whenever the file changes."""
        self._seen_version = self._file_version()
        self._load()
        self._app.set_interval(_POLL_SECONDS, self._load_if_changed)

    def _load_if_changed(self) -> None:
        version = self._file_version()
        if version != self._seen_version:
            self._seen_version = version
            self._load()

    def _file_version(self) -> tuple[int, int] | None:
        """Return the file's time and size, or None if it is missing."""
        try:
            stat = self._path.stat()
        except OSError:
            return None
        return stat.st_mtime_ns, stat.st_size

    def _load(self) -> None:
        """Apply the file, or say why it cannot be. The styles in use stay until the new ones have parsed."""
        app = self._app
        stylesheet = app.stylesheet.copy()
        try:
            stylesheet.set_variables(app.get_css_variables())
            stylesheet.add_source(self._path.read_text(encoding="utf-8-sig"), (str(self._path), ""))
            stylesheet.parse()
        except Exception as error:
            title = f"{self._path.name} was not loaded"
            app.notify(_explain(error), title=title, severity="error", timeout=_ERROR_TOAST_SECONDS)
            return
        app.stylesheet = stylesheet
        app.refresh_css(animate=False)


def _explain(error: Exception) -> str:
    """Say in one line why a stylesheet could not be loaded."""
    if isinstance(error, StylesheetParseError):
        problems = [problem for rule in error.errors.rules for problem in rule.errors]
        token, message = problems[0]
        line_number = token.location[0] + 1
        # A message is either a string, or a help text that has a summary.
        summary = getattr(message, "summary", message)
        return f"Line {line_number}: {summary}"
    if isinstance(error, TokenError):
        return f"Line {error.start[0]}: {error}"
    if isinstance(error, UnicodeDecodeError):
        return "Save it with the UTF-8 encoding."
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error)
