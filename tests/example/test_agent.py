import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from example_shell_agent import server
from example_shell_agent.agent import make_agent
from example_shell_agent.memory import Memory
from example_shell_agent.settings import Settings
from gentui_agentcore import AgentCoreClient
from gentui_core import Session, ToolCall, UsageError
from gentui_strands import StrandsAGUIAdapter
from tests.strands.helpers import Recorder, answer, cards, items, replies, subagents
from tests.support.serving import serving
from tests.support.strands_model import Call, ScriptedModel, echo

README = Path(__file__).parents[2] / "example-shell-agent" / "README.md"


@pytest.fixture
def files(folder):
    for size in range(1, 8):
        (folder / f"file {size}").write_bytes(bytes(range(256)) * 256 * size)


def arguments(session, name):
    return next(call.args for call in items(session, ToolCall) if call.name == name)


async def test_the_largest_files_come_as_a_table(chat, url, files):
    session = chat(url)
    await session.send("What are the five largest files here?")
    assert session.questions[0].call.args["risk"] == "safe"
    await answer(session, "approve")
    assert [card[:2] for card in cards(session)] == [
        (name, "done") for name in ("shell", "propose_command", "run_command", "show_table")
    ]
    assert [row[0] for row in arguments(session, "show_table")["rows"]] == [f"./file {n}" for n in (7, 6, 5, 4, 3)]


async def test_disk_usage_comes_as_a_chart_with_a_live_plan(chat, url, files):
    session = chat(url)
    await session.send("Show disk usage as a chart")
    assert [step["status"] for step in session.conversation.state["plan"]] == ["in_progress", "pending"]
    await answer(session, "approve")
    assert [step["status"] for step in session.conversation.state["plan"]] == ["completed", "completed"]
    assert arguments(session, "show_chart")["x"][0] == "file 7"


async def test_the_explainer_is_a_sub_agent_and_the_script_says_what_it_is(chat, url):
    session = chat(url)
    await session.send("explain ls -l")
    await session.send("hello")
    assert subagents(session) == [("explain", "done")]
    assert "`ls -l`" in replies(session)[0] and "**scripted**" in replies(session)[1]


async def test_memory_survives_a_restart(chat, app):
    with serving(app()) as url:
        await chat(url).send("Remember that I deploy on Fridays")
    with serving(app()) as url:
        session = chat(url)
        await session.send("What do you remember about deploying?")
        await session.send("What do you remember about cats?")
    assert replies(session) == ["- I deploy on Fridays", "I remember nothing about that."]


async def test_memory_can_be_switched_off(chat, app):
    with serving(app(memory=False)) as url:
        session = chat(url)
        await session.send("Remember that I deploy on Fridays")
    assert (replies(session), list(Path.home().iterdir())) == (["Memory is switched off."], [])


def test_a_memory_of_the_first_format_opens_and_any_query_is_only_words(tmp_path):
    shutil.copy(Path(__file__).with_name("memory-v1.sqlite3"), tmp_path / "memory.sqlite3")
    memory = Memory(tmp_path)
    assert memory.search('"cafe" AND (NEAR* -x:') == ["The café opens at nine"]
    assert memory.search("?!") == []


def test_a_memory_that_cannot_be_read_is_left_alone(tmp_path):
    file = tmp_path / "memory.sqlite3"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(UsageError, match="newer version"):
        Memory(tmp_path)
    file.write_text("not a database")
    with pytest.raises(UsageError, match="GENTUI_MEMORY_DIR"):
        Memory(tmp_path)
    assert file.read_text() == "not a database"


async def test_after_a_restart_the_history_carries_on_and_an_old_approval_runs_nothing(chat, app, folder):
    with serving(app()) as url:
        old = chat(url)
        seen = Recorder(old)
        await old.send("$ echo hi")
        await answer(old, "approve")
        await old.send("$ touch made")
    with serving(app(ScriptedModel(echo))) as url:
        session = chat(url, thread_id=old.thread_id)
        session.restore(seen.records)
        assert "ran nothing" in (await answer(session, "approve")).error.detail
        await session.send("and now?")
    assert (replies(session)[-1], list(folder.iterdir())) == ("$ echo hi | $ touch made | and now?", [])


async def test_an_idle_thread_is_evicted_with_its_question(chat, app, folder, monkeypatch):
    monkeypatch.setattr(server, "IDLE_SECONDS", 0)
    with serving(app()) as url:
        idle = chat(url)
        await idle.send("$ touch made")
        await chat(url).send("hello")
        assert "no longer open" in (await answer(idle, "approve")).error.detail
    assert list(folder.iterdir()) == []


async def test_boto3_reaches_it_as_an_agentcore_runtime(app, folder, monkeypatch):
    container = app()

    async def service(scope, receive, send):
        await container({**scope, "path": re.sub("^/runtimes/.*/", "/", scope.get("path", ""))}, receive, send)

    with serving(service) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        session = Session(AgentCoreClient("arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/shell-AbCdEfGhIj"))
        await session.send("$ echo x >> made")
        await answer(session, "approve")
        await session.aclose()
    assert (folder / "made").read_text() == "x\n"


async def test_the_readmes_tool():
    names = {}
    exec(re.search(r"```python\n(.*?)```", README.read_text(), re.DOTALL)[1], names)
    agent = make_agent(Settings(), ScriptedModel(Call("free_space"), echo), None)
    agent.tool_registry.register_tool(names["free_space"])
    session = Session(StrandsAGUIAdapter(agent))
    await session.send("How much room is left?")
    assert re.fullmatch(r"[\d.]+ GB", replies(session)[0])
