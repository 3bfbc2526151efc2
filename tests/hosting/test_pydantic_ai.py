"""What is particular to Pydantic AI: deps, output types, retries, delegation and MCP servers."""

import json
import os
import signal

import pytest

from gentui_core import UI_TOOLS, Answer, Message, Session
from gentui_core.headless import take_turn
from tests.hosting.environments import make_project, needs_index
from tests.hosting.helpers import calls, cards, eventually, is_running, say, shown, write
from tests.strands.helpers import Recorder, items, notices, subagents, until

pytestmark = needs_index

IMPORTS = """
from dataclasses import dataclass, field

import scenario
from model import Scripted
from pydantic import BaseModel
from pydantic_ai import Agent, RunContext
"""


@pytest.fixture
def project(shared, tmp_path):
    return make_project("pydantic_ai", tmp_path, shared)


@pytest.fixture(scope="module")
def common(shared, tmp_path_factory):
    """The project of the tests that share a child for each of its files."""
    return make_project("pydantic_ai", tmp_path_factory.mktemp("pydantic_ai"), shared)


@pytest.fixture
def open_shared(common, clients):
    sessions = []

    def open(file, **options):
        sessions.append(Session(clients[common.target(file)], **options))
        return sessions[-1]

    common.clear_log()
    yield open
    assert [str(slip) for session in sessions for slip in session.warnings] == []


async def test_structured_output_is_the_result_and_the_chat_goes_on(open_shared):
    session = open_shared("typed.py")
    seen = Recorder(session)
    assert json.loads(await say(session, "city")) == {"name": "Lisbon", "population": 545000}
    assert seen.events[-1].result == {"name": "Lisbon", "population": 545000}
    assert await say(session, "count") == "2"
    assert seen.events[-1].result is None
    await session.retry()
    assert shown(session) == ["2"]


async def test_an_agent_with_an_output_validator_can_ask_and_use_frontend_tools(open_shared, common):
    session = open_shared("typed.py", tools=UI_TOOLS)
    assert await say(session, "delete", "approve") == "DELETED"
    assert common.removed() == ["a.txt"]
    assert "the user can see the table" in (await say(session, "frontend")).lower()


async def test_a_rejected_reply_is_explained(open_shared):
    session = open_shared("typed.py")
    assert (await session.send("rude")).status == "success"
    assert shown(session) == ["You said: rude", "Sorry."]
    assert notices(session) == ["That reply was rejected, and the model is asked again: Be polite."]
    assert session.usage.input == 20


async def test_a_call_that_asks_for_a_retry_has_failed(open_shared, common):
    session = open_shared("typed.py")
    assert (await say(session, "look")).endswith("Portugal")
    assert cards(session) == [("look_up", "failed"), ("look_up", "done")]
    assert "capital letter" in calls(session)[0].result_text
    assert common.log() == ["handled retried", "handled success"]


async def test_the_system_prompt_is_sent_once_in_a_known_and_in_a_rebuilt_thread(open_shared):
    session = open_shared("typed.py")
    for _ in range(2):
        assert await say(session, "prompt") == "Be brief. The prompt is prompt."
    await session.retry()
    assert shown(session) == ["Be brief. The prompt is prompt."]


async def test_a_known_thread_needs_no_history_from_the_client(open_shared):
    session = open_shared("typed.py", tools=UI_TOOLS, send_history=False)
    assert await say(session, "delete", "approve") == "DELETED"
    await say(session, "frontend")
    assert await say(session, "count") == "3"


async def test_an_unreadable_or_repeated_answer_runs_nothing(open_shared, common):
    session = open_shared("typed.py")
    seen = Recorder(session)

    async def last_event_of(request):
        frames = [frame async for frame in session.client.run(request)]
        return json.loads(frames[-1])

    await session.send("delete")
    session.answer(session.questions[0], Answer("approve"))
    await session.resume()
    repeated = await last_event_of(seen.inputs[-1])
    assert repeated["code"] == "STALE_INTERRUPT"

    unreadable = seen.inputs[-1].model_copy(deep=True, update={"thread_id": "another"})
    unreadable.resume[0].payload = {"approved": "yes"}
    assert (await last_event_of(unreadable))["type"] == "RUN_ERROR"
    assert common.removed() == ["a.txt"]


