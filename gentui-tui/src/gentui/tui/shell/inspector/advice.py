"""What the Trace page says while a target has reported no spans."""

from __future__ import annotations

import shlex

from gentui.config.model import Config
from gentui.config.sides import is_server
from gentui.tui.chat.trace.page import Advice
from gentui_core.otlp.variables import DEFAULT_PORT, backend_variables


def tracing_advice(config: Config, *, needs_own_port: bool = False) -> Advice | None:
    """Return how to get a server's spans, or None for a target that is no server."""
    if not is_server(config):
        return None
    port = config.otel_port
    if port is None and needs_own_port:
        port = DEFAULT_PORT + 1
        text = f"To see prompts, put otel = {port} in a [targets.NAME] table for B, and run it with (c copies):"
    elif port is None:
        text = "To see prompts, run gentui with --otel and the backend with (c copies):"
    else:
        text = "No spans have come yet. Run the backend with these (c copies):"
    variables = backend_variables(port or DEFAULT_PORT)
    return Advice(text, "\n".join(f"{name}={shlex.quote(value)}" for name, value in variables.items()))
