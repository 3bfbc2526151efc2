"""What the Trace page says while a target has reported no spans."""

from __future__ import annotations

import shlex

from gentui.address import parse_address
from gentui.config.model import Config
from gentui.tui.chat.trace.page import Advice
from gentui_core.otlp.variables import DEFAULT_PORT, backend_variables

_SERVER_KINDS = ("http", "agentcore")


def tracing_advice(config: Config) -> Advice | None:
    """Return how to get a server's spans, or None for a target that is no server."""
    if parse_address(config.address).kind not in _SERVER_KINDS:
        return None
    port = config.otel_port
    if port is None:
        text = "To see prompts, run gentui with --otel and the backend with (c copies):"
    else:
        text = "No spans have come yet. Run the backend with these (c copies):"
    variables = backend_variables(port or DEFAULT_PORT)
    return Advice(text, "\n".join(f"{name}={shlex.quote(value)}" for name, value in variables.items()))
