"""`gentui serve`: offers any target as an AG-UI endpoint."""

from __future__ import annotations

import os

from gentui.cli.options import headless_config, names_a_target
from gentui.cli.output import log, own_stdout
from gentui.cli.parsers import SERVE_TOKEN_VARIABLE, serve_parser
from gentui.cli.parsing import parse_arguments
from gentui.targets import connect
from gentui_core.command import SUCCESS
from gentui_core.errors import UsageError
from gentui_core.text import visible
from gentui_core.transport.serve import serve


def main(argv: list[str]) -> int:
    args = parse_arguments(serve_parser(), argv)
    if args.ui_tools:
        raise UsageError("--ui-tools has no effect on a server", fix="Pass it to the client that calls this one.")
    if args.otel is not None:
        raise UsageError("--otel has no effect on a server", fix="Pass it to the client that calls this one.")
    # A server shows no trace, so it must not take the port from a client that reads the same config.
    args.otel = False
    config = headless_config(args)
    if not names_a_target(args):
        # The default target is this very server.
        raise UsageError("There is no target to serve", fix="Name one, as in: gentui serve agent.py:agent")
    token = args.serve_token
    if token is None:
        token = os.environ.get(SERVE_TOKEN_VARIABLE) or None
    with own_stdout() as stdout:

        def announce(url: str) -> None:
            print(visible(f"Serving {config.shown_address} at {url}"), file=stdout, flush=True)
            token_flag = " --token TOKEN" if token else ""
            log(f"Talk to it with: gentui {url}{token_flag}. Ctrl+C stops it.")

        serve(
            connect(config, log),
            host=args.host,
            port=args.port,
            token=token,
            no_auth=args.no_auth,
            origins=args.allow_origin,
            on_ready=announce,
        )
    return SUCCESS
