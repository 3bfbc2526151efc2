"""Which language the app speaks."""

from __future__ import annotations

import locale
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from textual.widget import Widget

    from uv_agent.tui.app import AgentApp

LANGUAGES = {"auto": "Follow the system", "en": "English", "zh": "中文"}

# Core's words, which were written for a backend at the far end of a wire.
_ENGLISH = {"The backend cancelled the run.": "Stopped."}


def app_of(widget: Widget) -> AgentApp:
    return cast("AgentApp", widget.app)


def translations_for(setting: str) -> Mapping[str, str]:
    name = setting.strip().lower()
    if name == "auto":
        variables = (os.environ.get(variable) for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
        name = (next(filter(None, variables), None) or locale.setlocale(locale.LC_CTYPE)).lower()
    if not name.startswith(("zh", "chinese", "中文")):
        return _ENGLISH
    from uv_agent.tui.chinese import CHINESE

    return CHINESE
