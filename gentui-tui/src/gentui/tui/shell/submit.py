"""What becomes of the text that the user submits: a message, a built-in command or a plugin's."""

from __future__ import annotations

from difflib import get_close_matches

from gentui.plugins import registry
from gentui.tui.chat.command_line import CommandLine, message_in, parse_command
from gentui.tui.shell.commands import command_help, own_commands
from gentui.tui.shell.context import Context
from gentui.tui.shell.thread_commands import send_edited
from gentui_core.errors import UsageError

# What follows these is worth keeping, so it stays in the prompt if they refuse it.
_KEPT_IF_REFUSED = ("state", "context", "props", "edit", "attach")
_NEED_THE_SESSION = ("state", "context", "props", "edit")


def submit(context: Context, text: str) -> bool:
    """Act on what was typed. Returns False if it should stay in the prompt."""
    command = parse_command(text)
    try:
        if command is None:
            _send(context, message_in(text))
        else:
            _run_command(context, command)
    except UsageError as refusal:
        context.app.refuse(refusal)
        return False
    return True


def _send(context: Context, text: str) -> None:
    prompt = context.prompt
    chat = context.view.chat
    attachments = prompt.tray.attachments()
    if prompt.editing is not None:
        send_edited(context, prompt.editing, text, attachments)
    elif context.comparing is not None:
        context.comparing.send(text, attachments)
    elif chat.open_question is not None and not chat.loading:
        raise UsageError("Answer the agent first", fix="Tab goes to the question. Your text is kept.")
    else:
        context.view.send(text, attachments=attachments)
    prompt.empty_after_sending()


def _run_command(context: Context, command: CommandLine) -> None:
    app = context.app
    name, argument = command
    own = own_commands(context.comparing)
    is_known = name in registry.commands or name in own
    if not context.view.chat.has_started and (name in _NEED_THE_SESSION or not is_known):
        app.run_worker(_run_when_started(context, command))
    elif name in registry.commands:
        app.call_safely(f"/{name}", registry.commands[name].run, app, argument)
    elif name in _KEPT_IF_REFUSED:
        own[name].run(context, argument)
    elif name in own:
        app.call_safely(f"/{name}", own[name].run, context, argument)
    else:
        close = get_close_matches(name, command_help(context.comparing), n=1)
        fix = f"Did you mean /{close[0]}?" if close else "Ctrl+P lists the commands."
        raise UsageError(f"/{name} is not a command", fix=f"{fix} To send it as a message, start with //.")


async def _run_when_started(context: Context, command: CommandLine) -> None:
    await context.view.chat.started()
    if not submit(context, command.text):
        context.view.put_back([command.text])