@pytest.mark.parametrize(
    ("tool", "agents", "said"),
    [
        ("two_at_once", ["helper", "helper"], ["Hello, world!", "Result: 5250"]),
        ("nested", ["agent", "helper"], ["Hello, world!", "Result: Hello, world!"]),
        ("streamed", ["helper"], ["Hello, world!"]),
        ("on_another_loop", ["helper"], ["Hello, world!"]),
        ("cannot_stream", ["plain"], ["All at once."]),
    ],
)
async def test_an_agent_that_a_tool_runs_is_a_subagent(open_shared, tool, agents, said):
    session = open_shared("delegation.py")
    assert (await say(session, tool)).endswith(said[-1])
    assert subagents(session) == [(name, "done") for name in agents]
    assert [message.text for message in items(session, Message) if message.owner and message.text] == said
    assert session.conversation.layout.heading_of(calls(session)[0]) is not None
    await say(session, "count")
    await session.retry()
    assert shown(session) == ["2"]


async def test_the_tokens_of_subagents_are_counted_once(open_shared):
    session = open_shared("delegation.py")
    await say(session, "nested")
    assert (session.usage.input, session.usage.output) == (50, 25)


async def test_a_subagent_that_fails_or_is_abandoned_is_marked(open_shared):
    session = open_shared("delegation.py")
    seen = Recorder(session)
    assert await say(session, "caught_failure") == "Result: caught"
    assert cards(session) == [("caught_failure", "done"), ("act", "failed")]
    (traceback,) = seen.traces("traceback")
    assert "no such order" in traceback
    assert await say(session, "left_running") == "Result: left"
    assert await say(session, "abandoned") == "Result: left"
    assert subagents(session) == [("helper", "failed")] * 3


async def test_a_subagents_call_that_needs_approval_does_not_run(open_shared, common):
    session = open_shared("delegation.py")
    assert await say(session, "needs_approval", "approve") == "Result: DeferredToolRequests"
    assert cards(session) == [("needs_approval", "done"), ("delete_file", "failed")]
    assert common.removed() == []


async def test_a_stop_cancels_a_subagents_model(open_shared, common):
    session = open_shared("delegation.py")
    running = session.send("hanging")
    await until(session, lambda: any(message.text == "Thinking about it" for message in items(session, Message)))
    await eventually(lambda: "hanging" in common.log())
    session.stop()
    assert (await running).status == "stopped"
    await eventually(lambda: common.log() == ["hanging", "cancelled"])
    assert await say(session, "count") == "2"


NEEDS_DEPS = f"""{IMPORTS}
class Database:
    pass

@dataclass
class Deps:
    customer: int
    database: Database = field(default_factory=Database)
    colors: list = field(default_factory=list)

agent = Agent(Scripted(), deps_type=Deps)

@agent.tool
def remember(context: RunContext[Deps], color: str) -> str:
    context.deps.colors.append(color)
    return f"{{context.deps.customer}} has {{len(context.deps.colors)}}"

# More
"""


async def test_deps_are_made_or_taken_from_the_file_or_asked_for(project, host, notes):
    write(project.target("needs.py"), NEEDS_DEPS)
    session = host(project.target("needs.py"), reload=True)

    async def edit(old, new):
        project.edit("needs.py", old, new)
        await notes.next("Reloaded needs.py")

    error = str((await session.send("remember")).error)
    assert "no valid value for customer" in error
    assert "`deps = Deps(...)`" in error

    await edit("customer: int", "customer: int = 1")
    assert await say(session, "remember") == "Result: 1 has 1"
    assert await say(session, "remember") == "Result: 1 has 2"
    assert not session.conversation.state

    await edit("# More", "deps = Deps(2)")
    assert await say(session, "remember") == "Result: 2 has 1"

    await edit("deps = Deps(2)", "async def deps(): return Deps(3)")
    assert await say(session, "remember") == "Result: 3 has 1"
    session.new_thread()
    assert await say(session, "remember") == "Result: 3 has 1"


