"""The Tracer of one run, with what all of that run's spans need."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from gentui_core.adapter import Tracer
from gentui_core.redact import scrub
from gentui_strands.errors import without_secrets
from gentui_strands.translate import Translator


class RunTracer(Tracer):
    """Keeps the keys of the run's models out of its failures. A provider echoes a key that it refuses."""

    def __init__(self, translator: Translator) -> None:
        super().__init__()
        self.translator = translator
        self._secrets: frozenset[str] = frozenset()

    def add_secrets(self, secrets: Iterable[str]) -> None:
        self._secrets = self._secrets.union(secrets)

    def report(self, fields: dict[str, Any], describe: Callable[[], dict[str, Any]] | None = None) -> None:
        failure: dict[str, str] = {key: self._scrub(fields[key]) for key in ("error", "traceback") if key in fields}
        super().report({**fields, **failure}, describe)

    def _scrub(self, text: str) -> str:
        return without_secrets(scrub(text, self._secrets))
