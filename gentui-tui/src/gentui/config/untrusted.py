"""What the config file of a folder may not decide until the user trusts that folder."""

from __future__ import annotations

from typing import Any

from gentui.address import parse_address
from gentui.config.model import Config, names_a_file
from gentui.paths import PROJECT_CONFIG
from gentui_core.redact import redact, redact_url

CODE_KEYS = ("plugins", "widgets", "default_widget")
"""The settings that name code for the app to import."""

_HOSTING_KEYS = ("python", "watch")
_AWS_KEYS = ("agentcore_arn", "aws_profile", "region")
_LISTENING_KEYS = ("otel",)
_SECRET_KEYS = ("token", "headers", "forwarded_props", "context")
_HARMLESS_KINDS = ("http", "demo")


def has_credential(values: dict[str, Any]) -> bool:
    """Say whether these settings, or one of their `[targets]`, hold a credential.

    Any header counts, since we cannot know which ones are secret.
    """
    if values.get("token") or values.get("headers"):
        return True
    url = values.get("url", "")
    inputs = [values.get("forwarded_props", {}), values.get("context", {})]
    if redact_url(url) != url or redact(inputs) != inputs:
        return True
    return any(has_credential(table) for table in values.get("targets", {}).values())


def harmless_part(values: dict[str, Any], user_has_credential: bool) -> dict[str, Any]:
    """Return a project's settings without those that run code, open a port, or send a user's file or credential."""
    held_keys = (*CODE_KEYS, *_HOSTING_KEYS, *_AWS_KEYS, *_LISTENING_KEYS, "attach")
    kept = {key: value for key, value in values.items() if key not in held_keys and not names_a_file(key, value)}
    if user_has_credential:
        kept.pop("url", None)
        # A Host header can steer a request past a shared proxy as surely as a URL can.
        kept.pop("headers", None)
    if "url" in kept and parse_address(kept["url"]).kind not in _HARMLESS_KINDS:
        del kept["url"]
    if "targets" in kept:
        kept["targets"] = {
            name: table for name, table in kept["targets"].items() if harmless_part(table, user_has_credential) == table
        }
    return kept


def describe_held(wanted: Config, allowed: Config) -> tuple[list[str], list[str]]:
    """Return a line for each setting that was held back: first those of the connection, then those that name code."""
    connection = []
    code = []
    for key, value in vars(wanted).items():
        if key == "targets" or value == getattr(allowed, key):
            continue
        if key in CODE_KEYS:
            code.append(_describe(key, value))
        else:
            connection.append(_describe(key, value))
    return connection, code


def _describe(key: str, value: Any) -> str:
    if key in _SECRET_KEYS:
        return f"{PROJECT_CONFIG}: {key}"
    shown = redact_url(value) if isinstance(value, str) else value
    return f"{PROJECT_CONFIG}: {key} = {shown}"
