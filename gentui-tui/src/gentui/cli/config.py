"""`gentui config`: prints the settings in effect, and where each came from."""

from __future__ import annotations

from typing import Any

from gentui.cli.options import flag_values
from gentui.cli.output import log, own_stdout
from gentui.cli.parsers import config_parser
from gentui.cli.parsing import parse_arguments
from gentui.config.consent import TRUST_FIX
from gentui.config.load import load_settings
from gentui_core.command import SUCCESS
from gentui_core.protocol.wire import to_json
from gentui_core.redact import REDACTED, redact, redact_url
from gentui_core.text import visible

_SETTING_WIDTH = 48


def main(argv: list[str]) -> int:
    args = parse_arguments(config_parser(), argv)
    settings = load_settings(flag_values(args), args.config, trust=args.trust)
    with own_stdout() as stdout:
        for key, value in _without_secrets(vars(settings.config)).items():
            sources = settings.sources.get(key, ["default"])
            print(_setting_line(key, value, sources), file=stdout)
    held = [*settings.held_connection, *settings.held_code]
    if held:
        log("\nNot in effect, since this folder is not trusted:")
        for line in held:
            log(f"  {line}")
        log(TRUST_FIX)
    return SUCCESS


def _setting_line(key: str, value: Any, sources: list[str]) -> str:
    shown = "(not set)" if value is None else to_json(value)
    setting = f"{key} = {shown}".ljust(_SETTING_WIDTH)
    return visible(f"{setting}  # {', '.join(sources)}")


def _without_secrets(values: dict[str, Any]) -> dict[str, Any]:
    shown: dict[str, Any] = redact(values)
    if "url" in values:
        shown["url"] = redact_url(values["url"])
    if "headers" in values:
        # This output gets pasted into bug reports, and any header may be a credential.
        shown["headers"] = dict.fromkeys(values["headers"], REDACTED)
    if "targets" in values:
        shown["targets"] = {name: _without_secrets(table) for name, table in values["targets"].items()}
    return shown
