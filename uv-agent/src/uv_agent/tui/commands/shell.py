"""`!command`."""

from __future__ import annotations

from gentui_core.errors import UsageError
from uv_agent.tui.context import Context


def run_in_shell(context: Context, text: str) -> None:
    """Run what follows the `!` or `！`. If this is not the moment, it goes back to the composer."""
    try:
        context.agent.require_no_turn()
    except UsageError:
        context.composer.put_back_command(text)
        raise
    context.agent.run_command(text[1:].strip())
    context.view.transcript.follow()
