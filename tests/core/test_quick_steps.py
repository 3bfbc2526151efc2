"""Quick, empty steps are folded into one line, by the times of the records."""

import json

from gentui_core import Session
from gentui_core.conversation.records import End, Received, Request
from gentui_core.testing import ScriptedClient
from tests.support.entries import agent_started, check_entries, outline, step
from tests.support.events import FINISHED, STARTED, event, text, tool


def folded(*steps, stopped=False):
    """A number among the steps lets that many seconds pass."""
    now = 1.0
    records = [Request(t=now, thread_id="t", run_id="r", messages=[{"id": "u", "role": "user", "content": "go"}])]
    for frame in step("", STARTED, *steps)[1:-1]:
        if isinstance(frame, float):
            now += frame
        else:
            records.append(Received(t=now, data=json.dumps(frame)))
    session = Session(ScriptedClient())
    session.restore([*records, End(t=now, stopped=stopped)])
    check_entries(session.conversation)
    return session.conversation


def test_a_turns_quick_empty_steps_make_one_line():
    model = step("model", tool("look", {}, "ok"))
    steps = [step("a"), step("b", 0.4), model, step("outer", step("inner")), step("model", text("Hi")), step("a")]
    assert outline(folded(*steps, FINISHED)) == ["quick: a b inner outer a", "step model", "[look]", "step model", "Hi"]


def test_a_slow_step_stays():
    assert outline(folded(step("slow", 0.5), step("quick"), FINISHED)) == ["step slow", "quick: quick"]


def test_a_step_that_was_stopped_stays():
    assert outline(folded(event("STEP_STARTED", stepName="a"), stopped=True)) == ["step a", "! stopped"]


def test_the_step_in_or_after_which_a_run_failed_stays():
    failure = event("RUN_ERROR", message="no")
    expected = ["quick: a", "step b", "! error"]
    assert outline(folded(step("a"), event("STEP_STARTED", stepName="b"), failure)) == expected
    assert outline(folded(step("a"), step("b"), failure)) == expected
    assert outline(folded(step("b"), failure)) == expected[1:]


def test_each_agent_has_its_own_line_and_keeps_the_step_that_it_failed_after():
    inner = [step(name, subagentRunId="ann") for name in "bc"]
    failure = event("SUBAGENT_ERROR", subagentRunId="ann", message="no")
    conversation = folded(step("a"), step("tools", agent_started("ann"), *inner, failure), FINISHED)
    assert outline(conversation) == ["quick: a", "step tools", "<ann failed>", "  quick: b", "  step c", "  = no"]
