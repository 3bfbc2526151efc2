"""What becomes of the text that the user submits: a message, a built-in command or a plugin's."""

from __future__ import annotations

from difflib import get_close_matches

from gentui.plugins import registry
from gentui.tui.chat.command_line import CommandLine, parse_command
from gentui.tui.shell.commands import BUILT_IN, Context, command_help
from gentui_core.errors import UsageError


def submit(context: Context, text: str) -> bool:
    """Act on what was typed. Returns False if it should stay in the prompt."""
    command = parse_command(text)
    if command is not None:
        return _run_command(context, command)
    chat = context.view.chat
    if chat.open_question is not None and not chat.loading:
        context.app.refuse(UsageError("Answer the agent first", fix="Tab goes to the question. Your text is kept."))
        return False
    if text.startswith("//"):
        text = text[1:]
    context.view.send(text)
    return True


def _run_command(context: Context, command: CommandLine) -> bool:
    app = context.app
    name, argument = command
    if name in registry.commands:
        app.call_safely(f"/{name}", registry.commands[name].run, app, argument)
    elif name in BUILT_IN:
        app.call_safely(f"/{name}", BUILT_IN[name].run, context, argument)
    elif not context.view.chat.has_started:
        app.run_worker(_run_when_plugins_have_loaded(context, command))
    else:
        close = get_close_matches(name, command_help(), n=1)
        fix = f"Did you mean /{close[0]}?" if close else "/help lists them."
        app.refuse(UsageError(f"/{name} is not a command", fix=f"{fix} To send it as a message, start with //."))
        return False
    return True


async def _run_when_plugins_have_loaded(context: Context, command: CommandLine) -> None:
    await context.view.chat.started()
    if not _run_command(context, command):
        context.view.put_back([command.text])