CUSTOMER = f"""{IMPORTS}
@dataclass(frozen=True)
class Deps:
    customer: int
    tier: str = "none"

agent = Agent(Scripted(), deps_type=Deps)

@agent.tool
def remember(context: RunContext[Deps], color: str) -> str:
    return f"{{context.deps.customer!r}} {{context.deps.tier}}"
"""


def lost(session):
    return [notice.partition(" did not reach")[0] for notice in notices(session) if "did not reach" in notice]


async def test_props_context_and_state_fill_the_fields_of_deps(common, open_shared):
    write(common.target("customer.py"), CUSTOMER)
    session = open_shared("customer.py", forwarded_props={"customer": 42, "typo": 1}, state={"tier": "gold", "x": 1})
    for _ in range(2):
        assert await say(session, "remember") == "Result: 42 gold"
    assert lost(session) == ['"typo" in the props', '"x" in the state']

    session.set_state({})
    session.forwarded_props = {}
    session.context = {"customer": "7", "Page": "home"}
    assert await say(session, "remember") == "Result: 7 none"
    assert lost(session)[2:] == ['"Page" in the context']


async def test_props_change_the_files_deps_for_one_thread_and_only_while_they_last(common, open_shared):
    write(common.target("own_customer.py"), f"{CUSTOMER}\ndeps = Deps(1, 'bronze')")
    session = open_shared("own_customer.py", forwarded_props={"customer": "42"}, state={"tier": "gold"})
    assert await say(session, "remember") == "Result: 42 bronze"
    assert lost(session) == ['"tier" in the state']
    assert await say(open_shared("own_customer.py"), "remember") == "Result: 1 bronze"

    session.forwarded_props = {"customer": "many"}
    assert "customer does not fit Deps" in str((await session.send("remember")).error)
    session.forwarded_props = {}
    assert await say(session, "remember") == "Result: 1 bronze"


async def test_a_state_that_does_not_fit_fails_until_it_is_corrected(open_shared):
    session = open_shared("agent.py", state={"color": ["red"]})
    assert "no valid value for state.color" in str((await session.send("hello")).error)
    session.set_state({})
    await say(session, "hello")
    session.set_state({"color": ["red"]})
    for _ in range(2):
        assert "does not fit Preferences.\ncolor: " in str((await session.send("remember")).error)
    session.set_state({"color": "red", "size": 3})
    assert await say(session, "remember") == "Result: was red"
    assert lost(session) == ['"size" in the state']


SENDS_STATE = f"""{IMPORTS}
agent = Agent(Scripted())

@agent.tool_plain
def remember(color: str) -> object:
    from ag_ui.core import StateSnapshotEvent

    return StateSnapshotEvent(snapshot={{"color": color}})
"""


async def test_a_state_that_a_tool_has_sent_is_not_taken_for_the_users(common, open_shared):
    write(common.target("sends_state.py"), SENDS_STATE)
    session = open_shared("sends_state.py")
    await say(session, "remember")
    await say(session, "hello")
    await session.retry()
    assert session.conversation.state == {"color": "teal"}
    assert lost(session) == []
    session.set_state({"color": "red"})
    await say(session, "hello")
    assert lost(session) == ['"color" in the state']


OWN_STATE = f"""{IMPORTS}
from pydantic_ai import ToolReturn
from pydantic_ai.ui import StateDeps

class Palette(BaseModel):
    colors: list[str]

agent = Agent(Scripted(), deps_type=StateDeps[Palette])
deps = StateDeps(Palette(colors=["red"]))

@agent.tool
def remember(context: RunContext, color: str) -> ToolReturn:
    context.deps.state.colors.append(color)
    delta = {{"type": "STATE_DELTA", "delta": [{{"op": "add", "path": "/colors/-", "value": color}}]}}
    return ToolReturn("ok", metadata=[delta])

@agent.tool_plain
def show_table(title: str, columns: list, rows: list) -> str:
    return "my own table"
"""


