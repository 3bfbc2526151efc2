"""The flags that say what to connect to, shared by the app and every headless command."""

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
    "a URL, an AgentCore ARN, agent.py[:name], its folder, openai://MODEL, ollama://MODEL, a recording, demo, "
    "or a name from [targets]"
)


class _Parser(argparse.ArgumentParser):
    """A parser whose `--otel` takes the next word only if that is a number, so that a target or a suite may follow."""

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        return super().parse_known_args(_with_otel_port(args), namespace)

    def parse_known_intermixed_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        return super().parse_known_intermixed_args(_with_otel_port(args), namespace)


def new_parser(command: str, description: str, epilog: str | None = None) -> argparse.ArgumentParser:
    return _Parser(
        prog=f"gentui {command}".strip(),
        description=description,
        epilog=epilog,
        allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", metavar="TARGET", help=TARGET_HELP)


def add_connection_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say how to reach the target.

    A flag whose `dest` is a config key overrides that key, unless its value is None.
    """
    group = parser.add_argument_group("connection")
    group.add_argument("--url", help="the same as TARGET")
    group.add_argument("--demo", action="store_true", help="talk to the scripted demo agent")
    group.add_argument("--token", help="a bearer token (or GENTUI_TOKEN)")
    group.add_argument("-H", "--header", action="append", metavar="'NAME: VALUE'", help="an HTTP header; may repeat")
    group.add_argument("--agentcore-arn", metavar="ARN", help="an AgentCore runtime or endpoint")
    group.add_argument("--region", help="its AWS region (default: the ARN's)")
    group.add_argument("--profile", dest="aws_profile", metavar="PROFILE", help="an AWS profile")
    group.add_argument("--qualifier", help="its endpoint's name")
    group.add_argument("--system", metavar="TEXT|@FILE", help="the system prompt of openai://MODEL or ollama://MODEL")
    group.add_argument("--reload", action="store_true", default=None, help="load agent.py again when it is saved")
    group.add_argument("--watch", action="append", metavar="PATH", help="also reload when PATH changes; may repeat")
    group.add_argument("--python", metavar="PATH", help="the interpreter or virtual environment that runs agent.py")
    group.add_argument(
        "--ui-tools",
        action="store_true",
        default=None,
        help="offer the agent tables, charts, forms, approvals and A2UI surfaces as frontend tools",
    )
    group.add_argument(
        "--otel",
        nargs="?",
        const=DEFAULT_PORT,
        type=_port,
        metavar="PORT",
        help=f"receive the server's OpenTelemetry spans on PORT (default: {DEFAULT_PORT})",
    )
    group.add_argument("-c", "--config", type=Path, metavar="FILE", help="read FILE in place of ./gentui.toml")
    group.add_argument("--trust", action="store_true", help="trust this folder's config and plugins, this once")


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say what the agent is given beside the messages."""
    group = parser.add_argument_group("inputs")
    group.add_argument("--state", metavar="JSON|@FILE", help="the state that a thread begins with")
    group.add_argument(
        "--context",
        dest="context_entries",
        action="append",
        metavar="DESCRIPTION=VALUE",
        help="AG-UI context; may repeat",
    )
    group.add_argument("--props", metavar="JSON|@FILE", help="the forwarded props")
    group.add_argument("--attach", action="append", metavar="FILE", help="send FILE with the first message; may repeat")


def add_from_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--from", dest="start_from", metavar="RECORDING", help="carry a recording on against TARGET")


def add_answer_flags(parser: argparse.ArgumentParser, help_after_verb: str) -> None:
    """Add --approve and --reject, which store that word in `answer`."""
    group = parser.add_mutually_exclusive_group()
    for verb in ("approve", "reject"):
        group.add_argument(
            f"--{verb}", dest="answer", action="store_const", const=verb, help=f"{verb} {help_after_verb}"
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
        raise UsageError("A header has no name", fix='Write it like -H "X-Org: acme".')
    return name.strip(), value.strip()
