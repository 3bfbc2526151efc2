"""A message that goes on after something else is shown in the order of events, and stays one message."""

import random

import pytest

from gentui_core import Answer, Message, Session
from gentui_core.protocol.wire import NOTICE_EVENT
from gentui_core.testing import ScriptedClient
from tests.support.entries import agent_finished, agent_started, check_entries, outline, step
from tests.support.events import event, interrupt, result, run, text, tool


async def folded(*steps):
    session = Session(ScriptedClient(run(*steps)))
    await session.send("go")
    check_entries(session.conversation)
    return session.conversation


def say(delta, id="x", **tags):
    return event("TEXT_MESSAGE_CONTENT", messageId=id, delta=delta, **tags)


def chunk(delta, id="x", **tags):
    return event("TEXT_MESSAGE_CHUNK", messageId=id, delta=delta, **tags)


def whole(delta, id="x"):
    return text(delta, id=id)


def muse(delta):
    return event("REASONING_MESSAGE_CONTENT", messageId="r", delta=delta)


def thought_chunk(delta):
    return event("REASONING_MESSAGE_CHUNK", messageId="r", delta=delta)


def whole_thought(delta):
    start = event("REASONING_MESSAGE_START", messageId="r", role="reasoning")
    return [start, muse(delta), event("REASONING_MESSAGE_END", messageId="r")]


def look(id="c"):
    return tool("look", {}, "ok", id=id)


def snapshot(content, id="x"):
    return event("MESSAGES_SNAPSHOT", messages=[{"id": id, "role": "assistant", "content": content}])


@pytest.mark.parametrize("write", [say, chunk, whole])
async def test_text_after_a_call_stands_below_it_and_is_one_message_to_a_program(write):
    conversation = await folded(write("Let me look"), look(), write("It is 20"), look("d"), write("Done"))
    assert outline(conversation) == ["Let me look", "[look]", "It is 20", "[look]", "Done"]
    for view in (conversation.items, conversation.messages):
        assert [item.text for item in view if item.id == "x"] == ["Let me lookIt is 20Done"]
    assert not any(entry.streaming for entry in conversation.entries if isinstance(entry, Message))


@pytest.mark.parametrize("think", [muse, thought_chunk, whole_thought])
async def test_reasoning_goes_on_below_a_call(think):
    assert outline(await folded(think("a"), look(), think("b"))) == ["(a)", "[look]", "(b)"]


@pytest.mark.parametrize("write", [say, chunk, whole])
@pytest.mark.parametrize("think", [muse, thought_chunk, whole_thought])
async def test_reasoning_and_text_take_turns(think, write):
    conversation = await folded(think("Hm."), write("One."), think("Ah."), write("Two."))
    assert outline(conversation) == ["(Hm.)", "One.", "(Ah.)", "Two."]


async def test_a_whole_message_in_between_cuts_the_one_around_it():
    assert outline(await folded(whole("a"), whole("b", "y"), whole("c"))) == ["a", "b", "c"]


@pytest.mark.parametrize("write", [say, chunk])
async def test_two_messages_that_stream_at_once_stay_whole(write):
    conversation = await folded(*(write(f"{id}{n}. ", id) for n in range(3) for id in "xy"))
    assert outline(conversation) == ["x0. x1. x2. ", "y0. y1. y2. "]


@pytest.mark.parametrize(("think", "write"), [(muse, say), (thought_chunk, chunk)])
async def test_reasoning_and_text_that_stream_at_once_stay_whole(think, write):
    conversation = await folded(think("a"), write("1"), think("b."), write("2."), think("c"), write("3"))
    assert outline(conversation) == ["(ab.c)", "12.3"]


async def test_another_agents_call_cuts_nothing():
    conversation = await folded(
        agent_started("ann"),
        agent_started("bo"),
        chunk("a", subagentRunId="ann"),
        chunk("m", "main"),
        tool("look", {}, "ok", subagentRunId="bo"),
        chunk("b", subagentRunId="ann"),
        chunk("n", "main"),
    )
    assert outline(conversation) == ["<ann done>", "  ab", "<bo done>", "  [look]", "mn"]


async def test_text_goes_on_below_a_sub_agent_that_came_and_went():
    conversation = await folded(say("a"), agent_started("ann"), agent_finished("ann"), say("b"))
    assert outline(conversation) == ["a", "<ann done>", "b"]


@pytest.mark.parametrize("write", [say, chunk, whole])
@pytest.mark.parametrize(
    "between",
    [
        event("STEP_STARTED", stepName="s"),
        step("s"),
        event("CUSTOM", name=NOTICE_EVENT, value={"text": "slow"}),
        event("STATE_SNAPSHOT", snapshot={}),
        event("ACTIVITY_SNAPSHOT", messageId="a", activityType="search", content={}),
    ],
)
async def test_a_sentence_that_is_merely_interrupted_stays_whole(write, between):
    assert outline(await folded(write("Half a "), between, write("sentence.")))[0] == "Half a sentence."


