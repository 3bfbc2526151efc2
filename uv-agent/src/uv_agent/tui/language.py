"""Which language the app speaks."""

from __future__ import annotations

import locale
import os
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from uv_agent.tui.chinese import Chinese

LANGUAGES = {"auto": "Follow the system", "en": "English", "zh": "中文"}


class Say(Protocol):
    """Translates English words, and puts any values in the places that {} marks."""

    def __call__(self, words: str, *values: object) -> str: ...


def translations_for(setting: str) -> Chinese | None:
    """The app's words in the language that `ui.language` names, or None for English."""
    name = setting.strip().lower()
    if name == "auto":
        name = _system_language().lower()
    if not name.startswith(("zh", "chinese", "中文")):
        return None
    from uv_agent.tui.chinese import Chinese

    return Chinese()


def _system_language() -> str:
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if os.environ.get(variable):
            return os.environ[variable]
    return locale.setlocale(locale.LC_CTYPE)
