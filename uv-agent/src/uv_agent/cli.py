"""The `uv-agent` command. Each subcommand imports what it needs, so that this module loads at once."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from gentui_core.command import exit_status
from gentui_core.errors import UsageError
from gentui_core.text import visible

_Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"  # noqa: SLF001 - it has no public name


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if args.version:
        return exit_status(_version)
    return exit_status(lambda: args.handler(args))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="uv-agent",
        description="A coding agent whose only action is running Python through uv. With no command, it opens its app.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(thread=None, level=None, approval=None, sandbox=None, trust=None, handler=_app)
    _add_session_flags(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    _add_ask(commands)
    _add_serve(commands)
    _add_trust(commands)
    return parser


def _add_ask(commands: _Commands) -> None:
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


def _add_serve(commands: _Commands) -> None:
    serve = commands.add_parser(
        "serve",
        help="offer the agent as an AG-UI endpoint",
        description="Offer the agent in this folder at /agent, on loopback, to callers that send its token.",
    )
    serve.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: %(default)s)")
    serve.add_argument("--token", help="what callers must send (or UV_AGENT_SERVE_TOKEN); by default, a new one")
    serve.add_argument(
        "--allow-origin", action="append", default=[], metavar="ORIGIN", help="let this origin's web pages call it"
    )
    _add_session_flags(serve, thread=False)
    serve.set_defaults(handler=_serve)


def _add_trust(commands: _Commands) -> None:
    trust = commands.add_parser("trust", help="allow a folder's .uv-agent/config.json to set providers and uv options")
    trust.add_argument("folder", nargs="?", default=".", type=Path, help="by default, this one")
    trust.add_argument("--revoke", action="store_true", help="take the trust back")
    trust.set_defaults(handler=_trust)


def _add_session_flags(parser: argparse.ArgumentParser, *, thread: bool = True) -> None:
    """Add the flags that the app, `ask` and `serve` share.

    They go before or after the subcommand, so the subcommand must not reset them to a default.
    """
    unset = argparse.SUPPRESS
    if thread:
        parser.add_argument("--thread", metavar="ID", default=unset, help="continue a thread of this folder")
    parser.add_argument("--level", metavar="NAME", default=unset, help="a level from the config")
    parser.add_argument(
        "--approval", type=str.lower, choices=("ask", "auto"), default=unset, help="ask before each script, or not"
    )
    parser.add_argument(
        "--sandbox",
        type=str.lower,
        choices=("workspace", "read-only", "off"),
        default=unset,
        help="where scripts may write (default: workspace in the app, and off for ask and serve)",
    )
    parser.add_argument("--trust", action="store_true", default=unset, help="trust this folder's config, this once")


def _version() -> int:
    from importlib.metadata import version

    print(f"uv-agent {version('uv-agent')}")
    return 0


def _app(args: argparse.Namespace) -> int:
    from uv_agent.tui.launch import launch

    return launch(thread=args.thread, level=args.level, approval=args.approval, sandbox=args.sandbox, trust=args.trust)


def _serve(args: argparse.Namespace) -> int:
    from uv_agent.serve import serve

    if args.thread:
        raise UsageError("--thread has no effect on a server", fix="Each caller names its own thread.")
    return serve(
        port=args.port,
        token=args.token,
        origins=args.allow_origin,
        level=args.level,
        approval=args.approval,
        sandbox=args.sandbox,
        trust=args.trust,
    )


def _ask(args: argparse.Namespace) -> int:
    from uv_agent.ask import ask

    return ask(
        " ".join(args.prompt),
        thread=args.thread,
        level=args.level,
        approval=args.approval,
        sandbox=args.sandbox,
        trust=args.trust,
        as_json=args.json,
    )


def _trust(args: argparse.Namespace) -> int:
    from uv_agent.config.layers import trust_store

    folder = args.folder.resolve()
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    trust_store().remember(folder, not args.revoke)
    outcome = "No longer trusting" if args.revoke else "Trusting"
    print(f"{outcome} {visible(str(folder))}")
    return 0
