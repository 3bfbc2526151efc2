import json
import shutil
from pathlib import Path

import ag_ui.core as ag
import pytest

from gentui_core import HttpClient, Message, Session, UsageError
from gentui_core.testing import ScriptedClient, check_client
from gentui_core.transport.asgi import create_app
from tests.support.serving import serving
from tests.uv_agent.harness import APIS, until, write
from tests.uv_agent.model_server import Cut
from tests.uv_agent.wire_formats import Say, python
from uv_agent import UvAgentClient
from uv_agent.client import engine_of
from uv_agent.threads.views import thread_events

SAMPLES = Path(__file__).parent / "samples"


def engine(agent):
    return engine_of(agent.start().client)


async def raw_run(client, **fields):
    input = ag.RunAgentInput(**{"thread_id": "thr_test", "run_id": "r", "messages": [], **fields})
    return [event async for event in client.run(input)]


@pytest.mark.parametrize("api", APIS)
async def test_it_is_a_conforming_client(agent, api):
    await check_client(UvAgentClient(level=api))


async def test_it_can_be_served_over_http(agent, model):
    model.play(python(r"print('\u2028')"))
    with serving(create_app(UvAgentClient())) as url:
        session = Session(HttpClient(f"{url}/agent"), thread_id="../any id")
        assert (await session.send("go")).status == "success"
        await session.aclose()
    assert not session.warnings
    assert [path.name[:4] for path in (agent.state / "threads").iterdir()] == ["thr_"]


async def test_a_retry_carries_the_earlier_text_to_its_new_thread(agent, model):
    await agent.say("one")
    await agent.say("two")
    await agent.session.retry()
    assert model.last.said == ["one", "two"] and len(model.last.items) == 4


async def test_a_request_sent_twice_runs_once(agent, model):
    client, messages = agent.start().client, [ag.UserMessage(id="u", content="hello")]
    await raw_run(client, messages=messages)
    events = await raw_run(client, messages=messages)
    assert (len(model.requests), events[-1].type) == (1, "RUN_FINISHED")
    assert "holds no message" in (await raw_run(client))[-1].message


async def test_a_turn_has_a_bounded_number_of_steps(agent, model):
    agent.configure(runtime={"max_agent_rounds": 3})
    model.play(*[Say(calls=[{}])] * 3)
    assert "Stopped after 3 steps" in (await agent.say(status="error")).error.detail
    await agent.say("continue")
    assert len(model.last.results) == 3


async def test_the_state_carries_the_level_and_the_context_figures(agent, model):
    model.play(Say("hi", input_tokens=5000))
    await agent.say(level="chat_completions")
    first = next(event.snapshot for event in agent.events if event.type == "STATE_SNAPSHOT")
    assert first["context"]["estimated"] and 500 < first["context"]["usedTokens"] < 1500
    context = {"usedTokens": 5010, "windowTokens": 128_000, "estimated": False}
    expected = {"threadId": "thr_test", "level": "chat_completions", "model": "m", "context": context}
    assert agent.session.conversation.state == expected


async def test_a_queued_message_reaches_the_next_step(agent, model):
    inbox = engine(agent).inbox("thr_test")
    model.play(
        lambda _: inbox.add_message("also this") or Say(calls=[{}]),
        lambda _: inbox.add_message("and this") or Say("ok"),
    )
    await agent.say("first")
    assert model.last.said == ["first", "also this", "and this"]
    assert agent.texts("user") == ["first", "also this", "and this"]
    await agent.say("next")
    assert model.last.said[3:] == ["next"]


async def test_closing_stops_the_turn_and_a_busy_thread_is_refused(agent, model):
    model.play(Cut(Say("x"), 1, hang=True))
    turn = agent.start().send("go")
    await until(lambda: model.requests)
    events = await raw_run(agent.session.client, messages=[ag.UserMessage(id="u", content="me too")])
    assert events[-1].message.startswith("Thread thr_test is busy")
    await agent.session.client.aclose()
    assert (await turn).status == "cancelled"


