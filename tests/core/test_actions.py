"""The press of a button reaches the backend once, and its secrets reach nothing else."""

import asyncio
import json
from contextlib import closing
from pathlib import Path

import pytest

from gentui_core import FrontendTool, Message, Session, TransportError, UsageError
from gentui_core.a2ui.action import Action
from gentui_core.adapter import Tracer
from gentui_core.conversation.chat import Chat, ChatListener
from gentui_core.journal.reader import read_journal
from gentui_core.journal.replay import ReplayClient
from gentui_core.journal.writer import Journal
from gentui_core.protocol.wire import RequestEncoder, to_wire
from gentui_core.spans.timeline import timeline
from gentui_core.testing import ScriptedClient
from tests.support.entries import outline
from tests.support.events import STARTED, event, interrupt, run, text, tool
from tests.support.presses import FORM, SHOW, echo_everywhere, press
from tests.support.surfaces import activity, set_data

SAMPLES = Path(__file__).with_name("samples")
PATH = Path("thread.jsonl")
DOWN = [TransportError("Cannot connect", kind="unreachable")]


async def with_form(*scripts, first=SHOW, journal=None, **options):
    session = Session(ScriptedClient(first, *(scripts or ["Booked"])), **options)
    if journal is not None:
        session.observe(journal)
    await session.send("A table, please")
    return session


def restored(path, *scripts):
    session = Session(ScriptedClient(*scripts))
    session.restore(read_journal(path).records)
    return session


def told(input):
    """Whether a request has the prop, and how many times its messages tell of an action."""
    calls = [call for message in input.messages for call in getattr(message, "tool_calls", None) or ()]
    ids = [call.id for call in calls if call.function.name == "log_a2ui_event"]
    results = [message for message in input.messages if getattr(message, "tool_call_id", None) in ids]
    assert len(results) == len(ids)
    assert not any("pressed" in message.content for message in input.messages if message.role == "user")
    return "a2uiAction" in input.forwarded_props, len(ids)


def users(session):
    entries = [entry for entry in session.conversation.entries if isinstance(entry, Message) and entry.role == "user"]
    return [(entry.action.label if entry.action else entry.text, entry.dropped) for entry in entries]


def echo(change=lambda wires, input: wires):
    """A backend that ends with a snapshot of the history, after `change`."""

    def script(input):
        wires = change([to_wire(message) for message in input.messages], input)
        return run(event("MESSAGES_SNAPSHOT", messages=wires), text("Booked"))

    return script


def add_pair(wires, input):
    """What AG-UI's middleware does."""
    if "a2uiAction" not in input.forwarded_props:
        return wires
    return wires + Action(input.forwarded_props["a2uiAction"]["userAction"]).as_messages(f"own-{len(wires)}")


def as_words(wires, input):
    return [*wires[:-2], {"id": "new", "role": "user", "content": wires[-1]["content"]}]


def with_new_ids(wires, input):
    return [{**wire, "id": f"{wire['id']}+"} for wire in wires]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [(True, 1), (False, 1), (False, 1)]),
        ({"send_history": False}, [(True, 1), (False, 0), (False, 0)]),
        ({"first": run(activity(FORM))}, [(True, 0), (False, 1), (False, 1)]),
        ({"first": run(activity(FORM)), "send_history": False}, [(True, 0), (False, 0), (False, 0)]),
    ],
)
async def test_only_the_first_request_has_the_prop_and_the_history_has_one_pair(options, expected):
    session = await with_form(run(tool("front", {})), "Booked", tools=[FrontendTool("front", "")], **options)
    await session.act(press())
    await session.send("Thanks")
    assert [told(input) for input in session.client.inputs[1:]] == expected
    assert session.client.inputs[1].forwarded_props["a2uiAction"] == {"userAction": press().action.event}


async def test_an_action_is_encoded_once_like_any_other_message():
    session = await with_form()
    await session.act(press())
    await session.send("Thanks")
    first, second = session.client.inputs[1:]
    assert all(old is new for old, new in zip(first.messages, second.messages, strict=False))


