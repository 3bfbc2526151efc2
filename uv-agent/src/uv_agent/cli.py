"""The `uv-agent` command. Each subcommand imports what it needs, so that this module loads at once."""

from __future__ import annotations

import argparse
import shlex
import sys
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import TypeAlias

from gentui_core.command import exit_status
from gentui_core.errors import UsageError
from gentui_core.text import visible
from uv_agent import prune

_Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"  # noqa: SLF001 - it has no public name
_COMMANDS = ("ask", "serve", "trust", "prune")


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(list(sys.argv[1:] if argv is None else argv))
    if args.version:
        return exit_status(_version)
    return exit_status(lambda: args.handler(args))


def _parse(argv: list[str]) -> argparse.Namespace:
    """Read a subcommand, or else the app's flags and prompt. argparse cannot take either one in the same place."""
    end = argv.index("--") if "--" in argv else len(argv)
    if _first_word(argv[:end]) in _COMMANDS:
        return _command_parser().parse_args(argv)
    parser = _top_parser(add_help=False)
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("words", nargs="*")
    if "--json" in argv[:end]:
        parser.error("--json is a flag of the ask command: uv-agent ask --json PROMPT")
    args = parser.parse_intermixed_args(argv[:end])
    if args.help:
        return _command_parser().parse_args(["--help"])
    args.words_after_dashes = argv[end + 1 :]
    return args


def _first_word(argv: list[str]) -> str | None:
    """Return the first argument that is neither a flag nor a flag's value."""
    parser = _top_parser(add_help=False)
    parser.add_argument("rest", nargs=argparse.REMAINDER)
    args, _ = parser.parse_known_args(argv)
    return args.rest[0] if args.rest else None


def _top_parser(*, add_help: bool) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="uv-agent",
        usage="%(prog)s [FLAGS] [PROMPT]\n       %(prog)s [FLAGS] COMMAND ...",
        description="A coding agent that works in this folder by writing Python scripts and running them through uv. "
        'With no command, it opens its app and sends the prompt, if you give one: uv-agent "Fix the failing test"',
        epilog="It needs a model. Set OPENAI_API_KEY or ANTHROPIC_API_KEY, start a local Ollama, "
        "or write ~/.uv-agent/config.json. Each command has its own --help.",
        add_help=add_help,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(thread=None, latest=False, level=None, approval=None, sandbox=None, trust=None, handler=_app)
    _add_session_flags(parser)
    return parser


def _command_parser() -> argparse.ArgumentParser:
    parser = _top_parser(add_help=True)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="uv-agent")
    _add_ask(commands)
    _add_serve(commands)
    _add_trust(commands)
    _add_prune(commands)
    return parser


def _add_ask(commands: _Commands) -> None:
    ask = commands.add_parser(
        "ask",
        help="do one task without the app, and print the answer",
        description="Do one task in this folder, without the app. "
        "The answer goes to stdout. Progress and the thread id go to stderr.",
        epilog="Exit codes: 0 done, 1 failed, 2 wrong usage or config, 3 a script waits for approval, 130 interrupted.",
    )
    ask.add_argument("prompt", nargs="*", metavar="PROMPT", help="the task; text that you pipe in is added to it")
    _add_session_flags(ask)
    ask.add_argument("--json", action="store_true", help="print each event as a line of JSON, in place of the answer")
    ask.set_defaults(handler=_ask)


def _add_serve(commands: _Commands) -> None:
    serve = commands.add_parser(
        "serve",
        help="offer the agent over HTTP, to gentui or another AG-UI client",
        description="Offer the agent in this folder at http://127.0.0.1:PORT/agent. "
        "A caller can run code as you, so it always needs a token, and there is no --host.",
    )
    serve.add_argument("--port", type=int, default=8000, help="the port; 0 picks a free one (default: %(default)s)")
    serve.add_argument(
        "--token", help="the bearer token that callers must send (default: UV_AGENT_SERVE_TOKEN, or a new one)"
    )
    serve.add_argument(
        "--allow-origin", action="append", default=[], metavar="ORIGIN", help="let this origin's web pages call it"
    )
    _add_session_flags(serve, thread=False)
    serve.set_defaults(handler=_serve)


