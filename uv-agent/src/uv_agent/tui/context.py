"""What the slash commands are given to work on."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from gentui.tui.chat.view import ChatView
from gentui.tui.kit.app import SafeApp
from uv_agent.tui.agent import Agent
from uv_agent.tui.composer import Composer


class Context(NamedTuple):
    app: SafeApp
    agent: Agent
    view: ChatView
    composer: Composer
    apply_config: Callable[[], None]
    """Takes the language and the theme from the engine's config."""
    ask_to_quit: Callable[[], None]
