"""What a plugin can register. docs/guides/plugins.md has the whole picture. Every callback may be sync or async."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from gentui_core.conversation.frontend import FrontendTool

__all__ = ["on_event", "register_command", "register_theme", "register_tool"]

Callback = TypeVar("Callback", bound=Callable[..., Any])


@dataclass(frozen=True)
class Command:
    """A slash command. `run` gets the app and the text after the name."""

    name: str
    help: str
    run: Callable[[Any, str], Any]


class EventHook(NamedTuple):
    types: frozenset[str]
    """The types of event that it is called for. An empty set stands for all of them."""
    function: Callable[..., Any]


class RegisteredTool(NamedTuple):
    tool: FrontendTool
    function: Callable[..., Any]


@dataclass
class Registry:
    """All that plugins have registered in this process. Only the functions of this module add to it."""

    commands: dict[str, Command] = field(default_factory=dict)
    hooks: list[EventHook] = field(default_factory=list)
    tools: dict[str, RegisteredTool] = field(default_factory=dict)
    themes: dict[str, Any] = field(default_factory=dict)


registry = Registry()


def register_command(name: str, help: str = "") -> Callable[[Callback], Callback]:
    """Add `/name`. The function gets the app and the text after the name."""
    if not isinstance(name, str) or not re.fullmatch(r"/?[\w-]+", name):
        raise TypeError('register_command needs a one-word name, as in @register_command("ping")')
    name = name.lstrip("/").lower()

    def register(function: Callback) -> Callback:
        registry.commands[name] = Command(name, help, function)
        return function

    return register


def on_event(*types: str) -> Callable[[Callback], Callback]:
    """Call the function with the app and each AG-UI event of these types, or of any type if none is given."""
    if not all(isinstance(kind, str) for kind in types):
        raise TypeError('on_event needs the names of event types, as in @on_event("RUN_FINISHED")')
    names = frozenset(kind.upper() for kind in types) - {"*"}

    def register(function: Callback) -> Callback:
        registry.hooks.append(EventHook(names, function))
        return function

    return register


def register_tool(
    name: str, description: str, parameters: dict[str, Any] | None = None
) -> Callable[[Callback], Callback]:
    """Offer the agent a frontend tool. The function gets the app and the arguments, and returns the result.

    It runs whenever the model calls it, without a question. `parameters` is a JSON Schema.
    """

    def register(function: Callback) -> Callback:
        schema = parameters or {"type": "object", "properties": {}}
        registry.tools[name] = RegisteredTool(FrontendTool(name, description, schema), function)
        return function

    return register


def register_theme(theme: Any) -> None:
    """Add a `textual.theme.Theme`, for `theme = "…"` and `/theme`."""
    # A wrong colour raises here, in the plugin, and not later when the theme is chosen.
    theme.to_color_system().generate()
    registry.themes[theme.name] = theme
