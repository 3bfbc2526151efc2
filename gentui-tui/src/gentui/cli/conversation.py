"""The conversation that `gentui run` holds, and what it prints of it."""

from __future__ import annotations

import argparse
import asyncio
import json
import sys
from contextlib import ExitStack, closing
from typing import Any, NamedTuple, TextIO

from gentui.a2ui import has_library
from gentui.cli.output import log
from gentui.cli.surface_progress import SurfaceProgress
from gentui.config.model import DEFAULT_URL, Config
from gentui.inputs import unsent_inputs_notice
from gentui.recordings import new_recording_path
from gentui.targets import FIRST_STATE_IGNORED, history_warning, identity, new_session, wait_for_late_spans
from gentui.trace_json import turn_json, usage_json
from gentui_core import Answer, Attachment, Client, ProtocolWarning, Run, Session
from gentui_core.command import INTERRUPTED, SUCCESS, UNANSWERED
from gentui_core.conversation.records import Record
from gentui_core.headless import Progress, exit_code, take_turn
from gentui_core.journal.scrub import Scrubber
from gentui_core.journal.writer import Journal
from gentui_core.spans.prices import Prices
from gentui_core.spans.privacy import scrub_fields


class Script(NamedTuple):
    """What the user has asked to be sent."""

    messages: list[str]
    attachments: list[Attachment]
    """They go with the first message."""
    earlier: list[Record]
    """The conversation that the messages carry on."""


def hold_conversation(client: Client, config: Config, script: Script, args: argparse.Namespace, stdout: TextIO) -> int:
    """Send the messages, print the outcome, and return the exit code."""
    answer = Answer(args.answer) if args.answer else None
    session = new_session(client, config)
    progress = Progress(None if args.json else stdout, sys.stderr, config.secrets, omits_surfaces=has_library())
    with ExitStack() as stack:
        if args.record:
            recording = stack.enter_context(closing(_open_recording(args.record, config)))
            session.observe(recording)
        if script.earlier:
            session.restore(script.earlier)
            _say_what_is_not_carried_on(session, config)
        session.observe(progress)
        session.observe(SurfaceProgress(session, progress))
        try:
            shows_spans = bool(args.json or args.record)
            code = asyncio.run(_converse(session, progress, script, answer, shows_spans))
        except KeyboardInterrupt:
            code = INTERRUPTED
    progress.end_line()

    if code == UNANSWERED:
        hint = "Answer it in the app." if answer else "Pass --approve or --reject."
        log(f"A question was left unanswered. {hint}")
    elif config.address == DEFAULT_URL and _failed_without_a_stream(session.last_run):
        log("No backend yet? Try: gentui --demo")
    if args.json:
        print(json.dumps(_document(session, config), indent=2), file=stdout)
    return code


def _say_what_is_not_carried_on(session: Session, config: Config) -> None:
    if warning := history_warning(config):
        log(warning)
    if unsent := unsent_inputs_notice(session):
        log(unsent)
    if config.state is not None:
        log(FIRST_STATE_IGNORED)


def _open_recording(name: str, config: Config) -> Journal:
    path = new_recording_path(name)

    def warn(error: OSError) -> None:
        log(f"warning: cannot write {path}: {error.strerror}")

    return Journal(path, target=identity(config), secrets=config.secrets, prompts=config.trace, on_error=warn)


async def _converse(
    session: Session, progress: Progress, script: Script, answer: Answer | None, shows_spans: bool
) -> int:
    """Hold the conversation, close the Session, and return the exit code."""
    try:
        code = await _take_turns(session, progress, script, answer)
        if shows_spans:
            await wait_for_late_spans(session)
        return code
    finally:
        await session.aclose()


async def _take_turns(session: Session, progress: Progress, script: Script, answer: Answer | None) -> int:
    """Send each message until one does not succeed, and return the exit code. Every question gets `answer`."""
    attachments = script.attachments
    for message in script.messages:
        run = await take_turn(session, message, lambda question: answer, attachments)
        attachments = []
        if run.status != "success":
            return exit_code(run)
        progress.end_turn()
    return SUCCESS


def _failed_without_a_stream(run: Run | None) -> bool:
    return run is not None and run.error is not None and not run.frames


def _document(session: Session, config: Config) -> dict[str, Any]:
    """Return what `--json` prints of a conversation."""
    scrubber = Scrubber(config.secrets)
    prices = Prices(config.prices)
    turns = session.spans.turns
    run = session.last_run
    document = {
        "threadId": session.thread_id,
        "status": run.status if run else "error",
        "messages": scrubber.data(session.conversation.to_wire()),
        "state": scrubber.data(session.conversation.state),
        "warnings": [_warning_entry(warning, scrubber) for warning in session.warnings],
        "error": scrubber.data(str(run.error)) if run and run.error else None,
        "usage": usage_json([use for turn in turns for use in turn.model_uses()], prices),
        "trace": scrub_fields([span for turn in turns for span in turn_json(turn, prices)], config.secrets),
    }
    if run is not None and run.result is not None:
        document["result"] = scrubber.data(run.result)
    return document


def _warning_entry(warning: ProtocolWarning, scrubber: Scrubber) -> dict[str, Any]:
    return {
        "rule": warning.rule,
        "severity": warning.severity,
        "message": scrubber.data(warning.message),
        "fix": warning.fix,
        "runId": warning.run_id,
        "frame": warning.frame,
    }
