"""`gentui config`: the settings in effect, and where each came from."""

from __future__ import annotations

from typing import Any

from gentui.cli.options import add_connection_flags, add_target, flag_values, new_parser
from gentui.cli.output import log, own_stdout
from gentui.config.consent import TRUST_FIX
from gentui.config.load import load_settings
from gentui_core.protocol.wire import to_json
from gentui_core.redact import REDACTED, redact, redact_url
from gentui_core.text import visible


def main(argv: list[str]) -> int:
    parser = new_parser("config", "Print the settings in effect and where each came from, with secrets redacted.")
    add_target(parser)
    add_connection_flags(parser)
    args = parser.parse_args(argv)
    settings = load_settings(flag_values(args), args.config, trust=args.trust)
    with own_stdout() as stdout:
        for key, value in _shown(vars(settings.config)).items():
            line = f"{key} = {'(not set)' if value is None else to_json(value)}"
            print(visible(f"{line:<48}  # {', '.join(settings.sources.get(key, ['default']))}"), file=stdout)
    if held := [*settings.held, *settings.held_code]:
        log(
            "\n".join(
                ["\nNot in effect, since this folder is not trusted:", *(f"  {line}" for line in held), TRUST_FIX]
            )
        )
    return 0


def _shown(values: dict[str, Any]) -> dict[str, Any]:
    shown: dict[str, Any] = redact(values)
    if "url" in values:
        shown["url"] = redact_url(values["url"])
    if "headers" in values:
        # This output gets pasted into bug reports, and any header may be a credential.
        shown["headers"] = dict.fromkeys(values["headers"], REDACTED)
    if "targets" in values:
        shown["targets"] = {name: _shown(table) for name, table in values["targets"].items()}
    return shown
