"""`gentui serve`: offers any target as an AG-UI endpoint."""

from __future__ import annotations

import argparse
import os

from gentui.cli.options import add_connection_flags, add_target, headless_config, names_a_target, new_parser
from gentui.cli.output import log, own_stdout
from gentui.targets import connect
from gentui_core.command import SUCCESS
from gentui_core.errors import UsageError
from gentui_core.text import visible
from gentui_core.transport.serve import serve

_TOKEN_VARIABLE = "GENTUI_SERVE_TOKEN"


def main(argv: list[str]) -> int:
    args = _parser().parse_args(argv)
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
        token = os.environ.get(_TOKEN_VARIABLE) or None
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


def _parser() -> argparse.ArgumentParser:
    parser = new_parser("serve", "Offer a target at /agent, and at AgentCore's /invocations and /ping.")
    # Whoever passes --token to a server means to lock it, so the connection's flag of that name gives way.
    parser.conflict_handler = "resolve"
    add_target(parser)
    add_connection_flags(parser)
    server = parser.add_argument_group("server")
    server.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    server.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: %(default)s)")
    access = server.add_mutually_exclusive_group()
    access.add_argument(
        "--token", dest="serve_token", metavar="TOKEN", help=f"the token that callers must send (or {_TOKEN_VARIABLE})"
    )
    access.add_argument("--no-auth", action="store_true", help="answer anyone: only behind a gateway that checks them")
    server.add_argument("--target-token", dest="token", metavar="TOKEN", help="the target's own (or GENTUI_TOKEN)")
    server.add_argument(
        "--allow-origin", action="append", default=[], metavar="ORIGIN", help="let this origin's web pages call it"
    )
    return parser
