import asyncio
import json
from contextlib import closing
from pathlib import Path

import pytest
from ag_ui.core import Interrupt

from gentui_core import UI_TOOLS, Answer, Emitter, Message, Notice, Session, Target, TransportError, UsageError
from gentui_core.headless import take_turn
from gentui_core.journal.replay import connect
from gentui_core.journal.writer import Journal
from gentui_core.protocol.wire import to_wire
from gentui_core.testing import ScriptedClient, check_client

FILE = Path("chat.jsonl")


async def record(scripts, messages, answer=None, **options):
    session = Session(ScriptedClient(*scripts), **options)
    with closing(Journal(FILE)) as journal:
        session.observe(journal)
        for message in messages:
            await take_turn(session, message, lambda question: answer)
    return session


def replay(**options):
    return connect(Target(address=str(FILE), **options))


def transcript(session):
    return [(item.text, item.dropped) for item in session.conversation.items if isinstance(item, Message | Notice)]


def calling(name, interrupt=None):
    def script(input):
        emit = Emitter(input)
        call = emit.tool_call("call", name, {"columns": ["a"], "rows": []})
        return [emit.start(), call, emit.finish(interrupts=[interrupt] if interrupt else [])]

    return script


async def test_it_is_a_client():
    await record(["Hi"], ["hello"] * 4)
    await check_client(replay())


async def test_each_thread_plays_from_the_start_to_the_end():
    await record(["One", "Two"], ["a", "b"])
    client = replay()
    first, second = Session(client), Session(client)
    for text in "ab":
        await asyncio.gather(first.send(text), second.send(text))
    assert transcript(first) == transcript(second) == [("a", ""), ("One", ""), ("b", ""), ("Two", "")]
    assert (await first.send("c")).error.title == "The recording has no more turns"


async def test_a_snapshot_keeps_the_callers_message_and_a_notice_tells_of_the_recorded_one():
    def snapshot(input):
        emit = Emitter(input)
        messages = [to_wire(input.messages[0]), {"id": "reply", "role": "assistant", "content": "Hi"}]
        return [emit.start(), {"type": "MESSAGES_SNAPSHOT", "messages": messages}, emit.finish()]

    await record([snapshot], ["hello"])
    session = Session(replay())
    await session.send("other")
    assert transcript(session) == [("hello", ""), ("This is the recorded reply to: hello", ""), ("Hi", "")]


@pytest.mark.parametrize(("recorded", "other"), [("approve", "reject"), ("approve", "cancel"), ("reject", "approve")])
@pytest.mark.parametrize("interrupt", [Interrupt(id="i", reason="tool_call", tool_call_id="call"), None])
async def test_the_opposite_answer_is_refused_and_the_recorded_one_still_works(interrupt, recorded, other):
    await record([calling("delete_file", interrupt), "After"], ["delete"], Answer(recorded))
    session = Session(replay())
    run = await take_turn(session, "delete", lambda question: Answer(other))
    assert run.error.title.startswith(f"In the recording, this was {recorded}")
    session.answer(session.questions[0], Answer(recorded))
    assert (await session.resume()).status == "success"
    assert transcript(session)[-1] == ("After", "")


async def test_a_question_has_not_expired_since():
    await record([calling("x", Interrupt(id="i", reason="r", expires_at="2020-01-01T00:00:00Z"))], ["go"])
    session = Session(replay())
    run = await take_turn(session, "go", lambda question: Answer("approve"))
    assert run.error.title == "The recording has no reply to this answer"


@pytest.mark.parametrize("tools", [UI_TOOLS, ()])
async def test_turns_stay_in_step_with_or_without_frontend_tools(tools):
    await record([calling("show_table"), "Shown", "Next"], ["table", "more"], tools=UI_TOOLS)
    session = Session(replay(), tools=tools)
    await session.send("table")
    await session.send("more")
    assert [text for text, _ in transcript(session)] == ["table", *["Shown"] * bool(tools), "more", "Next"]


@pytest.mark.parametrize("script", [['{"type": "RUN_STARTED", oops'], [TransportError("Down", "why", "fix")], []])
async def test_a_failure_is_repeated(script):
    original = await record([script], ["hello"])
    assert str((await Session(replay()).send("hello")).error) == str(original.last_run.error)


async def test_a_recording_that_breaks_off():
    await record(["Hi"], ["hello"])
    FILE.write_text("".join(FILE.read_text().splitlines(keepends=True)[:-3]) + '{"kind": "fra')
    told = []
    session = Session(replay(notify=told.append))
    assert (await session.send("hello")).error.title == "The recorded run was stopped here"
    assert (transcript(session)[1], told) == (("Hi", ""), ["Skipped 1 damaged line of chat.jsonl."])


async def test_a_recording_of_the_older_format():
    ids = {"threadId": "t", "runId": "r"}
    chunk = {"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": "Hi"}
    events = [{"type": "RUN_STARTED", **ids}, chunk, {"type": "RUN_FINISHED", **ids}]
    items = [{"t": 0, "kind": "user", "text": "hello"}, *({"t": 1, "kind": "event", "event": one} for one in events)]
    FILE.write_text(json.dumps({"format": "gentui-session", "version": 1, "items": items}))
    session = Session(replay())
    await session.send("hello")
    assert transcript(session) == [("hello", ""), ("Hi", "")]


async def test_a_file_with_nothing_to_play():
    with pytest.raises(UsageError, match="Cannot read"):
        replay()
    await record(["Hi"], [])
    with pytest.raises(UsageError, match="has no messages in it"):
        replay()
