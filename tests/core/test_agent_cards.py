"""A sub-agent and the call that ran it are one card: a heading, the work, and then the result."""

import json

import pytest

from gentui_core import Answer, Session, Subagent, ToolCall
from gentui_core.testing import ScriptedClient
from tests.support.entries import agent_finished, agent_started, agent_suspended, check_entries, outline
from tests.support.events import event, interrupt, result, run, text, tool


async def outline_of(*scripts):
    """Approves whatever is asked, as long as there is a script for it."""
    session = Session(ScriptedClient(*scripts))
    await session.send("go")
    for _ in scripts[1:]:
        session.answer(session.questions[0], Answer("approve"))
        await session.resume()
    check_entries(session.conversation)
    return outline(session.conversation)


def ask(id="c", **tags):
    return tool("ask", {"input": "Why?"}, id=id, **tags)


def says(agent, words):
    return text(words, subagentRunId=agent)


@pytest.mark.parametrize("returned", ["So.", "So.\n", '"So."', json.dumps({"result": "So."})])
async def test_a_result_that_is_the_last_reply_is_not_shown_again(returned):
    work = [agent_started("ann", "c"), says("ann", "So."), agent_finished("ann", result="So.")]
    assert await outline_of(run(ask(), *work, result("c", returned), text("Ok"))) == [
        "<ann done>",
        "  So.",
        "  = its reply",
        "Ok",
    ]


@pytest.mark.parametrize(("own", "expected"), [("B", "  = B"), ("A", "  = B"), ("C", "  = C / B")])
async def test_a_result_that_differs_comes_after_the_work(own, expected):
    work = [agent_started("ann", "c"), says("ann", "A"), agent_finished("ann", result=own)]
    assert await outline_of(run(ask(), *work, result("c", "B"))) == ["<ann done>", "  A", expected]


@pytest.mark.parametrize(("returned", "expected"), [('{"ok":1}', "  = its reply"), ('{"ok":true}', '  = {"ok":true}')])
async def test_json_repeats_the_reply_only_if_it_has_the_same_values(returned, expected):
    script = run(ask(), agent_started("ann", "c"), says("ann", '{"ok": 1}'), result("c", returned))
    assert (await outline_of(script))[-1] == expected


async def test_a_program_still_finds_the_call_and_the_sub_agent():
    session = Session(ScriptedClient(run(ask(), agent_started("ann", "c"), agent_finished("ann"), result("c", "B"))))
    await session.send("go")
    assert [type(item) for item in session.conversation.items[1:]] == [ToolCall, Subagent]


async def test_a_failure_shows_though_the_call_hides_it():
    failure = event("SUBAGENT_ERROR", subagentRunId="ann", message="Boom")
    script = run(ask(), agent_started("ann", "c"), failure, result("c", "Fine"))
    assert await outline_of(script) == ["<ann failed>", "  = Boom / Fine"]


async def test_parallel_and_nested_work_stands_under_its_own_heading():
    script = run(
        ask("c"),
        ask("d"),
        agent_started("bo", "d"),
        agent_started("ann", "c"),
        ask("e", subagentRunId="ann"),
        says("bo", "b1"),
        agent_started("cy", "e", parent="ann"),
        says("cy", "c1"),
        agent_finished("bo"),
        result("d", "B"),
        agent_finished("cy"),
        result("e", "C"),
        says("ann", "a1"),
        agent_finished("ann"),
        result("c", "A"),
    )
    assert await outline_of(script) == [
        *("<ann done>", "  <cy done>", "    c1", "    = C", "  a1", "  = A"),
        *("<bo done>", "  b1", "  = B"),
    ]


async def test_several_sub_agents_of_one_call_each_have_a_heading():
    script = run(
        ask(),
        agent_started("ann", "c"),
        says("ann", "a"),
        agent_finished("ann", result="A"),
        agent_started("bo", "c"),
        agent_started("cy", "c"),
        says("cy", "c"),
        says("bo", "b"),
        result("c", "b"),
    )
    assert await outline_of(script) == [
        "<ask done>",
        *("  <ann done>", "    a", "    = A"),
        *("  <bo done>", "    b"),
        *("  <cy done>", "    c"),
        "  = its reply",
    ]


@pytest.mark.parametrize("id", ["ann", "ann-2"])
async def test_a_sub_agent_that_is_resumed_keeps_its_card(id):
    inner = tool("delete", {}, id="d", subagentRunId="ann")
    first = run(ask(), agent_started("ann", "c"), inner, agent_suspended("ann"), interrupts=[interrupt("i", "d")])
    assert await outline_of(first) == ["<ann waiting>", "  [delete]"]
    work = [agent_started(id, "c", "ann"), result("d", "ok"), says(id, "Gone"), agent_finished(id)]
    second = run(ask(), *work, result("c", "Gone"))
    assert await outline_of(first, second) == ["<ann done>", "  [delete]", "  Gone", "  = its reply"]


async def test_each_question_about_the_call_stands_where_it_was_asked():
    before = run(ask(), interrupts=[interrupt("i", "c")])
    during = run(agent_started("ann", "c"), says("ann", "a"), agent_suspended("ann"), interrupts=[interrupt("j", "c")])
    after = run(agent_started("ann", "c"), says("ann", "b"), agent_finished("ann"), result("c", "B"))
    assert await outline_of(before, during, after) == ["<ann done>", "  ?", "  a", "  ?", "  b", "  = B"]


async def test_a_sub_agent_with_no_call_has_its_result_after_its_work():
    script = run(agent_started("ann"), says("ann", "a"), agent_finished("ann", result="A"))
    assert await outline_of(script) == ["<ann done>", "  a", "  = A"]


async def test_a_sub_agent_that_is_announced_before_its_call_joins_it():
    script = run(agent_started("ann", "c"), says("ann", "a"), ask(), agent_finished("ann"), result("c", "B"))
    assert await outline_of(script) == ["<ann done>", "  a", "  = B"]


async def test_work_that_begins_after_its_call_has_returned_stays_after_it():
    script = run(ask(), result("c", "Started"), text("Wait"), agent_started("ann", "c"), says("ann", "a"))
    assert await outline_of(script) == ["[ask]", "Wait", "<ann done>", "  a"]


async def test_a_sub_agent_cannot_be_inside_its_own_call():
    script = run(ask(subagentRunId="ann"), agent_started("ann", "c"))
    assert await outline_of(script) == ["<ann done>", "  [ask]"]
