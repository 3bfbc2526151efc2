"""`gentui run`: holds a conversation with no screen."""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any, TextIO

from gentui.cli.options import headless_config
from gentui.cli.output import log, own_stdout
from gentui.cli.parsers import run_parser
from gentui.cli.parsing import parse_arguments
from gentui.inputs import read_attachments
from gentui.recordings import records_to_carry_on
from gentui.targets import begin_connecting
from gentui_core.errors import GentuiError, UsageError


def main(argv: list[str]) -> int:
    args = parse_arguments(run_parser(), argv)
    with own_stdout() as stdout:
        try:
            return _run(args, stdout)
        except GentuiError as error:
            if args.json:
                print(json.dumps(_error_document(error), indent=2), file=stdout)
            raise


def _run(args: argparse.Namespace, stdout: TextIO) -> int:
    config = headless_config(args)
    messages = args.message or [_piped_message()]
    # The first message may be files alone.
    need_text = messages[1:] if config.attach else messages
    if not all(message.strip() for message in need_text):
        raise UsageError("There is no message to send", fix="Give one with -m TEXT, or pipe it in.")
    attachments = read_attachments(config.attach)
    earlier = records_to_carry_on(args.start_from) if args.start_from else []
    wait_for_client = begin_connecting(config, log)
    # This is slow to import, and a Python agent loads meanwhile.
    from gentui.cli.conversation import Script, hold_conversation

    return hold_conversation(wait_for_client(), config, Script(messages, attachments, earlier), args, stdout)


def _piped_message() -> str:
    """Return all of standard input, or nothing if that is a terminal."""
    if sys.stdin.isatty():
        return ""
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace").strip()


def _error_document(error: GentuiError) -> dict[str, Any]:
    """Return what `--json` prints if the conversation could not be held. It has the usual keys."""
    from gentui.trace_json import usage_json
    from gentui_core.spans.prices import Prices

    return {
        "threadId": None,
        "status": "error",
        "messages": [],
        "state": {},
        "warnings": [],
        "error": str(error),
        "usage": usage_json([], Prices()),
        "trace": [],
    }
