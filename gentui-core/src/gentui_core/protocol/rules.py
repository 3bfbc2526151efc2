"""The slips that a run survives, each with its fix."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

Severity: TypeAlias = Literal["break", "contract", "note"]
"""`break`: AG-UI forbids it. `contract`: a widget cannot use it. `note`: allowed, but dropped or likely a mistake."""

Warn: TypeAlias = Callable[[str, str], None]
"""Takes a key of `RULES` and what was seen."""

RULES: dict[str, tuple[Severity, str]] = {
    "unknown-event": ("note", "Send your own events as CUSTOM, with a name and a value."),
    "unknown-field": ("note", "Put your own data under metadata."),
    "unknown-variant": ("note", "Use one of the kinds that AG-UI 1.0 defines."),
    "retired-event": ("note", "Send REASONING_* events in place of THINKING_*."),
    "reused-id": ("note", "Give every message and tool call an id of its own."),
    "empty-id": ("note", "Give every message and tool call an id of its own."),
    "protocol-version": ("note", "Declare the version as MAJOR.MINOR. Gentui drops what was added after 1.0."),
    "skipped-record": ("note", "This is a bug in Gentui. The rest of the thread is kept."),
    "null-field": ("break", "Leave out a field that has no value."),
    "not-a-number": ("break", "JSON has no NaN or Infinity. Send null."),
    "run-not-started": ("break", "Begin each run with RUN_STARTED."),
    "run-already-started": ("break", "End a run with RUN_FINISHED or RUN_ERROR before starting the next."),
    "after-run-end": ("break", "Send nothing more for a run after its RUN_FINISHED or RUN_ERROR."),
    "not-started": ("break", "Send the matching start event first."),
    "already-started": ("break", "Send the end event before another start with that id. Give parallel work new ids."),
    "not-ended": ("break", "Send the matching end event before RUN_FINISHED."),
    "chunk-without-id": (
        "break",
        "Give the first chunk of each stream its id, and a tool call's first chunk its name.",
    ),
    "chunk-conflict": ("break", "In later chunks, leave out what the first one set, or repeat it unchanged."),
    "patch-failed": ("break", "Send a snapshot first, and patch only paths that exist in it."),
    "wrong-owner": ("break", "Give every event of a message or call the subagentRunId of its start, or none."),
    "wrong-run-id": ("break", "Give RUN_FINISHED the threadId and runId of its RUN_STARTED."),
    "duplicate-interrupt": ("break", "Give each interrupt of a run an id of its own."),
    "wrong-pending-calls": ("break", "List exactly the calls that the run started and gave no result."),
    "reused-subagent-id": ("break", "Give each invocation of a sub-agent a new subagentRunId."),
    "unknown-parent": ("break", "Send the parent's SUBAGENT_STARTED first, in the same run."),
    "late-subagent-start": ("break", "Send SUBAGENT_STARTED before any event with its subagentRunId."),
    "reopened-differently": ("break", "Repeat the values of the first start event, or use a new id."),
    "wrong-usage": ("break", "Count cached tokens in inputTokens and reasoning in outputTokens, and add the two."),
    "unknown-target": ("note", "Refer to an id that this thread has already seen."),
    "closed-badly": ("note", "End the response cleanly after the run's last event."),
    "arguments-not-json": ("contract", "The TOOL_CALL_ARGS deltas of a call must join into one JSON object."),
    "tool-contract": ("contract", "Match the shape in docs/reference/tool-contract.md, or give the tool another name."),
}


@dataclass(frozen=True, slots=True)
class ProtocolWarning:
    """Something in a frame that was wrong or unusable, and did not fail the run."""

    rule: str
    message: str
    run_id: str
    frame: int
    """Counted from 1 within the run."""

    @property
    def severity(self) -> Severity:
        severity, _ = RULES[self.rule]
        return severity

    @property
    def fix(self) -> str:
        _, fix = RULES[self.rule]
        return fix

    def __str__(self) -> str:
        return f"frame {self.frame}: {self.message}"
