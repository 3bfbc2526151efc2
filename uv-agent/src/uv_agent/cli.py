"""The `uv-agent` command. Each subcommand imports what it needs, so that this module loads at once."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import visible


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    try:
        if args.version:
            from importlib.metadata import version

            print(f"uv-agent {version('uv-agent')}")
            return 0
        if args.command is None:
            parser.print_help()
            return 0
        code: int = args.handler(args)
        return code
    except GentuiError as error:
        print(f"error: {visible(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes stdout again as it exits, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="uv-agent", description="A coding agent whose only action is running Python through uv."
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(thread=None, level=None, trust=None)
    _add_session_flags(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    ask = commands.add_parser(
        "ask",
        help="run one turn and print the answer",
        description="Run one turn in this folder. The answer goes to stdout; progress and the thread id go to stderr.",
        epilog="Exit codes: 0 done, 1 failed, 2 wrong usage or config, 3 a question is unanswered, 130 interrupted.",
    )
    ask.add_argument("prompt", nargs="*", metavar="PROMPT", help="the task; piped stdin is added as context")
    _add_session_flags(ask)
    ask.add_argument("--json", action="store_true", help="print AG-UI events as JSON lines, not the answer")
    ask.set_defaults(handler=_ask)

    trust = commands.add_parser("trust", help="allow a folder's .uv-agent/config.json to set providers and uv options")
    trust.add_argument("folder", nargs="?", default=".", type=Path, help="by default, this one")
    trust.add_argument("--revoke", action="store_true", help="take the trust back")
    trust.set_defaults(handler=_trust)
    return parser


def _add_session_flags(parser: argparse.ArgumentParser) -> None:
    """These go before or after the subcommand, so the subcommand must not reset them to a default."""
    unset = argparse.SUPPRESS
    parser.add_argument("--thread", metavar="ID", default=unset, help="continue a thread of this folder")
    parser.add_argument("--level", metavar="NAME", default=unset, help="a level from the config")
    parser.add_argument("--trust", action="store_true", default=unset, help="trust this folder's config, this once")


def _ask(args: argparse.Namespace) -> int:
    from uv_agent.ask import ask

    return ask(" ".join(args.prompt), thread=args.thread, level=args.level, trust=args.trust, as_json=args.json)


def _trust(args: argparse.Namespace) -> int:
    from uv_agent.config.layers import trust_store

    folder = args.folder.resolve()
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    trust_store().remember(folder, not args.revoke)
    print(f"{'No longer trusting' if args.revoke else 'Trusting'} {visible(str(folder))}")
    return 0
