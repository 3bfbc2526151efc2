"""`gentui run`: a conversation with no screen."""

from __future__ import annotations

import argparse
import asyncio
import json
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from typing import Any, TextIO

from gentui.cli.options import add_connection_flags, add_target, headless_config, new_parser
from gentui.cli.output import log, own_stdout
from gentui.config.model import DEFAULT_URL
from gentui.recordings import new_recording_path
from gentui.targets import connect, identity, new_session
from gentui_core import Answer, GentuiError, Session, UsageError
from gentui_core.command import INTERRUPTED, SUCCESS, UNANSWERED
from gentui_core.headless import Progress, exit_code, take_turn
from gentui_core.journal.scrub import Scrubber
from gentui_core.journal.writer import Journal

_EPILOG = "exit codes: 0 success, 1 a run failed, 2 wrong usage, 3 a question was left unanswered"


def main(argv: list[str]) -> int:
    parser = new_parser("run", "Send messages to an agent. The answer goes to stdout, progress to stderr.", _EPILOG)
    add_target(parser)
    parser.add_argument(
        "-m", "--message", action="append", metavar="TEXT", help="one turn; may repeat (default: stdin)"
    )
    answers = parser.add_mutually_exclusive_group()
    answers.add_argument(
        "--approve", dest="answer", action="store_const", const="approve", help="approve everything that is asked"
    )
    answers.add_argument(
        "--reject", dest="answer", action="store_const", const="reject", help="reject everything that is asked"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON document in place of the answer")
    parser.add_argument("--record", metavar="NAME", help="write the conversation to NAME.jsonl")
    add_connection_flags(parser)
    args = parser.parse_args(argv)
    with own_stdout() as stdout:
        try:
            return _run(args, stdout)
        except GentuiError as error:
            if args.json:
                print(json.dumps(_document(None, error), indent=2), file=stdout)
            raise


def _run(args: argparse.Namespace, stdout: TextIO) -> int:
    config = headless_config(args)
    messages = args.message or _from_stdin()
    if not all(message.strip() for message in messages):
        raise UsageError("There is no message to send", fix="Give one with -m TEXT, or pipe it in.")
    session = new_session(connect(config, log), config)
    progress = Progress(None if args.json else stdout, sys.stderr, config.secrets)
    session.observe(progress)
    with ExitStack() as stack:
        if args.record:
            path = new_recording_path(args.record)
            journal = Journal(
                path,
                target=identity(config),
                secrets=config.secrets,
                on_error=lambda error: log(f"warning: cannot write {path}: {error.strerror}"),
            )
            session.observe(stack.enter_context(closing(journal)))
        try:
            code = asyncio.run(_converse(session, progress, messages, args.answer))
        except KeyboardInterrupt:
            code = INTERRUPTED
    progress.end_line()
    run = session.last_run
    if code == UNANSWERED:
        log(
            "A question was left unanswered. "
            + ("Answer it in the app." if args.answer else "Pass --approve or --reject.")
        )
    elif run and run.error and not run.frames and config.address == DEFAULT_URL:
        log("No backend yet? Try: gentui --demo")
    if args.json:
        document = _document(session, run.error if run else None, config.secrets)
        print(json.dumps(document, indent=2), file=stdout)
    return code


async def _converse(session: Session, progress: Progress, messages: list[str], decision: Any) -> int:
    try:
        for message in messages:
            run = await take_turn(session, message, lambda question: Answer(decision) if decision else None)
            if run.status != "success":
                return exit_code(run)
            progress.end_turn()
        return SUCCESS
    finally:
        await session.aclose()


def _from_stdin() -> list[str]:
    return ["" if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig", "replace").strip()]


def _document(session: Session | None, error: GentuiError | None, secrets: Iterable[str] = ()) -> dict[str, Any]:
    scrubbed = Scrubber(secrets).data
    run = session.last_run if session else None
    warnings = [
        {
            "rule": w.rule,
            "severity": w.severity,
            "message": scrubbed(w.message),
            "fix": w.fix,
            "runId": w.run_id,
            "frame": w.frame,
        }
        for w in (session.warnings if session else ())
    ]
    document = {
        "threadId": session.thread_id if session else None,
        "status": run.status if run else "error",
        "messages": scrubbed(session.conversation.to_wire()) if session else [],
        "state": scrubbed(session.conversation.state) if session else {},
        "warnings": warnings,
        "error": scrubbed(str(error)) if error else None,
    }
    if run is not None and run.result is not None:
        document["result"] = scrubbed(run.result)
    return document
