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
        first_step = f"To see what B's model was sent, put otel = {port} in a [targets.NAME] table for B."
    elif port is None:
        first_step = "To see what the model was sent, start gentui with --otel."
    else:
        first_step = "No trace has come yet."
    text = f"{first_step} Run the backend with these variables (c copies them):"
    variables = backend_variables(port or DEFAULT_PORT)
    return Advice(text, "\n".join(f"{name}={shlex.quote(value)}" for name, value in variables.items()))