@pytest.mark.parametrize("lost", [1, 15, 200])
async def test_a_torn_last_line_is_skipped_and_the_thread_resumes(agent, model, lost):
    await agent.say("one")
    await agent.restart()
    agent.thread_file.write_bytes(agent.thread_file.read_bytes()[:-lost])
    await agent.say("two")
    await agent.restart()
    await agent.say("three")
    assert model.last.said == ["one", "two", "three"]
    assert ["Skipped 1 unreadable line" in notice for notice in agent.notices] == [True] * (lost > 1)


@pytest.mark.parametrize("api", APIS)
async def test_the_loss_of_any_one_line_leaves_a_history_that_the_api_takes(agent, model, api):
    model.play(Say(calls=[{}, {}]), Say(calls=[{}]))
    await agent.say(level=api)
    lines = agent.thread_file.read_bytes().splitlines(keepends=True)
    for number in range(1, len(lines)):
        agent.thread_file.write_bytes(b"".join([*lines[:number], b"\0\0\n", *lines[number + 1 :]]))
        await agent.say(level=api)


async def test_a_file_of_another_format_is_refused_and_left_alone(agent):
    for first_line, words in [({"type": "thread", "version": 2}, "a newer uv-agent"), ({"a": 1}, "is not a thread")]:
        before = write(agent.thread_file, json.dumps(first_line) + "\n").read_bytes()
        assert words in (await agent.say(status="error")).error.detail
        assert agent.thread_file.read_bytes() == before
        assert engine(agent).threads.list() == []


async def test_a_state_folder_that_cannot_be_written_is_explained(agent, monkeypatch):
    monkeypatch.setenv("UV_AGENT_HOME", str(write("a-file", "")))
    assert "set UV_AGENT_HOME" in (await agent.say(status="error")).error.detail


async def test_the_sample_of_format_1_opens_shows_and_resumes(agent, model):
    shutil.copytree(SAMPLES / "v1", agent.state)
    threads = engine(agent).threads
    assert [(info.id, info.title) for info in threads.list()] == [("thr_test", "Add the numbers")]
    with pytest.raises(UsageError, match="The latest here: thr_test"):
        threads.read("thr_other")
    thread = threads.read("thr_test")
    assert thread.damaged == 0

    viewer = Session(ScriptedClient(list(thread_events(thread))))
    await viewer.send("open")
    shown = [(item.role, item.text) for item in viewer.conversation.items[1:] if isinstance(item, Message)]
    assert shown == [
        ("user", "Add the numbers"),
        ("reasoning", "A script can."),
        ("assistant", "It is 5."),
        ("user", "Thanks"),
        ("assistant", "Any ti"),
    ]
    assert [call.status for call in viewer.conversation.calls.values()] == ["done"]

    model.play(Say(calls=[{"run_id": "run_sample", "rerun_mode": "replay"}]))
    await agent.say("Again")
    assert "The sum was 5." in model.last.said[0] and "Thanks" in model.last.said
    assert model.last.printed[-1] == "5"


async def test_a_thread_that_is_kept_between_turns_is_sent_as_one_that_is_read_again(agent, model):
    await agent.run("open('made.txt', 'w').write('x'); print('first')")
    await agent.say("two")
    kept = model.last.items
    assert "created made.txt" in model.last.results[0]
    await agent.restart()
    await agent.say("three")
    assert model.last.items[: len(kept)] == kept


async def test_a_turn_sees_what_another_process_has_added_to_the_thread(agent, model):
    await agent.say("one")
    other = UvAgentClient()
    await raw_run(other, messages=[ag.UserMessage(id="u", content="from elsewhere")])
    await other.aclose()
    await agent.say("two")
    assert model.last.said == ["one", "from elsewhere", "two"]
