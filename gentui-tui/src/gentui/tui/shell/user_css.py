"""The user's own stylesheet, over the defaults, loaded again when it is saved."""

from __future__ import annotations

from textual.css.stylesheet import StylesheetParseError
from textual.css.tokenizer import TokenError

from gentui.paths import user_path
from gentui.tui.kit.app import SafeApp

_POLL_SECONDS = 0.4


class UserCss:
    def __init__(self, app: SafeApp, path: str) -> None:
        self._app = app
        self._path = user_path(path).absolute()
        self._seen: object = None

    def watch(self) -> None:
        self._check()
        self._app.set_interval(_POLL_SECONDS, self._check)

    def _check(self) -> None:
        try:
            stat = self._path.stat()
            stamp: object = (stat.st_mtime_ns, stat.st_size)
        except OSError:
            stamp = "missing"
        if stamp != self._seen:
            self._seen = stamp
            self._load()

    def _load(self) -> None:
        """The styles in use stay until the new ones have parsed."""
        app = self._app
        stylesheet = app.stylesheet.copy()
        try:
            stylesheet.set_variables(app.get_css_variables())
            stylesheet.add_source(self._path.read_text(encoding="utf-8-sig"), (str(self._path), ""))
            stylesheet.parse()
        except Exception as error:
            app.notify(_explain(error), title=f"{self._path.name} was not loaded", severity="error", timeout=10)
            return
        app.stylesheet = stylesheet
        app.refresh_css(animate=False)


def _explain(error: Exception) -> str:
    if isinstance(error, StylesheetParseError):
        token, message = next(problem for rule in error.errors.rules for problem in rule.errors)
        return f"Line {token.location[0] + 1}: {getattr(message, 'summary', message)}"
    if isinstance(error, TokenError):
        return f"Line {error.start[0]}: {error}"
    if isinstance(error, UnicodeDecodeError):
        return "Save it with the UTF-8 encoding."
    return error.strerror or str(error) if isinstance(error, OSError) else str(error)