async def test_a_message_that_was_ended_goes_on_under_the_next_step():
    conversation = await folded(step("draft", whole("One.")), step("review", whole("Two.")))
    assert outline(conversation) == ["step draft", "One.", "step review", "Two."]


async def test_text_beside_a_calls_arguments_stays_whole_until_the_result():
    start, arguments, end = tool("look", {}, id="c")
    conversation = await folded(say("a"), start, say("b"), arguments, end, say("c"), result("c", "ok"), say("d"))
    assert outline(conversation) == ["abc", "[look]", "d"]


async def test_the_result_of_a_call_above_cuts_nothing():
    conversation = await folded(tool("look", {}, id="c"), say("a"), result("c", "ok"), say("b"))
    assert outline(conversation) == ["[look]", "ab"]


async def test_spaces_alone_start_no_passage():
    assert outline(await folded(say("a"), look(), say("\n\n"))) == ["a\n\n", "[look]"]


async def test_a_passage_knows_the_code_block_that_it_begins_in():
    parts = ["So:\n````py\na = 1\n", "```\n", "````\nAnd ```x``` too.\n", "Done."]
    conversation = await folded(*(frame for n, part in enumerate(parts) for frame in (say(part), look(f"c{n}"))))
    passages = [entry for entry in conversation.entries if entry.id == "x"]
    assert [passage.text for passage in passages] == parts
    assert [passage.open_fence for passage in passages] == ["", "````py\n", "````py\n", ""]


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("Let me chek.It is 20.", ["Let me chek.", "[look]", "It is 20."]),
        ("Let me chek.\n\nIt is 20.", ["Let me chek.", "[look]", "\n\nIt is 20."]),
        ("Let me chek.It is 21!", ["Let me chek.", "[look]", "It is 21!"]),
        ("Let me check. It is 20.", ["Let me check. ", "[look]", "It is 20."]),
        ("Let me chek.", ["Let me chek.", "[look]"]),
        ("It is 20.", ["[look]", "It is 20."]),
        ("Redacted", ["[look]", "Redacted"]),
    ],
)
async def test_a_snapshot_keeps_the_order(stored, expected):
    conversation = await folded(whole("Let me chek."), look(), whole("It is 20."), snapshot(stored))
    assert outline(conversation) == expected


async def test_a_snapshot_that_renames_the_message_or_cuts_it_short_loses_nothing_later():
    assert outline(await folded(say("a"), look(), say("b"), snapshot("ab", "new"))) == ["a", "[look]", "b"]
    assert outline(await folded(say("a"), look(), say("b"), snapshot("a"), say("c"))) == ["a", "[look]", "c"]


async def test_text_goes_on_below_an_approval_and_a_retry_marks_every_passage():
    asking = run(whole("May I?"), tool("delete", {}, id="c"), interrupts=[interrupt("i", "c")])
    session = Session(ScriptedClient(asking, run(result("c", "ok"), whole("Gone.")), run(whole("No."))))
    await session.send("go")
    session.answer(session.questions[0], Answer("approve"))
    await session.resume()
    await session.retry()
    assert outline(session.conversation) == ["May I?", "[delete]", "Gone.", "No."]
    dropped = [entry.dropped for entry in session.conversation.entries if entry.id == "x"]
    assert dropped == ["replaced by a retry", "replaced by a retry", ""]


async def test_an_id_that_every_turn_uses_is_cut_in_each():
    session = Session(ScriptedClient(*(run(whole(f"a{n}"), look(f"c{n}"), whole(f"b{n}")) for n in range(2))))
    await session.send("one")
    await session.send("two")
    check_entries(session.conversation)
    assert outline(session.conversation) == ["a0", "[look]", "b0", "a1", "[look]", "b1"]


@pytest.mark.parametrize("seed", range(40))
async def test_the_passages_are_the_text_in_the_order_of_events_for_any_chunking(seed):
    chance = random.Random(seed)
    write = chance.choice([say, chunk, whole])
    steps = []
    expected = []
    for number in range(chance.randint(2, 6)):
        letters = [*chance.choices(["a", " ", "\n", "é😀", ".", "```"], k=chance.randint(0, 9)), "z"]
        chance.shuffle(letters)
        part = "".join(letters)
        expected += [part, "[look]"]
        while part:
            size = chance.randint(1, 4)
            steps.append(write(part[:size]))
            part = part[size:]
            if chance.random() < 0.2:
                steps.append(event("STATE_SNAPSHOT", snapshot={}))
        steps.append(look(f"c{number}"))
    conversation = await folded(*steps)
    assert outline(conversation) == expected
    assert conversation.to_wire()[1]["content"] == "".join(expected[::2])
