"""The slash commands. Each takes the app and the text after its name; `palette.MEANINGS` describes them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from typing import TYPE_CHECKING

from gentui_core.errors import UsageError
from uv_agent.tui.commands import changes, reports, runs, settings, threads, workspace

if TYPE_CHECKING:
    from uv_agent.tui.app import AgentApp

COMMANDS: dict[str, Callable[[AgentApp, str], Awaitable[None] | None]] = {
    "help": reports.show_help,
    "new": threads.new,
    "threads": threads.pick,
    "clear": lambda app, _: threads.new(app, ""),
    "diff": changes.show_diff,
    "undo": lambda app, _: changes.reverse(app, "undo"),
    "redo": lambda app, _: changes.reverse(app, "redo"),
    "level": settings.choose_level,
    "approval": settings.choose_approval,
    "status": reports.show_status,
    "context": reports.show_context,
    "runs": runs.show_runs,
    "scripts": runs.show_scripts,
    "rules": workspace.show_rules,
    "skills": workspace.show_skills,
    "skill": workspace.show_skills,
    "mcp": workspace.show_servers,
    "models": reports.show_models,
    "config": settings.edit_config,
    "panel": lambda app, _: app.notify(app.say("A panel fills the screen, and Esc closes it.")),
    "quit": lambda app, _: app.ask_to_quit(),
}


def run(app: AgentApp, name: str, argument: str) -> Awaitable[None] | None:
    if name in COMMANDS:
        return COMMANDS[name](app, argument)
    app.prompt.put_back([f"/{name} {argument}".strip()])
    close = get_close_matches(name, COMMANDS, n=1)
    fix = app.say("Did you mean /{}?", close[0]) if close else app.say("/help lists them.")
    raise UsageError(app.say("/{} is not a command", name), fix=fix)
