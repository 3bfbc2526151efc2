"""A conversation with no screen."""

import asyncio
import subprocess
import sys

import pytest

from gentui_core import Answer, Observer, Session, TransportError, UsageError
from gentui_core.conversation.chat import Chat, ChatListener, LoadedThread
from gentui_core.testing import ScriptedClient
from tests.support.events import FINISHED, STARTED, event, interrupt, result, run, text, tool


class Heard(ChatListener):
    def __init__(self, chat):
        self.given_back = []
        self.endings = []
        chat.listen(self)

    def returned(self, texts):
        self.given_back += texts

    def run_ended(self, run):
        self.endings.append(run.status)


class Records(Observer):
    def __init__(self):
        self.seen = []

    def record(self, record):
        self.seen.append(record)


class ListInbox:
    def __init__(self):
        self.texts = []

    def deliver(self, text):
        self.texts.append(text)

    def unread(self):
        return list(self.texts)

    def take_unread(self):
        taken, self.texts = self.texts, []
        return taken


def chat_on(*scripts, **options):
    client = ScriptedClient(*scripts)
    return Chat(Session(client), **options), client


def sent(client):
    return [input.messages[-1].content for input in client.inputs]


def history(chat):
    return [message.text for message in chat.session.conversation.messages]


async def stored_thread(*messages):
    session = Session(ScriptedClient("Noted."), thread_id="stored")
    records = Records()
    session.observe(records)
    for message in messages:
        await session.send(message)
    return LoadedThread("stored", records.seen)


async def test_three_queued_messages_are_sent_one_turn_at_a_time():
    gate = asyncio.Event()
    chat, client = chat_on([STARTED, gate, text("zero"), FINISHED], "one", "two", "three")
    heard = Heard(chat)
    chat.send("first")
    for message in ("a", "b", "c"):
        chat.send(message, {"about": message})
    assert chat.queued == ["a", "b", "c"]
    gate.set()
    await chat.wait()
    assert history(chat) == ["first", "zero", "a", "one", "b", "two", "c", "three"]
    assert [input.forwarded_props for input in client.inputs] == [{}, {"about": "a"}, {"about": "b"}, {"about": "c"}]
    assert (chat.queued, heard.given_back, heard.endings) == ([], [], ["success"] * 4)


async def test_the_queue_moves_with_no_one_waiting_for_it():
    last_run_began = asyncio.Event()

    def last(input):
        last_run_began.set()
        return run(text("three"))

    chat, client = chat_on("one", "two", last)
    for message in ("a", "b", "c"):
        chat.send(message)
    await last_run_began.wait()
    assert sent(client) == ["a", "b", "c"]
    await chat.aclose()


def test_a_chat_needs_no_screen_and_none_of_the_slow_imports():
    code = "import sys, gentui_core.conversation.chat; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gentui_core.conversation.chat" in imported
    assert not {"textual", "rich", "pydantic", "httpx", "ag_ui"} & set(imported)


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ([STARTED, event("RUN_ERROR", message="boom")], "error"),
        ([TransportError("Refused")], "error"),
        (run(tool("delete", {}, id="c"), interrupts=[interrupt("i", "c")]), "interrupt"),
    ],
)
async def test_the_queue_comes_back_after_a_failure_or_a_question(script, ending):
    chat, client = chat_on(script)
    heard = Heard(chat)
    for message in ("a", "b", "c"):
        chat.send(message)
    await chat.wait()
    assert (sent(client), heard.given_back, heard.endings) == (["a"], ["b", "c"], [ending])


async def test_a_message_sent_just_after_a_stop_is_not_taken_for_an_old_one():
    chat, _ = chat_on([STARTED, asyncio.Event()], "fresh")
    heard = Heard(chat)
    chat.send("a")
    chat.send("old")
    chat.stop()
    while chat.busy:
        await asyncio.sleep(0)
    chat.send("new")
    assert (heard.given_back, chat.session.last_user_message.text) == (["old"], "new")
    await chat.aclose()


async def test_the_run_resumes_once_every_question_has_its_answer():
    asking = run(tool("a", {}, id="1"), tool("b", {}, id="2"), interrupts=[interrupt("i", "1"), interrupt("j", "2")])
    chat, client = chat_on(asking, run(result("1", "ok"), text("Done.")))
    chat.send("go")
    await chat.wait()
    chat.answer(chat.open_question, Answer("approve"))
    assert (chat.busy, chat.open_question.id) == (False, "j")
    chat.answer(chat.open_question, Answer("reject"))
    await chat.wait()
    assert [entry.payload for entry in client.inputs[1].resume] == [{"approved": True}, {"approved": False}]


