"""AG-UI's rules for producers that need no repair. Each break is a warning, and the run goes on."""

import pytest

from tests.core.test_fold import folded
from tests.support.events import FINISHED, STARTED, event, interrupt, result, run, text, tool


def agent(id, *steps, **fields):
    started = event("SUBAGENT_STARTED", subagentRunId=id, name="n", **fields)
    return [started, *(frame for step in steps for frame in step), event("SUBAGENT_FINISHED", subagentRunId=id)]


def retagged(frames, index, agent):
    return [frame | {"subagentRunId": agent} if number == index else frame for number, frame in enumerate(frames)]


def pending(*ids):
    return {"type": "success", "pendingToolCallIds": list(ids)}


def activity(kind, **fields):
    return event(f"ACTIVITY_{kind}", messageId="x", activityType="k", **fields)


def held_call(parent, name="f", **tag):
    start, *rest = tool(name, {}, id="c", **tag)
    return [start | {"parentMessageId": parent}, *rest]


THOUGHT = [event(f"REASONING_MESSAGE_{part}", messageId="t", subagentRunId="a") for part in ("START", "END")]
BREAKS = [
    ("wrong-owner", run(retagged(text("hi", subagentRunId="a"), 1, "b"))),
    ("wrong-owner", run(retagged(text("hi"), 2, "b"))),
    ("wrong-owner", run(retagged(THOUGHT, 1, "b"))),
    ("wrong-owner", run(retagged(tool("f", {}, "r", subagentRunId="a"), 1, "b"))),
    ("wrong-owner", run(text("one", id="m", subagentRunId="a"), text("two", id="m", subagentRunId="b"))),
    ("wrong-owner", run(text("hi", id="m"), held_call("m", subagentRunId="a"))),
    ("wrong-owner", run(activity("SNAPSHOT", content={}), activity("DELTA", patch=[], subagentRunId="a"))),
    ("wrong-run-id", run(runId="other")),
    ("wrong-run-id", run(threadId="other")),
    ("duplicate-interrupt", run(interrupts=[interrupt("i"), interrupt("i", message="again")])),
    ("wrong-pending-calls", run(outcome=pending("invented"))),
    ("wrong-pending-calls", run(tool("f", {}, "r", id="c"), outcome=pending("c"))),
    ("wrong-pending-calls", run(tool("f", {}, id="c"), tool("f", {}, id="d"), outcome=pending("c"))),
    ("reused-subagent-id", run(agent("a"), agent("a"))),
    ("unknown-parent", run(agent("a", parentSubagentRunId="nobody"))),
    ("unknown-parent", run(agent("a", parentSubagentRunId="a"))),
    ("late-subagent-start", run(text("hi", subagentRunId="a"), agent("a"))),
    ("reopened-differently", run(held_call("m"), held_call("m", "g"))),
    ("reopened-differently", run(held_call("m"), held_call("n"))),
    ("reopened-differently", run(text(id="m"), [text(id="m")[0] | {"role": "user"}, text(id="m")[1]])),
    ("wrong-usage", run(usage=[{"inputTokens": 10, "outputTokens": 5, "totalTokens": 9015}])),
    ("wrong-usage", run(usage=[{"inputTokens": 10, "cachedInputTokens": 9000}])),
    ("wrong-usage", run(usage=[{"outputTokens": 1, "reasoningTokens": 2}])),
    ("null-field", run(result=None)),
    ("null-field", run(interrupts=[interrupt("i", message=None)])),
]
ALLOWED = [
    run([text("hi", id="m", subagentRunId="a")[0], *text("hi", id="m")[1:]]),
    run(text("hi", id="m", subagentRunId="a"), held_call("m"), result("c", "r")),
    run(agent("a", agent("b", parentSubagentRunId="a"))),
    run(agent("a")) + run(agent("a")),
    run(activity("SNAPSHOT", content={}), activity("SNAPSHOT", content={}, subagentRunId="a")),
    run(tool("f", {}, id="c"), outcome=pending("c")),
    run(tool("f", {}, id="c"), outcome=pending()),
    run(event("STATE_SNAPSHOT", snapshot=None), event("CUSTOM", name="n", value=None, metadata={"k": None})),
    run(usage=[{"inputTokens": 9010, "outputTokens": 5, "totalTokens": 9015, "cachedInputTokens": 9000}]),
]


@pytest.mark.parametrize(("rule", "script"), BREAKS, ids=[rule for rule, _ in BREAKS])
async def test_a_break_is_reported(rule, script):
    session = await folded(script)
    assert {(warning.rule, warning.severity) for warning in session.warnings} == {(rule, "break")}
    assert session.last_run.error is None


@pytest.mark.parametrize("script", ALLOWED, ids=range(len(ALLOWED)))
async def test_what_the_protocol_allows_is_not_reported(script):
    assert (await folded(script)).warnings == []


@pytest.mark.parametrize(
    ("version", "warns"), [("1.0", False), ("0.9", False), ("1.10", True), ("2.0", True), ("1", True), ("v1.0", True)]
)
async def test_a_newer_or_unreadable_version_gets_a_note(version, warns):
    session = await folded([STARTED | {"protocolVersion": version}, text("hi"), FINISHED])
    notes = [("protocol-version", "note")] if warns else []
    assert [(warning.rule, warning.severity) for warning in session.warnings] == notes
