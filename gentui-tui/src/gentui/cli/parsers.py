"""The parser of each command. Tab completion builds them too, so this module imports nothing slow."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import NamedTuple

from gentui.cli.options import (
    add_answer_flags,
    add_connection_flags,
    add_from_flag,
    add_input_flags,
    add_record_flag,
    add_target,
    new_parser,
)
from gentui.cli.side_flags import add_comparison_flags
from gentui.cli.test_flags import new_test_parser
from gentui.version import VERSION

SERVE_TOKEN_VARIABLE = "GENTUI_SERVE_TOKEN"

_APP_ABOUT = """\
Try, debug and test an AI agent from a terminal.

examples:
  gentui demo                          chat with a scripted agent; needs no key
  gentui agent.py --reload             chat with your agent as you edit it
  gentui http://localhost:8000/agent   chat with an AG-UI server
  gentui agent.py --vs old.py          compare two agents side by side

commands (each has its own --help):
"""
_RUN_ABOUT = """\
Send messages to an agent without opening the app. The reply goes to stdout,
and the progress goes to stderr.

examples:
  gentui run demo -m hello
  gentui run demo -m hello -m tool --json
  echo hello | gentui run demo
"""
_RUN_EXIT_CODES = """\
exit codes:
  0  The agent answered every message.
  1  The agent failed, or could not be reached.
  2  The command or the settings have a mistake.
  3  The agent asked a question that was not answered.
"""
_CHECK_ABOUT = """\
Send messages to a server, and list where its replies break the AG-UI or A2UI
protocol, or use one of Gentui's built-in tool cards wrongly.

examples:
  gentui check http://localhost:8000/agent
  gentui check demo -m hello -m tool --strict
"""
_CHECK_EXIT_CODES = """\
exit codes:
  0  The replies follow the protocol.
  1  A reply breaks the protocol, or there was no reply to check.
  2  The command or the settings have a mistake.
"""
_SERVE_ABOUT = """\
Serve an agent over HTTP, so that any AG-UI client can talk to it. It answers
at /agent, and at /invocations and /ping for AgentCore.

examples:
  gentui serve agent.py --reload
  gentui serve demo --port 9000 --token my-secret
"""
_EXPORT_ABOUT = """\
Turn a recorded conversation into one web page, or into Markdown. No agent is
called.

examples:
  gentui export chat.jsonl
  gentui export chat.jsonl chat.md
"""
_EXPORT_EXIT_CODES = """\
exit codes:
  0  The file was written.
  2  The command has a mistake, or a file could not be read or written.
"""
_CONFIG_ABOUT = """\
Print the settings in effect, and where each one came from. Secrets are hidden.
Add a target or flags to see what they would change.

examples:
  gentui config
  gentui config demo --ui-tools