@pytest.mark.parametrize(
    ("first", "script"),
    [(SHOW, echo()), (SHOW, echo(with_new_ids)), (SHOW, echo(as_words)), (run(activity(FORM)), echo(add_pair))],
)
async def test_an_echo_of_an_action_is_that_action(first, script):
    session = await with_form(script, script, "Bye", first=first)
    for _ in range(2):
        await session.act(press(password="hunter22"))
    await session.send("Thanks")
    assert users(session) == [("A table, please", ""), ("Book", ""), ("Book", ""), ("Thanks", "")]
    assert "[log_a2ui_event]" not in outline(session.conversation)
    assert told(session.client.inputs[-1]) == (False, 2)


async def test_a_press_waits_behind_a_run_and_is_not_queued_twice():
    gates = [asyncio.Event(), asyncio.Event()]
    chat = Chat(await with_form(*(run(gate, text("ok")) for gate in gates)), can_branch=False)
    chat.send("Wait")
    chat.act(press())
    assert chat.queued == ["Book"]
    with pytest.raises(UsageError, match="already"):
        chat.act(press(time="later"))
    gates[0].set()
    while chat.queued:
        await asyncio.sleep(0)
    with pytest.raises(UsageError, match="already"):
        chat.act(press(time="later"))
    chat.act(press(name="Bob"))
    gates[1].set()
    await chat.wait()
    assert [told(input) for input in chat.session.client.inputs[1:]] == [(False, 0), (True, 1), (True, 2)]


@pytest.mark.parametrize("script", [run(interrupts=[interrupt("i")]), DOWN])
async def test_a_queued_press_comes_back_after_a_question_or_a_failure(script):
    returned = []
    listener = ChatListener()
    listener.action_returned = returned.append
    chat = Chat(await with_form(script), can_branch=False)
    chat.listen(listener)
    chat.send("Wait")
    chat.act(press())
    await chat.wait()
    assert (returned, len(chat.session.client.inputs)) == (["Book"], 2)


async def test_a_press_is_refused_while_a_question_is_open():
    chat = Chat(await with_form(run(interrupts=[interrupt("i")])), can_branch=False)
    chat.send("Delete it")
    await chat.wait()
    for act in (chat.act, chat.session.act):
        with pytest.raises(UsageError, match="waiting for your answer"):
            act(press())


@pytest.mark.parametrize("failure", [DOWN, [STARTED], "Booked"])
async def test_each_retry_sends_the_action_once_with_its_secret(failure):
    session = await with_form(failure, failure, "Booked")
    await session.act(press(password="hunter22"))
    await session.retry()
    await session.retry()
    for input in session.client.inputs[1:]:
        assert told(input) == (True, 1)
        assert "hunter22" in input.messages[-1].content
    assert session.conversation.surfaces.by_id["s"].messages == [*FORM, set_data("Ada", "/name")]


async def test_an_action_that_was_not_sent_does_not_go_with_the_next_message():
    session = await with_form(DOWN, "ok")
    await session.act(press())
    await session.send("Never mind")
    assert told(session.client.inputs[-1]) == (False, 0)


async def test_a_surface_is_not_building_while_its_action_is_answered():
    session = await with_form()
    turn = session.act(press())
    assert not session.conversation.surfaces.by_id["s"].building
    await turn


async def test_editing_an_action_sends_words_in_its_place():
    chat = Chat(Session(ScriptedClient(SHOW, "Booked")))
    chat.send("A table, please")
    await chat.wait()
    chat.act(press())
    await chat.wait()
    await chat.edit(2, "For Bob")
    await chat.wait()
    assert told(chat.session.client.inputs[-1]) == (False, 0)
    assert chat.session.conversation.surfaces.by_id["s"].messages == FORM


