"""The flags that several commands share. Each is defined once, so that it means the same in all of them."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from gentui.config.consent import settings_without_asking
from gentui.config.model import Config
from gentui.inputs import as_props, context_from, json_or_file
from gentui_core.errors import UsageError
from gentui_core.otlp.variables import DEFAULT_PORT

TARGET_HELP = (
    "a Python file (agent.py or agent.py:name), its folder or package.module:name, a URL, an AgentCore ARN, "
    "openai://MODEL, ollama://MODEL, a recording, demo, or a name from [targets] in gentui.toml"
)
HEADER_METAVAR = "'NAME: VALUE'"


class _Parser(argparse.ArgumentParser):
    """A parser whose `--otel` takes the next word only if that is a number, so that a target or a suite may follow."""

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        return super().parse_known_args(_with_otel_port(args), namespace)

    def parse_known_intermixed_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        return super().parse_known_intermixed_args(_with_otel_port(args), namespace)


def new_parser(command: str, usage: str, description: str, epilog: str | None = None) -> argparse.ArgumentParser:
    """Return a parser with no arguments yet. `usage` is what follows the command's name in its usage line."""
    return _Parser(
        prog=f"gentui {command}".strip(),
        usage=f"%(prog)s {usage}",
        description=description,
        epilog=epilog,
        allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", metavar="TARGET", help=f"the agent: {TARGET_HELP}")


def add_connection_flags(parser: argparse.ArgumentParser, *, is_server: bool = False) -> None:
    """Add the flags that say how to reach the target.

    A flag whose `dest` is a config key overrides that key, unless its value is None.
    """
    _add_python_flags(parser)
    group = parser.add_argument_group("connection")
    group.add_argument("--url", metavar="TARGET", help="another way to name the target")
    group.add_argument("--demo", action="store_true", help="use the scripted demo agent as the target")
    group.add_argument(
        "--target-token" if is_server else "--token",
        dest="token",
        metavar="TOKEN",
        help="send this bearer token to the target (or set GENTUI_TOKEN)",
    )
    group.add_argument(
        "-H", "--header", action="append", metavar=HEADER_METAVAR, help="send this header to the target (repeatable)"
    )
    group.add_argument("--system", metavar="TEXT|@FILE", help="the system prompt for openai://MODEL or ollama://MODEL")
    ui_tools_help = "offer the agent tools that show tables, charts, forms, approvals and A2UI surfaces"
    otel_help = f"receive the server's OpenTelemetry traces on this port (default: {DEFAULT_PORT})"
    if is_server:
        ui_tools_help = "refused here; pass it to the gentui that calls this server"
        otel_help = ui_tools_help
    group.add_argument("--ui-tools", action="store_true", default=None, help=ui_tools_help)
    group.add_argument("--otel", nargs="?", const=DEFAULT_PORT, type=_port, metavar="PORT", help=otel_help)
    _add_agentcore_flags(parser)
    settings = parser.add_argument_group("settings")
    settings.add_argument("-c", "--config", type=Path, metavar="FILE", help="read this file instead of ./gentui.toml")
    settings.add_argument("--trust", action="store_true", help="trust this folder's settings and plugins, this once")


def _add_python_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("Python agents")
    group.add_argument("--reload", action="store_true", default=None, help="load the agent again whenever you save it")
    group.add_argument(
        "--watch", action="append", metavar="PATH", help="also reload when this file or folder changes (repeatable)"
    )
    group.add_argument("--python", metavar="PATH", help="run the agent with this interpreter or virtual environment")


def _add_agentcore_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("AWS AgentCore")
    group.add_argument("--agentcore-arn", metavar="ARN", help="use this runtime or endpoint as the target")
    group.add_argument("--region", help="the runtime's AWS region (default: the one in the ARN)")
    group.add_argument("--profile", dest="aws_profile", metavar="PROFILE", help="sign requests with this AWS profile")
    group.add_argument("--qualifier", metavar="NAME", help="call this endpoint of the runtime")


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say what the agent is given beside the messages."""
    group = parser.add_argument_group("what the agent is sent")
    group.add_argument("--state", metavar="JSON|@FILE", help="start each conversation with this state")
    group.add_argument(
        "--context",
        dest="context_entries",
        action="append",
        metavar="DESCRIPTION=VALUE",
        help="add this entry to each request's context (repeatable)",
    )
    group.add_argument("--props", metavar="JSON|@FILE", help="send this as each request's forwardedProps")
    group.add_argument(
        "--attach", action="append", metavar="FILE", help="send this file with the first message (repeatable)"
    )


def add_record_flag(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--record", metavar="NAME", help="record the conversation in NAME.jsonl")


def add_from_flag(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--from", dest="start_from", metavar="RECORDING", help="start from the end of a recorded conversation"
    )


def add_answer_flags(parser: argparse.ArgumentParser) -> None:
    """Add --approve and --reject, which store that word in `answer`."""
    group = parser.add_mutually_exclusive_group()
    for verb in ("approve", "reject"):
        group.add_argument(
            f"--{verb}", dest="answer", action="store_const", const=verb, help=f"{verb} all that the agent asks to do"
        )


def names_a_target(args: argparse.Namespace) -> bool:
    return bool(args.target or args.url or args.agentcore_arn or args.demo)


def flag_values(args: argparse.Namespace) -> dict[str, Any]:
    """Return the settings that the flags give, by config key."""
    keys = {field.name for field in fields(Config)}
    values = {key: value for key, value in vars(args).items() if key in keys and value is not None}
    named = {address for address in (args.target, args.url, args.agentcore_arn) if address is not None}
    if args.demo:
        named.add("demo")
    if len(named) > 1:
        raise UsageError("More than one target was named", fix="Give one of TARGET, --url, --agentcore-arn and --demo.")
    if named and not args.agentcore_arn:
        values["url"] = named.pop()
    if args.header:
        values["headers"] = dict(_parse_header(text) for text in args.header)
    if getattr(args, "context_entries", None):
        values["context"] = context_from(args.context_entries)
    if getattr(args, "props", None) is not None:
        values["forwarded_props"] = as_props(json_or_file(args.props, "--props"), "--props")
    return values


def headless_config(args: argparse.Namespace) -> Config:
    """Return the settings for a command that has no screen, and so cannot ask whether to trust the folder."""
    return settings_without_asking(flag_values(args), args.config, trust=args.trust).config


def _with_otel_port(args: Iterable[str] | None) -> list[str]:
    words = list(sys.argv[1:] if args is None else args)
    for index, word in enumerate(words[:-1]):
        if word == "--otel" and not words[index + 1].isdecimal():
            words[index] = f"--otel={DEFAULT_PORT}"
    return words


def _port(text: str) -> int:
    from gentui_core.transport.guards import MAX_PORT

    if not text.isdecimal() or int(text) > MAX_PORT:
        raise argparse.ArgumentTypeError(f"expected a port up to {MAX_PORT}, such as {DEFAULT_PORT}")
    return int(text)


def _parse_header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon or not name.strip():
        raise UsageError("A header needs a name, a colon and a value", fix='Write it like -H "X-Org: acme".')
    return name.strip(), value.strip()