"""
_TRUST_ABOUT = """\
Trust the current folder from now on. Its gentui.toml and gentui_plugins/ may
then run code, read your files and choose where your token is sent.
"""


def app_parser() -> argparse.ArgumentParser:
    commands = "".join(f"  {name:<8} {command.summary}\n" for name, command in SUBCOMMANDS.items())
    parser = new_parser("", "[TARGET] [options]\n       gentui COMMAND ...", _APP_ABOUT + commands)
    add_target(parser)
    parser.add_argument("--version", action="version", version=f"gentui {VERSION}", help="show the version and exit")
    parser.add_argument(
        "--completion", choices=("bash", "zsh", "fish"), help="print the script that sets up Tab completion in a shell"
    )
    conversations = parser.add_argument_group("conversations")
    conversations.add_argument(
        "--continue", dest="resume", action="store_true", help="reopen your last conversation with this target"
    )
    add_record_flag(conversations)
    add_from_flag(conversations)
    conversations.add_argument("--replay", metavar="RECORDING", help="play a recording back without calling any agent")
    _add_appearance_flags(parser)
    add_comparison_flags(parser, "send each message to this second target too; it may be a recording")
    add_input_flags(parser)
    add_connection_flags(parser)
    return parser


def _add_appearance_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("appearance")
    group.add_argument(
        "--dev", dest="dev_pane", action="store_true", default=None, help="open the inspector beside the chat"
    )
    group.add_argument("--theme", metavar="NAME", help="use this theme; /theme in the app lists them")
    group.add_argument("--css", metavar="FILE", help="load your own Textual CSS, and again whenever you save it")
    group.add_argument(
        "-p", "--plugin", dest="plugins", action="append", metavar="MODULE|FILE", help="load a plugin (repeatable)"
    )
    group.add_argument(
        "--no-reasoning", dest="show_reasoning", action="store_false", default=None, help="hide the model's reasoning"
    )


def run_parser() -> argparse.ArgumentParser:
    parser = new_parser("run", "[TARGET] [-m TEXT]... [options]", _RUN_ABOUT, _RUN_EXIT_CODES)
    add_target(parser)
    _add_message_flag(parser, "read it from stdin")
    add_answer_flags(parser)
    parser.add_argument("--json", action="store_true", help="print the whole conversation as JSON instead of the reply")
    add_record_flag(parser)
    add_from_flag(parser)
    add_input_flags(parser)
    add_connection_flags(parser)
    return parser


def check_parser() -> argparse.ArgumentParser:
    parser = new_parser("check", "[TARGET] [-m TEXT]... [options]", _CHECK_ABOUT, _CHECK_EXIT_CODES)
    add_target(parser)
    _add_message_flag(parser, "hello")
    add_answer_flags(parser)
    parser.add_argument("--strict", action="store_true", help="exit with 1 on any finding, even a minor one")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    add_input_flags(parser)
    add_connection_flags(parser)
    return parser


def _add_message_flag(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "-m", "--message", action="append", metavar="TEXT", help=f"send this message (repeatable; default: {default})"
    )


def serve_parser() -> argparse.ArgumentParser:
    parser = new_parser("serve", "TARGET [options]", _SERVE_ABOUT)
    add_target(parser)
    server = parser.add_argument_group("server")
    server.add_argument("--host", default="127.0.0.1", help="listen on this address (default: %(default)s)")
    server.add_argument(
        "--port", type=int, default=8000, help="listen on this port; 0 picks a free one (default: %(default)s)"
    )
    # Whoever passes --token to a server means to lock it, so the target's token has another flag here.
    access = server.add_mutually_exclusive_group()
    access.add_argument(
        "--token",
        dest="serve_token",
        metavar="TOKEN",
        help=f"require this bearer token from callers (or set {SERVE_TOKEN_VARIABLE})",
    )
    access.add_argument(
        "--no-auth", action="store_true", help="answer anyone; use it only behind a gateway that checks callers"
    )
    server.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let web pages from this origin call the server (repeatable)",
    )
    add_connection_flags(parser, is_server=True)
    return parser


def export_parser() -> argparse.ArgumentParser:
    parser = new_parser("export", "RECORDING [OUT] [--force]", _EXPORT_ABOUT, _EXPORT_EXIT_CODES)
    parser.add_argument("recording", metavar="RECORDING", help="a file that --record wrote, with or without its .jsonl")
    parser.add_argument(
        "out", nargs="?", default="", metavar="OUT", help="FILE.html, FILE.md or a folder (default: RECORDING.html)"
    )
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    return parser


def config_parser() -> argparse.ArgumentParser:
    parser = new_parser("config", "[TARGET] [options]", _CONFIG_ABOUT)
    add_target(parser)
    add_input_flags(parser)
    add_connection_flags(parser)
    return parser


def trust_parser() -> argparse.ArgumentParser:
    parser = new_parser("trust", "[--revoke]", _TRUST_ABOUT)
    parser.add_argument("--revoke", action="store_true", help="stop trusting the current folder")
    return parser


class Subcommand(NamedTuple):
    summary: str
    new_parser: Callable[[], argparse.ArgumentParser]


SUBCOMMANDS = {
    "run": Subcommand("send messages and print the reply, without the app", run_parser),
    "test": Subcommand("run the test conversations in YAML files", new_test_parser),
    "check": Subcommand("find where a server breaks the AG-UI protocol", check_parser),
    "serve": Subcommand("serve an agent over HTTP", serve_parser),
    "export": Subcommand("turn a recording into a web page or Markdown", export_parser),
    "config": Subcommand("print the settings in effect", config_parser),
    "trust": Subcommand("trust this folder's settings and plugins", trust_parser),
}
