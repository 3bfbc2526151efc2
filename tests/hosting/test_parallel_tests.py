"""A hosted agent under many tests at once. A sleep here is the fault that is planted."""

import asyncio
import time
from pathlib import Path

import pytest

from gentui.suite.timing import timed_turn
from gentui_core import Answer, Observer, Session
from gentui_host.recent import MAX_THREADS, keeping_thread
from tests.hosting.environments import FRAMEWORKS, make_project
from tests.hosting.helpers import say, shown, write

AT_ONCE = 50


async def take(session, text, limit=60):
    async with timed_turn(session, limit) as turn:
        run = await session.send(text)
    return run.status, turn.seconds


@pytest.mark.parametrize("framework", FRAMEWORKS)
async def test_fifty_synchronous_tools_run_at_once(framework, host, shared, tmp_path):
    project = make_project(framework, tmp_path, shared)
    project.edit("scenario.py", 'count("arrived") < 2', f'count("arrived") < {AT_ONCE}')
    project.edit("scenario.py", "time.sleep(0.01)", "time.sleep(0.2)")
    client = host(project.target()).client
    sessions = [Session(client) for _ in range(AT_ONCE)]
    await asyncio.gather(*(take(session, "act meet") for session in sessions))
    assert [session for session in sessions if "met" not in shown(session)[0]] == []


@pytest.mark.parametrize("framework", ["strands", "langgraph"])
async def test_a_tests_question_outlasts_any_number_of_other_threads(framework, host, shared, tmp_path):
    project = make_project(framework, tmp_path, shared)
    session = host(project.target())
    with keeping_thread(session.thread_id):
        await session.send("delete")
        for _ in range(MAX_THREADS + 1):
            await say(Session(session.client), "hello")
        session.answer(session.questions[0], Answer("approve"))
        await session.resume()
    assert project.removed() == ["a.txt"]


async def test_the_wait_for_an_agent_that_cannot_be_copied_is_not_timed(host, shared, tmp_path):
    project = make_project("strands", tmp_path, shared)
    project.edit("agent.py", "agent = Agent(", 'open("only-once", "x").close()\nagent = Agent(')
    project.edit("scenario.py", '_log("multiplied")', "time.sleep(0.2)")
    client = host(project.target()).client
    results = await asyncio.gather(*(take(Session(client), "tool", limit=1) for _ in range(8)))
    assert all(status == "success" and 0.2 <= seconds < 1 for status, seconds in results), results


async def test_a_restart_after_a_stuck_test_is_not_the_next_ones_time(host):
    write("agent.py", "import time\ndef agent(text):\n    time.sleep(float(text))\n    return 'done'\n")
    client = host("agent.py").client
    status, _ = await take(Session(client), "600", limit=0.1)
    assert status == "stopped"
    status, seconds = await take(Session(client), "0", limit=1)
    assert status == "success"
    assert seconds < 1


@pytest.mark.parametrize(("agent_seconds", "is_in_time"), [(0.05, True), (1.05, False)])
async def test_a_late_loop_changes_no_verdict(host, agent_seconds, is_in_time):
    class Blocker(Observer):
        def event(self, event):
            if event.type == "RUN_STARTED":
                time.sleep(1.2)

    write("agent.py", "import time\ndef agent(text):\n    time.sleep(float(text))\n    return 'done'\n")
    session = host("agent.py")
    session.observe(Blocker())
    status, seconds = await take(session, str(agent_seconds), limit=1)
    assert seconds >= agent_seconds
    assert (status == "success" and seconds < 1) == is_in_time


async def test_a_long_reply_does_not_wait_for_a_late_loop(host):
    class Blocker(Observer):
        def event(self, event):
            if event.type == "RUN_STARTED":
                deadline = time.monotonic() + 20
                while not Path("written").exists():
                    assert time.monotonic() < deadline
                    time.sleep(0.01)

    write(
        "agent.py",
        "async def agent(text):\n    for _ in range(3000):\n        yield 'a'\n    open('written', 'w').close()\n",
    )
    session = host("agent.py")
    session.observe(Blocker())
    status, _ = await take(session, "go")
    assert status == "success"
    assert shown(session) == ["a" * 3000]


async def test_an_async_function_that_blocks_is_timed_as_if_it_ran_alone(host):
    write("agent.py", "import time\nasync def agent(text):\n    time.sleep(0.1)\n    return 'done'\n")
    client = host("agent.py").client
    results = await asyncio.gather(*(take(Session(client), "go", limit=0.8) for _ in range(15)))
    assert all(status == "success" and 0.1 <= seconds < 0.8 for status, seconds in results), results
