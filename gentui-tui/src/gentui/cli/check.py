"""`gentui check`: lists where a backend's stream breaks AG-UI, A2UI or the tool contract."""

from __future__ import annotations

import argparse
import asyncio
import json
from dataclasses import asdict
from typing import Any, TextIO

from gentui.cli.options import headless_config
from gentui.cli.output import log, own_stdout
from gentui.cli.parsers import check_parser
from gentui.cli.parsing import parse_arguments
from gentui.inputs import read_attachments
from gentui.suite.findings import Finding, Findings
from gentui.suite.surfaces.faults import UNCHECKED
from gentui.suite.surfaces.review import SurfaceReview
from gentui.targets import connect, new_session
from gentui_core import Answer, Attachment, GentuiError, Session, UsageError
from gentui_core.command import FAILED, SUCCESS
from gentui_core.headless import take_turn
from gentui_core.redact import scrub
from gentui_core.text import count, one_line, visible

_SHOWN_MESSAGE_LENGTH = 40
_NOUNS = {"break": "protocol break", "contract": "malformed tool call", "note": "note"}


def main(argv: list[str]) -> int:
    args = parse_arguments(check_parser(), argv)
    with own_stdout() as stdout:
        try:
            return _check(args, stdout)
        except GentuiError as error:
            if args.json:
                document = _document(Findings(secrets=()), ok=False)
                document["error"] = str(error)
                print(json.dumps(document, indent=2), file=stdout)
            raise


def _check(args: argparse.Namespace, stdout: TextIO) -> int:
    config = headless_config(args)
    messages = args.message or ["hello"]
    if not all(message.strip() for message in messages):
        raise UsageError("A message is empty", fix="Give -m some text.")
    answer = Answer(args.answer) if args.answer else None
    attachments = read_attachments(config.attach)
    session = new_session(connect(config, log), config)
    findings = Findings(config.secrets)
    session.observe(findings)
    asyncio.run(_converse(session, findings, messages, answer, attachments))

    ok = _passed(findings, args.strict)
    if args.json:
        print(json.dumps(_document(findings, ok), indent=2), file=stdout)
    else:
        shown_messages = [scrub(message, config.secrets) for message in messages]
        print(visible(_report(findings, shown_messages)), file=stdout)
    if findings.error:
        log(f"error: {findings.error}")
    return SUCCESS if ok else FAILED


async def _converse(
    session: Session, findings: Findings, messages: list[str], answer: Answer | None, attachments: list[Attachment]
) -> None:
    """Send each message, and give `answer` to every question. A turn that gets no stream ends the check."""
    surfaces = SurfaceReview(session, findings)
    session.observe(surfaces)
    try:
        for message in messages:
            findings.start_turn()
            await take_turn(session, message, lambda question: answer, attachments)
            surfaces.end_turn()
            attachments = []
            if findings.error:
                return
            if session.questions:
                hint = "" if answer else " Pass --approve or --reject to check that too."
                log(f"Turn {findings.turn} left a question open, so what follows an answer went unchecked.{hint}")
                session.new_thread()
    finally:
        await session.aclose()


def _passed(findings: Findings, strict: bool) -> bool:
    if findings.error or findings.totals["break"]:
        return False
    return not (strict and findings.listed)


def _document(findings: Findings, ok: bool) -> dict[str, Any]:
    """Return what `--json` prints."""
    return {
        "ok": ok,
        "runs": findings.runs,
        "frames": findings.frames,
        "totals": findings.totals,
        "findings": [asdict(finding) for finding in findings.listed],
        "error": findings.error,
    }


def _report(findings: Findings, messages: list[str]) -> str:
    """Return the findings as text for a person. `messages` has the message of each turn."""
    lines = []
    for finding in findings.listed:
        lines += _finding_lines(finding, messages[finding.turn - 1])
    if findings.unlisted:
        lines.append(f"Not listed: {count(findings.unlisted, 'more finding')}.")
    lines.append(_summary(findings))
    return "\n".join(lines)


def _finding_lines(finding: Finding, message: str) -> list[str]:
    said = one_line(message, _SHOWN_MESSAGE_LENGTH)
    place = f'turn {finding.turn} "{said}", run {finding.run}, frame {finding.frame}'
    if finding.count > 1:
        place += f", {finding.count:,} times"
    return [
        f"{finding.severity}: {finding.rule} ({place})",
        *(f"  {line}" for line in finding.message.split("\n")),
        f"  frame: {finding.data or '(none)'}",
        "  fix:   " + finding.fix.replace("\n", "\n         "),
        "",
    ]


def _summary(findings: Findings) -> str:
    if findings.error:
        return f"The check did not finish: message {findings.turn} got no event stream in reply."
    verdict = "No findings"
    if findings.listed:
        verdict = ", ".join(count(total, _NOUNS[severity]) for severity, total in findings.totals.items() if total)
    summary = f"{verdict} in {count(findings.frames, 'frame')} of {count(findings.runs, 'run')}."
    if any(finding.rule == UNCHECKED for finding in findings.listed):
        summary += " Surfaces went unchecked."
    return summary