def _add_trust(commands: _Commands) -> None:
    trust = commands.add_parser(
        "trust",
        help="allow a folder's own config to be used",
        description="Allow a folder's .uv-agent/config.json to choose providers, install packages "
        "and loosen the sandbox. Read that file first.",
    )
    trust.add_argument(
        "folder", nargs="?", default=".", type=Path, help="the folder to trust (default: the current one)"
    )
    trust.add_argument("--revoke", action="store_true", help="stop trusting the folder")
    trust.set_defaults(handler=_trust)


def _add_prune(commands: _Commands) -> None:
    parser = commands.add_parser("prune", help="delete old undo snapshots and script logs, to free disk space")
    prune.add_arguments(parser)
    parser.set_defaults(handler=_prune)


def _add_session_flags(parser: argparse.ArgumentParser, *, thread: bool = True) -> None:
    """Add the flags that the app, `ask` and `serve` share.

    They go before or after the subcommand, so the subcommand must not reset them to a default.
    """
    unset = argparse.SUPPRESS
    if thread:
        parser.add_argument(
            "--thread", metavar="ID", default=unset, help="continue that thread; the start of its id is enough"
        )
        parser.add_argument(
            "--continue", dest="latest", action="store_true", default=unset, help="continue this folder's latest thread"
        )
    parser.add_argument("--level", metavar="NAME", default=unset, help="use the model of this level in the config")
    parser.add_argument(
        "--approval",
        type=str.lower,
        choices=("ask", "auto"),
        default=unset,
        help="whether to ask before each script (default: auto, which does not)",
    )
    parser.add_argument(
        "--sandbox",
        type=str.lower,
        choices=("workspace", "read-only", "off"),
        default=unset,
        help="where scripts may write (default: workspace in the app, and off for ask and serve)",
    )
    parser.add_argument(
        "--trust", action="store_true", default=unset, help="trust this folder's config for this command only"
    )


def _version() -> int:
    from importlib.metadata import version

    print(f"uv-agent {version('uv-agent')}")
    return 0


def _app(args: argparse.Namespace) -> int:
    _refuse_mistyped_command(args.words)
    _refuse_two_threads(args)
    from uv_agent.tui.launch import launch

    return launch(
        " ".join([*args.words, *args.words_after_dashes]),
        thread=args.thread,
        latest=args.latest,
        level=args.level,
        approval=args.approval,
        sandbox=args.sandbox,
        trust=args.trust,
    )


def _refuse_mistyped_command(words: list[str]) -> None:
    """Raise UsageError if a prompt looks like a try at a subcommand, since it would start a turn that costs money."""
    if not words or not words[0] or not words[0].isascii() or " " in words[0]:
        return
    close = [name for name in _COMMANDS if _is_one_slip_from(words[0].lower(), name)]
    if not close and len(words) > 1:
        return
    guess = f"Did you mean {close[0]}?" if close else f"The commands are {', '.join(_COMMANDS)}."
    fix = f"To send it as a prompt, put -- before it: uv-agent -- {shlex.join(words)}"
    raise UsageError(f"{words[0]} is not a command", guess, fix)


def _is_one_slip_from(word: str, name: str) -> bool:
    """Say whether at most one letter is wrong, missing, added or out of place."""
    shared = sum(block.size for block in SequenceMatcher(None, word, name).get_matching_blocks())
    return shared >= max(len(word), len(name)) - 1


def _refuse_two_threads(args: argparse.Namespace) -> None:
    if args.latest and args.thread is not None:
        raise UsageError("--continue and --thread each name a thread", fix="Give one of them.")


def _serve(args: argparse.Namespace) -> int:
    from uv_agent.serve import serve

    if args.thread or args.latest:
        flag = "--continue" if args.latest else "--thread"
        raise UsageError(f"{flag} has no effect on a server", fix="Each caller names its own thread.")
    return serve(
        port=args.port,
        token=args.token,
        origins=args.allow_origin,
        level=args.level,
        approval=args.approval,
        sandbox=args.sandbox,
        trust=args.trust,
    )


def _prune(args: argparse.Namespace) -> int:
    if args.thread or args.latest:
        raise UsageError("prune cannot be limited to one thread", fix="Use --older-than to choose what it deletes.")
    return prune.run(args)


def _ask(args: argparse.Namespace) -> int:
    from uv_agent.ask import ask

    _refuse_two_threads(args)
    return ask(
        " ".join(args.prompt),
        thread=args.thread,
        latest=args.latest,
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