async def test_after_a_restore_an_action_is_history_and_can_be_retried_unless_it_had_a_secret():
    for password in ("", "hunter22"):
        PATH.unlink(missing_ok=True)
        with closing(Journal(PATH)) as journal:
            await (await with_form(journal=journal)).act(press(password=password))
        session = restored(PATH, "ok")
        assert session.turn_props == {}
        if password:
            with pytest.raises(UsageError, match="secret"):
                session.retry()
        else:
            await session.retry()
            assert told(session.client.inputs[-1]) == (True, 1)
        await session.send("Thanks")
        assert told(session.client.inputs[-1]) == (False, 1)


@pytest.mark.parametrize(("first", "script"), [(SHOW, echo()), (run(activity(FORM)), echo(add_pair))])
@pytest.mark.parametrize("name", ["Ada", "Bob"])
async def test_a_recording_answers_an_action_as_a_turn(first, script, name):
    with closing(Journal(PATH)) as journal:
        live = await with_form(script, first=first, journal=journal)
        await live.act(press(password="hunter22"))
        await live.send("Thanks")
    live_outline = outline(live.conversation)
    session = Session(ReplayClient(read_journal(PATH)))
    await session.send("A table, please")
    await session.act(press(name=name, password="other one", time="2027-01-01T00:00:00Z"))
    await session.send("Thanks")
    assert users(session) == [("A table, please", ""), ("Book", ""), ("Thanks", "")]
    assert [line for line in outline(session.conversation) if line != "! other"] == live_outline
    assert outline(session.conversation).count("! other") == (name == "Bob")


@pytest.mark.parametrize("password", ["hunter22", 'hün"ter\\22', "4821"])
async def test_a_password_is_sent_and_is_in_no_journal_or_trace(password):
    def script(input):
        span = Tracer().start("model", "m", messages=[{"role": "user", "content": input.messages[-1].content}])
        span.end(result=input.forwarded_props)
        return echo_everywhere(input)

    with closing(Journal(PATH)) as journal:
        session = await with_form(script, echo_everywhere, journal=journal)
        for _ in range(2):
            await session.act(press(password=password))
    body = json.loads(RequestEncoder().encode(session.client.inputs[1]))
    assert body["forwardedProps"]["a2uiAction"]["userAction"]["context"]["word"] == password
    assert "secrets" not in body
    spans = [row.span for turn in session.spans.turns for row in timeline(turn).rows]
    traced = str([(span.arguments, span.result, span.error, span.sent and span.sent.added) for span in spans])
    again = restored(PATH)
    stored = str([again.conversation.to_wire(), again.conversation.state, read_journal(PATH).records])
    for kept in (traced, stored):
        assert "[redacted]" in kept
        assert f"{password[-4:]}'" not in kept
        assert password[-4:] + "\\" not in kept
        assert "hunter" not in kept
        assert "ter\\" not in kept
    assert users(again) == users(session)
    assert outline(again.conversation).count("[log_a2ui_event]") == 0


def test_the_sample_with_an_action_opens():
    session = restored(SAMPLES / "journal-1-action.jsonl")
    assert users(session) == [("A table, please", ""), ("Book", "")]
    assert session.last_user_message.action == press(password="hunter22").without_secrets()
    assert session.conversation.surfaces.by_id["s"].messages[-1] == set_data("Ada", "/name")
    assert session.warnings == []


def test_a_thread_that_was_stored_before_there_were_surfaces_opens_whole():
    session = restored(SAMPLES / "journal-1-a2ui-calls.jsonl")
    cards = ["[generate_a2ui]", "[render_a2ui]", "{s}", "Here it is.", "[render_a2ui]", "{t}", "[log_a2ui_event]"]
    assert outline(session.conversation) == [*cards, "Booked"]
    assert session.warnings == []
    question = session.conversation.surfaces.by_id["t"].source.question
    assert (question.message, question.answer.decision) == ("Run render_a2ui?", "approve")
    assert [message.role for message in session.conversation.messages].count("tool") == 3
