"""Positions finds what a plain search finds, and so thousands of items still land in their groups."""

import random

import pytest

from gentui_core import Session
from gentui_core.conversation.positions import Positions
from gentui_core.testing import ScriptedClient
from tests.support.entries import agent_started, check_entries, outline
from tests.support.events import event, result, run, text, tool


@pytest.mark.parametrize("seed", range(5))
def test_a_value_is_found_however_the_list_has_changed(seed):
    chance = random.Random(seed)
    values = []
    positions = Positions(values)
    for new in range(1500):
        index = chance.randint(0, len(values))
        roll = chance.random()
        if roll < 0.6:
            positions.insert(index, new)
        elif roll < 0.9:
            values.insert(index, new)
        else:
            del values[index : index + chance.randint(1, 9)]
        sought = chance.randint(0, new)
        assert positions.find(sought) == (values.index(sought) if sought in values else None)


def test_the_end_of_a_group_of_any_length_is_found():
    values = [(length, number) for length in range(1, 40) for number in range(length)]
    positions = Positions(values)
    for length in range(1, 40):
        end = positions.end_of_group((length, 0), lambda value, length=length: value[0] == length)
        assert values[end - 1] == (length, length - 1)


async def test_agents_that_speak_in_any_order_each_keep_their_own_work():
    chance = random.Random(0)
    agents = [f"agent{number}" for number in range(60)]
    said = {agent: [] for agent in agents}
    events = [agent_started(agent) for agent in agents]
    for number in range(400):
        agent = chance.choice(agents)
        said[agent].append(f"words {number}")
        events += text(said[agent][-1], subagentRunId=agent)
    session = Session(ScriptedClient(run(*events)))
    await session.send("go")
    conversation = session.conversation
    check_entries(conversation)
    expected = [words for agent in agents for words in said[agent]]
    assert [line.strip() for line in outline(conversation) if line.startswith(" ")] == expected
    assert [item.text for item in conversation.items if item.owner is not None] == expected


async def test_the_results_of_many_calls_follow_their_own_message_in_the_order_in_which_they_came():
    calls = [(parent, f"{parent}{number}") for parent in "ab" for number in range(30)]
    events = []
    for parent, id in calls:
        events.append(event("TOOL_CALL_START", toolCallId=id, toolCallName="look", parentMessageId=parent))
        events += tool("look", {}, id=id)[1:]
    random.Random(0).shuffle(calls)
    session = Session(ScriptedClient(run(*events, *(result(id, "ok")[0] for _, id in calls))))
    await session.send("go")
    expected = [id for holder in "ab" for id in (holder, *(id for parent, id in calls if parent == holder))]
    assert [wire.get("toolCallId", wire["id"]) for wire in session.conversation.to_wire()[1:]] == expected
