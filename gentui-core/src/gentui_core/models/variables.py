"""The environment variables of a bare model. The config reads them before the first paint, so this imports little."""

from __future__ import annotations

import os

from gentui_core.redact import secrets_in

OPENAI_API_KEY = "OPENAI_API_KEY"
OPENAI_BASE_URL = "OPENAI_BASE_URL"
OLLAMA_HOST = "OLLAMA_HOST"

# Local servers take a placeholder such as "ollama" for a key, and hiding that word would mangle honest output.
_SHORTEST_KEY = 8


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def secrets_in_environment(scheme: str) -> list[str]:
    """Return the credentials that a target with this scheme takes from the environment."""
    if scheme == "ollama":
        host = variable(OLLAMA_HOST)
        return secrets_in(host if "://" in host else f"http://{host}")
    if scheme == "openai":
        key = variable(OPENAI_API_KEY)
        return secrets_in(variable(OPENAI_BASE_URL), key if len(key) >= _SHORTEST_KEY else None)
    return []
