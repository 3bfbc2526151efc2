"""The slash commands. Each takes a Context and the text after its name; `palette.MEANINGS` describes them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from difflib import get_close_matches

from gentui.tui.chat.command_line import CommandLine
from gentui_core.errors import UsageError
from uv_agent.tui.commands import (
    changes,
    export,
    processes,
    reports,
    runs,
    sandbox,
    settings,
    threads,
    trace,
    workspace,
)
from uv_agent.tui.context import Context

COMMANDS: dict[str, Callable[[Context, str], Awaitable[None] | None]] = {
    "help": reports.show_help,
    "new": threads.new,
    "threads": threads.pick,
    "clear": lambda context, _: threads.new(context, ""),
    "compact": threads.compact,
    "diff": changes.show_diff,
    "undo": lambda context, argument: changes.reverse(context, "undo", argument),
    "redo": lambda context, argument: changes.reverse(context, "redo", argument),
    "level": settings.choose_level,
    "approval": settings.choose_approval,
    "sandbox": sandbox.choose_sandbox,
    "ps": processes.show_processes,
    "raw": settings.toggle_raw,
    "status": reports.show_status,
    "context": reports.show_context,
    "trace": trace.show_trace,
    "export": export.export,
    "runs": runs.show_runs,
    "scripts": runs.show_scripts,
    "rules": workspace.show_rules,
    "skills": workspace.show_skills,
    "skill": workspace.show_skills,
    "mcp": workspace.show_servers,
    "models": reports.show_models,
    "config": settings.edit_config,
    "panel": lambda context, _: context.app.notify(context.app.say("A panel fills the screen, and Esc closes it.")),
    "quit": lambda context, _: context.ask_to_quit(),
}


def run(context: Context, command: CommandLine) -> Awaitable[None] | None:
    """Run a command. An unknown one goes back to the composer, and raises UsageError."""
    if command.name in COMMANDS:
        return COMMANDS[command.name](context, command.argument)
    context.composer.put_back([command.text])
    say = context.app.say
    close = get_close_matches(command.name, COMMANDS, n=1)
    fix = say("Did you mean /{}?", close[0]) if close else say("/help lists them.")
    raise UsageError(say("/{} is not a command", command.name), fix=fix)
