import random
from contextlib import closing
from pathlib import Path

import pytest

from gentui_core import Answer, Attachment, Session, UsageError
from gentui_core.conversation.branching import branch_from_end
from gentui_core.conversation.chat import Chat, LoadedThread
from gentui_core.headless import take_turn
from gentui_core.journal.reader import read_journal
from gentui_core.journal.writer import Journal
from gentui_core.protocol.wire import new_id, to_wire
from gentui_core.testing import ScriptedClient
from tests.core.test_journal import SAMPLES
from tests.support.events import STARTED, event, interrupt, result, run, text, tool

PHOTO = Attachment("photo.png", "image/png", bytes(range(256)))


class Shop:
    """Changes the state in every turn, and runs a tool whenever a request holds a yes."""

    def __init__(self):
        self.deleted = []
        self.client = ScriptedClient(self.script)

    def script(self, input):
        step = event("STATE_DELTA", delta=[{"op": "add", "path": f"/{new_id()[:6]}", "value": [len(input.messages)]}])
        if input.resume:
            [entry] = input.resume
            if entry.payload["approved"]:
                self.deleted.append(entry.interrupt_id)
            return run(result(entry.interrupt_id, str(entry.payload)), step, text("Answered."))
        if input.messages[-1].content == "delete":
            id = new_id()
            return run(step, tool("delete", {"path": "a"}, id=id), interrupts=[interrupt(id, id)])
        if input.messages[-1].content == "fail":
            return [STARTED, step, text("Half"), ConnectionError("gone")]
        return run(step, tool("look", {}, "seen"), text("Hello."))

    def last_sent(self):
        """The newest request's history without its new message, and its state."""
        input = self.client.inputs[-1]
        return [to_wire(message) for message in input.messages[:-1]], input.state


async def loaded(records):
    return LoadedThread("any", records)


async def converse(shop, session, choose):
    """Do a dozen things at random, and return what each message was last sent with."""
    sent = []
    for _ in range(12):
        action = choose(["hello", "delete", "delete", "fail", "photo", "state", "retry"])
        if action == "state":
            session.set_state({"edit": choose(range(100))})
            continue
        if action == "retry" and sent:
            await session.retry()
            sent.pop()
        else:
            await session.send(action, attachments=[PHOTO] if action == "photo" else [])
        sent.append(shop.last_sent())
        for question in session.questions:
            session.answer(question, Answer(choose(["approve", "reject"])))
        if session.ready:
            await session.resume()
    return sent


@pytest.mark.parametrize("seed", range(8))
async def test_a_branch_from_each_point_sends_what_was_sent_there_and_runs_nothing_again(seed):
    shop = Shop()
    session = Session(shop.client, state={"first": True})
    chat = Chat(session)
    path = Path("whole.jsonl")
    with closing(Journal(path)) as journal:
        stop_recording = session.observe(journal)
        sent = await converse(shop, session, random.Random(seed).choice)
        stop_recording()
    deleted = list(shop.deleted)
    used_ids = {input.thread_id for input in shop.client.inputs}

    for records in (chat.log.records, read_journal(path).records):
        for number, expected in enumerate(sent, 1):
            await chat.open_thread(loaded(records))
            await chat.edit(number, "instead")
            await chat.wait()
            request = shop.client.inputs[-1]
            assert shop.last_sent() == expected
            assert (request.messages[-1].content, request.resume) == ("instead", None)
            assert request.thread_id not in used_ids
            used_ids.add(request.thread_id)
    assert shop.deleted == deleted


async def test_a_branch_leaves_an_open_question_behind_and_sends_its_history_to_a_backend_that_keeps_its_own():
    shop = Shop()
    chat = Chat(Session(shop.client, send_history=False))
    await take_turn(chat.session, "hello")
    await take_turn(chat.session, "delete")
    chat.session.answer(chat.session.questions[0], Answer("approve"))

    await chat.edit(2, "never mind")
    await chat.wait()

    assert [message.role for message in shop.client.inputs[-1].messages[:3]] == ["user", "assistant", "tool"]
    assert (shop.deleted, chat.session.questions) == ([], [])
    with pytest.raises(UsageError, match="There is no message 3"):
        await chat.edit(3, "x")


async def test_a_recording_is_carried_on_with_its_state_and_context_but_not_its_open_question():
    shop = Shop()
    theirs = Chat(Session(shop.client, context={"customer": "u-42", "api key": "sk-theirs"}))
    await take_turn(theirs.session, "delete")

    mine = Session(shop.client, state={"mine": True})
    mine.restore(branch_from_end(theirs.log.records, "bug.jsonl"))
    await mine.send("hello")

    request = shop.client.inputs[-1]
    assert request.state == theirs.session.conversation.state
    assert [(entry.description, entry.value) for entry in request.context] == [("customer", "u-42")]
    assert [(message.role, message.content) for message in request.messages] == [("user", "delete"), ("user", "hello")]
    assert request.thread_id != theirs.session.thread_id
    assert shop.deleted == []


@pytest.mark.parametrize("sample", ["journal-1.jsonl", "journal-1-spans.jsonl", "gentui-0.1.9.json"])
async def test_stored_journals_branch_at_each_message(sample):
    records = read_journal(SAMPLES / sample).records
    client = ScriptedClient("Branched.")
    chat = Chat(Session(client))
    await chat.open_thread(loaded(records))
    said = [message.content for message in chat.log.sent]
    assert said

    for number in range(1, len(said) + 1):
        await chat.open_thread(loaded(records))
        await chat.edit(number, "instead")
        await chat.wait()
        request = client.inputs[-1]
        assert [message.content for message in request.messages if message.role == "user"] == [
            *said[: number - 1],
            "instead",
        ]
        assert (request.resume, chat.session.last_run.status) == (None, "success")
