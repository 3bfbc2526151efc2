"""`gentui check`: where a backend's stream breaks AG-UI or the tool contract."""

from __future__ import annotations

import argparse
import asyncio
import json
from dataclasses import asdict
from typing import Any, TextIO

from gentui.cli.options import add_connection_flags, add_target, headless_config, new_parser
from gentui.cli.output import log, own_stdout
from gentui.suite.findings import Findings
from gentui.targets import connect, new_session
from gentui_core import Answer, GentuiError, Session, UsageError
from gentui_core.command import FAILED, SUCCESS
from gentui_core.headless import take_turn
from gentui_core.redact import scrub
from gentui_core.text import count, one_line, visible

_EPILOG = "exit codes: 0 no break of the protocol, 1 a break or no stream to check, 2 wrong usage"


def main(argv: list[str]) -> int:
    parser = new_parser("check", "Send messages, and list where the replies break AG-UI or the tool contract.", _EPILOG)
    add_target(parser)
    parser.add_argument("-m", "--message", action="append", metavar="TEXT", help="a turn; may repeat (default: hello)")
    answers = parser.add_mutually_exclusive_group()
    for decision in ("approve", "reject"):
        help = f"{decision} everything that is asked, and check what follows"
        answers.add_argument(f"--{decision}", dest="answer", action="store_const", const=decision, help=help)
    parser.add_argument("--strict", action="store_true", help="exit with 1 on any finding, not only on a break")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    add_connection_flags(parser)
    args = parser.parse_args(argv)
    with own_stdout() as stdout:
        try:
            return _check(args, stdout)
        except GentuiError as error:
            if args.json:
                print(json.dumps(_document(Findings(()), False) | {"error": str(error)}, indent=2), file=stdout)
            raise


def _check(args: argparse.Namespace, stdout: TextIO) -> int:
    config = headless_config(args)
    messages = args.message or ["hello"]
    if not all(message.strip() for message in messages):
        raise UsageError("A message is empty", fix="Give -m some text.")
    session, findings = new_session(connect(config, log), config), Findings(config.secrets)
    session.observe(findings)
    asyncio.run(_converse(session, findings, messages, Answer(args.answer) if args.answer else None))
    ok = not (findings.error or findings.totals["break"] or (args.strict and findings.listed))
    if args.json:
        print(json.dumps(_document(findings, ok), indent=2), file=stdout)
    else:
        print(visible(_text(findings, [scrub(message, config.secrets) for message in messages])), file=stdout)
    if findings.error:
        log(f"error: {findings.error}")
    return SUCCESS if ok else FAILED


async def _converse(session: Session, findings: Findings, messages: list[str], answer: Answer | None) -> None:
    try:
        for message in messages:
            findings.turn += 1
            await take_turn(session, message, lambda question: answer)
            if findings.error:
                return
            if session.questions:
                hint = "" if answer else " Pass --approve or --reject to check that too."
                log(f"Turn {findings.turn} left a question open, so what follows an answer went unchecked.{hint}")
                session.new_thread()
    finally:
        await session.aclose()


def _document(findings: Findings, ok: bool) -> dict[str, Any]:
    return {
        "ok": ok,
        "runs": findings.runs,
        "frames": findings.frames,
        "totals": findings.totals,
        "findings": [asdict(finding) for finding in findings.listed],
        "error": findings.error,
    }


def _text(findings: Findings, messages: list[str]) -> str:
    lines = []
    for finding in findings.listed:
        place = f'turn {finding.turn} "{one_line(messages[finding.turn - 1], 40)}", run {finding.run}'
        times = f", {finding.count:,} times" if finding.count > 1 else ""
        lines.append(f"{finding.severity}: {finding.rule} ({place}, frame {finding.frame}{times})")
        lines += [f"  {line}" for line in finding.message.split("\n")]
        lines += [f"  frame: {finding.data or '(none)'}", f"  fix:   {finding.fix}", ""]
    totals = findings.totals
    if unlisted := sum(totals.values()) - sum(finding.count for finding in findings.listed):
        lines.append(f"Not listed: {count(unlisted, 'more finding')}.")
    counts = count(totals["break"], "protocol break"), count(totals["contract"], "tool contract slip")
    verdict = f"{', '.join(counts)}, {count(totals['note'], 'note')}" if findings.listed else "No findings"
    if findings.error:
        return "\n".join([*lines, f"The check did not finish: turn {findings.turn} got no stream."])
    return "\n".join([*lines, f"{verdict} in {count(findings.frames, 'frame')} of {count(findings.runs, 'run')}."])