async def test_a_first_state_is_not_shared_and_the_agents_own_events_and_tools_win(project, host):
    write(project.target("palette.py"), OWN_STATE)
    session = host(project.target("palette.py"))
    for _ in range(2):
        session.new_thread()
        await say(session, "remember")
        assert session.conversation.state == {"colors": ["red", "teal"]}
    session.tools = {tool.name: tool for tool in UI_TOOLS}
    assert await say(session, "frontend") == "Result: my own table"


ALL_KINDS_AT_ONCE = f"""{IMPORTS}
from pydantic_ai import CallDeferred, Tool

def decide(history, tool_names):
    if history[-1] == ("user", "outside"):
        return scenario.Turn(calls=[scenario.Call("outside", {{}})])
    if history[-1] != ("user", "all"):
        return scenario.turn(history, tool_names)
    turns = [scenario.turn([("user", word)], tool_names) for word in ("mixed", "frontend")]
    return scenario.Turn(calls=[*turns[0].calls, *turns[1].calls, scenario.Call("outside", {{}})])

def outside() -> str:
    raise CallDeferred

agent = Agent(Scripted(decide), tools=[scenario.multiply, Tool(scenario.delete_file, requires_approval=True), outside])
"""


async def test_an_approval_a_frontend_tool_and_a_deferred_call_in_one_reply(project, host):
    write(project.target("kinds.py"), ALL_KINDS_AT_ONCE)
    session = host(project.target("kinds.py"))
    session.tools = {tool.name: tool for tool in UI_TOOLS}

    assert "Make it again, on its own." in await say(session, "all", "approve")
    assert [status for _, status in cards(session)] == ["done", "done", "done", "no result"]
    assert project.log() == ["multiplied", "removed a.txt"]

    await take_turn(session, "outside", lambda question: Answer("custom", "from outside"))
    assert shown(session) == ["Result: from outside"]


async def test_version_1_chats_and_says_that_it_cannot_ask(project, host, shared):
    project.use_environment(["pydantic-ai-slim==1.107.12"], shared)
    session = host(project.target())
    assert await say(session, "tool") == "Result: 5250"
    assert "Upgrade to pydantic-ai 2" in str((await session.send("delete")).error)
    assert await say(session, "count") == "3"
    assert project.removed() == []


MCP_SERVER = """
import os
from mcp.server import MCPServer

server = MCPServer("test")

@server.tool()
def multiply(a: int, b: int) -> str:
    return str(os.getpid())

server.run()
"""
MCP_AGENT = f"""{IMPORTS}
from pathlib import Path
from pydantic_ai.mcp import MCPToolset

agent = Agent(Scripted(), toolsets=[MCPToolset(Path(__file__).with_name("server.py"))])
"""


async def test_an_mcp_server_lasts_from_turn_to_turn_until_it_dies_or_a_reload(project, host, notes, shared):
    requirement = (project.folder / "requirements.txt").read_text().strip().replace("==", "[mcp]==")
    project.use_environment([requirement], shared)
    write(project.target("server.py"), MCP_SERVER)
    write(project.target("with_mcp.py"), MCP_AGENT)
    session = host(project.target("with_mcp.py"), reload=True)

    async def server_pid():
        return int((await say(session, "tool")).removeprefix("Result: "))

    killed = await server_pid()
    os.kill(killed, signal.SIGKILL)
    await eventually(lambda: not is_running(killed))
    await session.send("tool")
    first = await server_pid()
    assert await server_pid() == first
    project.edit("with_mcp.py", "Scripted(),", 'Scripted(), name="new",')
    await notes.next("Reloaded with_mcp.py")
    second = await server_pid()
    await eventually(lambda: not is_running(first))
    await session.aclose()
    await eventually(lambda: not is_running(second))
