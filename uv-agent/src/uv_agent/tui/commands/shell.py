"""`!command`."""

from __future__ import annotations

import re

from gentui_core.errors import UsageError
from uv_agent.tui.context import Context

# A command that changes only its own shell, with no other command after it.
_CHANGES_ITS_SHELL = re.compile(r"(?P<name>cd|pushd|export|unset|source|alias)(?: [^;&|\n]*)?")


def run_in_shell(context: Context, text: str) -> None:
    """Run what follows the `!` or `！`. If this is not the moment, it goes back to the composer."""
    try:
        context.agent.require_no_turn()
    except UsageError:
        context.composer.put_back_command(text)
        raise
    line = text[1:].strip()
    context.agent.run_command(line)
    context.view.transcript.follow()
    if match := _CHANGES_ITS_SHELL.fullmatch(line):
        say = context.app.say
        title = say("Each ! command runs in a new shell, so {} has no lasting effect.", match["name"])
        context.app.notify(say("Put the next command on the same line, after &&."), title=title)