async def test_what_is_typed_before_the_start_waits_for_it_and_for_commands_typed_ahead():
    chat = Chat()
    client = ScriptedClient("Hello.")

    async def command():
        session = await chat.started()
        session.forwarded_props["mode"] = "ask"

    typed_ahead = asyncio.create_task(command())
    await asyncio.sleep(0)
    chat.send("early")
    chat.attach(Session(client))
    assert (chat.loading, chat.queued, chat.busy) == (True, ["early"], False)
    chat.start()
    await typed_ahead
    await chat.wait()
    assert (sent(client), client.inputs[0].forwarded_props) == (["early"], {"mode": "ask"})


async def test_a_new_thread_stops_the_run_and_takes_what_is_sent_after_it():
    began = asyncio.Event()

    def endless(input):
        began.set()
        return [STARTED, asyncio.Event()]

    chat, client = chat_on(endless, "Hello.")
    heard = Heard(chat)
    chat.send("first")
    await began.wait()
    chat.send("for the old thread")
    chat.new_thread()
    chat.send("for the new thread")
    await chat.wait()
    assert (heard.given_back, history(chat)) == (["for the old thread"], ["for the new thread", "Hello."])
    assert client.inputs[0].thread_id != client.inputs[1].thread_id


async def test_an_opened_thread_takes_what_is_sent_while_it_loads_and_live_observers_miss_its_past():
    chat, _ = chat_on([STARTED, asyncio.Event()])
    heard = Heard(chat)
    live = Records()
    chat.observe_live(live)
    stored = await stored_thread("long ago")
    chat.send("first")
    chat.send("for the old thread")

    async def read():
        chat.send("for the stored thread")
        return stored

    await chat.open_thread(read())
    chat.session.client = client = ScriptedClient("Again.")
    await chat.wait()
    assert heard.given_back == ["for the old thread"]
    assert history(chat) == ["long ago", "Noted.", "for the stored thread", "Again."]
    assert client.inputs[0].thread_id == "stored"
    requests = [record.messages[0]["content"] for record in live.seen if record.kind == "request"]
    assert requests == ["first", "for the stored thread"]


async def test_a_thread_that_cannot_be_read_leaves_the_open_one_and_its_queue():
    chat, _ = chat_on("Hello.")
    chat.send("hi")
    chat.send("again")

    async def read():
        raise UsageError("It is in use")

    with pytest.raises(UsageError, match="in use"):
        await chat.open_thread(read())
    await chat.wait()
    assert history(chat) == ["hi", "Hello.", "again", "Hello."]


async def test_a_queued_message_that_cannot_be_sent_says_so_and_comes_back():
    chat, client = chat_on("Hello.")
    heard = Heard(chat)
    chat.send("hi")
    chat.send("bad", ["not a mapping"])
    chat.send("after")
    await chat.wait()
    notice = chat.session.conversation.items[-1]
    assert (notice.kind, "not a mapping" in notice.error.detail) == ("error", True)
    assert (sent(client), heard.given_back, chat.queued) == (["hi"], ["bad", "after"], [])


@pytest.mark.parametrize(
    ("ending", "turns", "given_back"),
    [(FINISHED, ["a", "b", "c"], []), (event("RUN_ERROR", message="boom"), ["a"], ["b", "c"])],
)
async def test_with_an_inbox_a_message_goes_to_the_running_turn_and_is_never_lost(ending, turns, given_back):
    client = ScriptedClient([STARTED, text("one"), ending], "more")
    inbox = ListInbox()
    chat = Chat()
    heard = Heard(chat)
    chat.attach(Session(client), inbox)
    chat.start()
    for message in ("a", "b", "c"):
        chat.send(message)
    assert inbox.texts == chat.queued == ["b", "c"]
    await chat.wait()
    assert (sent(client), heard.given_back, chat.queued) == (turns, given_back, [])


async def test_closing_sends_nothing_that_is_queued():
    chat, client = chat_on("one")
    with chat.paused():
        chat.send("a")
    await chat.aclose()
    await chat.wait()
    assert (client.closed, client.inputs, chat.queued) == (True, [], ["a"])


async def test_a_read_only_chat_sends_nothing():
    chat, client = chat_on("never", read_only=True)
    await chat.apply_records((await stored_thread("long ago")).records)
    with pytest.raises(UsageError, match="sends nothing"):
        chat.send("hello")
    with pytest.raises(UsageError, match="sends nothing"):
        await chat.retry()
    assert (client.inputs, history(chat)) == ([], ["long ago", "Noted."])
