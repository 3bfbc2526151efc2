"""What is particular to LangGraph. The graphs are in `projects/langgraph/graphs.py`."""

import asyncio
import json

import pytest
from ag_ui.core import RunAgentInput

from gentui_core import UI_TOOLS, Answer, Attachment, Notice, Observer, Session, Step, Subagent
from gentui_core.headless import take_turn
from tests.hosting.environments import PROJECTS, make_project, needs_index
from tests.hosting.helpers import calls, cards, connect, say, shown, write
from tests.strands.helpers import Recorder, until

pytestmark = needs_index


@pytest.fixture(scope="module")
def child():
    opened = {}
    yield opened
    if opened:
        asyncio.run(opened["client"].aclose())


@pytest.fixture
async def project(child, shared, tmp_path_factory):
    if not child:
        project = make_project("langgraph", tmp_path_factory.mktemp("graphs"), shared)
        write(project.folder / "choice.txt", "tool_loop")
        child.update(project=project, client=connect(project.target("graphs.py:chosen")))
        # The first thread gets the graph that was made at the start, and each later one calls the factory.
        await say(Session(child["client"]), "hello")
    child["project"].clear_log()
    return child["project"]


@pytest.fixture
async def graph(project, child):
    """Opens a Session on the graph with this name."""
    sessions = []

    def open(name, **options):
        write(project.folder / "choice.txt", name)
        sessions.append(Session(child["client"], **options))
        return sessions[-1]

    yield open
    assert [str(slip) for session in sessions for slip in session.warnings] == []


def approving(path):
    return lambda question: Answer("approve" if question.call.args["path"] == path else "reject")


def notices(session):
    return [item.text for item in session.conversation.items if isinstance(item, Notice)]


async def test_an_uncompiled_graph_streams_from_a_synchronous_node(graph):
    session = graph("tool_loop")
    seen = Recorder(session)
    await say(session, "hello")
    assert [event.delta for event in seen.events if event.type == "TEXT_MESSAGE_CONTENT"] == [
        "Hello",
        ", ",
        "world",
        "!",
    ]
    assert await say(session, "tool") == "Result: 5250"
    steps = [(item.name, item.status) for item in session.conversation.items if isinstance(item, Step)]
    assert steps == [("chat", "done"), ("chat", "done"), ("tools", "done"), ("chat", "done")]
    assert (session.usage.input, session.usage.output) == (30, 15)


async def test_a_node_that_fails_is_not_shown_as_done(graph):
    session = graph("tool_loop")
    assert "no such order" in str((await session.send("act raise")).error)
    steps = [(item.name, item.status) for item in session.conversation.items if isinstance(item, Step)]
    assert (steps, cards(session)) == ([("chat", "done"), ("tools", "stopped")], [("act", "failed")])


@pytest.mark.parametrize("path", ["a.txt", "b.txt"])
@pytest.mark.parametrize("name", ["tool_loop", "nested", "per_call", "sync_middleware", "functional", "asking_expert"])
async def test_an_answer_reaches_only_its_own_call(graph, project, name, path):
    session = graph(name)
    run = await take_turn(session, "both", approving(path))
    assert run.status == "success", run.error
    assert project.removed() == [path]
    statuses = {call.args["path"]: call.status for call in calls(session) if call.name == "delete_file"}
    assert statuses == {"a.txt": "rejected", "b.txt": "rejected", path: "done"}
    assert sorted(shown(session)[-1].split()) == ["DELETED", "KEPT"]
    assert len(shown(session)) == 1


async def test_parallel_calls_ask_together_and_a_finished_one_does_not_run_again(graph, project):
    session = graph("tool_loop")
    await session.send("both")
    assert [question.message for question in session.questions] == ["Delete a.txt?", "Delete b.txt?"]
    session.dismiss()
    await say(session, "mixed", "approve")
    assert project.log() == ["multiplied", "removed a.txt"]


async def test_a_no_is_still_false_when_its_node_asks_again(graph, project):
    session = graph("one_at_a_time")
    run = await take_turn(session, "both", approving("b.txt"))
    assert run.status == "success", run.error
    assert project.removed() == ["b.txt"]


async def test_a_no_that_is_kept_in_the_state_is_still_false_after_another_pause(graph, project):
    session = graph("keeps_the_answer")
    await take_turn(session, "go", lambda question: Answer("reject" if question.message == "Delete?" else "approve"))
    assert (shown(session), project.removed()) == (["kept"], [])


async def test_a_call_that_is_approved_by_itself_can_be_edited(graph, project):
    session = graph("per_call")
    run = await take_turn(session, "delete", lambda question: Answer("edit", {"path": "c.txt"}))
    assert (run.status, project.removed()) == ("success", ["c.txt"])


async def test_a_call_that_langgraph_runs_again_is_pointed_out(graph, project):
    session = graph("one_at_a_time")
    await say(session, "mixed", "approve")
    assert project.log() == ["multiplied", "multiplied", "removed a.txt"]
    before, during = notices(session)
    assert "runs multiply again" in before
    assert "multiply is running again" in during


@pytest.mark.parametrize("name", ["hidden_tool_node", "gathered", "gathered_late"])
async def test_calls_that_would_share_an_answer_are_not_asked_about(graph, project, name):
    session = graph(name)
    run = await session.send("both")
    assert (run.status, session.questions, project.removed()) == ("error", [], [])
    assert "as a node of its own" in str(run.error)


async def test_a_cancel_is_never_given_to_the_graph(graph, project):
    session = graph("tool_loop")

    def decide(question):
        return Answer("approve" if question.call.args["path"] == "b.txt" else "cancel")

    assert (await take_turn(session, "delete", decide)).status == "success"
    assert (await take_turn(session, "both", decide)).status == "success"
    assert project.removed() == ["b.txt"]
    assert "result: removed b.txt" in await say(session, "recall")


async def test_a_yes_is_not_used_again_after_its_node_has_failed(graph, project):
    session = graph("fails_after_a_yes")
    await session.send("go")
    (question,) = session.questions
    session.answer(question, Answer("approve"))
    assert "broken after the answer" in str((await session.resume()).error)
    entry = {"interruptId": question.interrupt.id, "status": "resolved", "payload": {"approved": False}}
    request = {"threadId": session.thread_id, "runId": "again", "messages": [], "resume": [entry]}
    frames = [frame async for frame in session.client.run(RunAgentInput.model_validate(request))]
    assert "STALE_INTERRUPT" in str(frames[-1])
    assert project.removed() == ["a.txt"]


async def test_a_breakpoint_is_a_question(graph, project):
    session = graph("with_breakpoint")
    assert (await take_turn(session, "tool", lambda question: Answer("reject"))).status == "success"
    assert (cards(session), project.log()) == ([("multiply", "rejected")], [])
    assert await say(session, "tool", "approve") == "Result: 5250"
    assert project.log() == ["multiplied"]


async def test_a_subgraph_is_a_step_and_its_reply_is_kept_once(graph):
    session = graph("nested")
    await say(session, "tool")
    assert [item.name for item in session.conversation.items if isinstance(item, Step)] == ["inner"]
    expected = "user: tool | call: multiply | result: 5250 | assistant: Result: 5250"
    assert await say(session, "recall") == expected
    await session.retry()
    assert shown(session) == [expected]


async def test_an_agent_inside_a_tool_is_a_subagent(graph):
    session = graph("asking_expert")
    await say(session, "delete", "approve")
    (expert,) = [item for item in session.conversation.items if isinstance(item, Subagent)]
    assert (expert.name, expert.status) == ("expert", "done")
    assert [(call.name, call.owner) for call in calls(session)] == [("expert", None), ("delete_file", expert)]


async def test_messages_that_no_model_wrote_are_shown_once(graph):
    session = graph("no_model")
    for _ in range(2):
        await session.send("go")
        assert shown(session) == ["one", "two", "three"]


async def test_messages_without_a_reducer_get_the_whole_conversation(graph):
    session = graph("no_reducer")
    assert [await say(session, "go") for _ in range(3)] == ["1", "3", "5"]


async def test_parallel_nodes_keep_their_texts_apart(graph):
    session = graph("parallel_models")
    await session.send("go")
    assert sorted(shown(session)) == ["a" * 30, "b" * 30]


async def test_a_stop_ends_a_model_call_in_a_thread(graph):
    session = graph("never_ending")
    await say(session, "hello")
    running = session.send("slow")
    await until(session, lambda: shown(session))
    session.stop()
    assert (await running).status == "stopped"
    # After a restart the thread would be rebuilt, and would have the half-written reply too.
    assert await say(session, "recall") == "user: hello | assistant: Hello, world! | user: slow"


async def test_structured_output_inside_a_node_is_counted_and_is_no_call(graph):
    session = graph("with_router")
    assert await say(session, "hello") == "Hello, world!"
    assert (calls(session), session.usage.input) == ([], 30)


async def test_an_agents_structured_response_is_the_result(graph):
    session = graph("structured")
    run = await session.send("go")
    assert (run.status, run.result) == ("success", {"fine": True})


async def test_a_graph_without_messages_takes_text_or_json(graph):
    session = graph("no_messages")
    assert (await session.send("cats")).result == {"topic": "cats", "joke": "A joke about cats"}
    assert (await session.send('{"topic": "dogs"}')).result["joke"] == "A joke about dogs"
    assert "these keys: topic, joke" in str((await session.send('{"topc": "dogs"}')).error)


async def test_a_rebuilt_state_has_its_types_and_the_keys_that_are_no_input(graph):
    session = graph("typed_state")
    await say(session, "hello")
    await say(session, "hello")
    assert (await session.retry()).status == "success"
    assert session.conversation.state == {"turns": 2, "day": "2000-01-03"}


async def test_state_that_cannot_be_serialized_is_no_failure(graph):
    session = graph("unwritable_state")
    await say(session, "hello")
    assert await say(session, "count") == "2"


async def test_the_context_comes_from_the_forwarded_props(graph):
    assert "needs a Context" in str((await graph("with_context").send("go")).error)
    assert await say(graph("with_context", forwarded_props={"context": {"user": "Ada"}}), "go") == "Ada"
    assert await say(graph("with_context", forwarded_props={"user": "Bo", "other": 1}), "go") == "Bo"
    session = graph("with_context", context={"user": "Cy"})
    assert await say(session, "go") == "Cy"
    assert notices(session) == []


async def test_props_reach_the_input_and_what_has_no_place_is_noticed_once(graph):
    props = {"userId": "u-42", "thread_id": "mine"}
    session = graph("shows_inputs", state={"tier": "gold", "mood": 1}, context={"Page": "home"}, forwarded_props=props)
    for _ in range(2):
        assert await say(session, "go") == repr(["u-42", "u-42", props])
    lost = [notice.partition(" did not reach")[0] for notice in notices(session)]
    assert lost == ['"thread_id" in the props', '"Page" in the context', '"mood" in the state']


@pytest.mark.parametrize("name", ["asks_in_a_subgraph", "asks_beside_a_writer", "asks_in_a_tool"])
async def test_an_edit_reaches_a_paused_step_and_is_not_undone(graph, project, name):
    session = graph(name, state={"tier": "gold", "cart": []})
    assert (await session.send("delete")).status == "interrupt"
    session.set_state({"tier": "silver", "cart": []})
    session.answer(session.questions[0], Answer("approve"))
    assert (await session.resume()).status == "success"
    assert shown(session) == ["silver []"]
    assert session.conversation.state == {"tier": "silver", "cart": []}
    assert project.log().count("wrote") <= 1


async def test_a_graph_without_messages_takes_a_text_file_and_no_other(graph):
    session = graph("text_only")
    files = [Attachment("a.txt", "text/plain", b"tea"), Attachment("dot.png", "image/png", b"dot")]
    assert (await session.send("Read it.", attachments=files)).status == "success"
    assert session.conversation.state == {"question": 'Read it.\n<file name="a.txt">\ntea\n</file>'}
    (notice,) = notices(session)
    assert notice.startswith("dot.png (image/png) did not reach the agent.")


async def test_a_graph_finds_the_frontend_tools_in_its_state(graph):
    session = graph("with_frontend_tools", tools=UI_TOOLS)
    assert "can see the table" in await say(session, "frontend")
    assert session.conversation.state == {}


async def test_synchronous_middleware_runs_and_what_it_catches_is_still_a_failure(graph):
    session = graph("sync_middleware", tools=UI_TOOLS)
    seen = Recorder(session)
    assert await say(session, "act raise") == "Result: It went wrong."
    assert cards(session) == [("act", "failed")]
    assert len(seen.traces("traceback")) == 1
    assert "can see the table" in await say(session, "frontend")


async def test_a_synchronous_prompt_middleware_runs_with_frontend_tools(graph):
    assert "can see the table" in await say(graph("sync_model_middleware", tools=UI_TOOLS), "frontend")


async def test_an_entrypoint_takes_the_text_and_returns_its_result(graph):
    session = graph("counts_letters")
    assert (await session.send("cat")).result == {"letters": 3}
    assert (await session.send("mouse")).result == {"letters": 5}


async def test_the_users_checkpointer_is_the_one_in_use(graph):
    session = graph("with_own_saver")
    await say(session, "go")
    assert await say(session, "go") == "3 True"


async def test_a_synchronous_checkpointer_keeps_the_thread_and_its_questions_over_a_restart(shared, tmp_path, host):
    class Journal(Observer):
        def __init__(self):
            self.records = []

        def record(self, record):
            self.records.append(record)

    project = make_project("langgraph", tmp_path, shared)
    requirements = (PROJECTS / "langgraph/requirements.txt").read_text().split()
    project.use_environment([*requirements, "langgraph-checkpoint-sqlite==3.1.2"], shared)
    first = host(project.target("graphs.py:with_sqlite"))
    journal = Journal()
    first.observe(journal)
    await say(first, "hello")
    await first.send("both")
    await first.aclose()

    second = host(project.target("graphs.py:with_sqlite"))
    second.restore(journal.records)
    for question in second.questions:
        second.answer(question, approving("b.txt")(question))
    assert (await second.resume()).status == "success"
    assert project.removed() == ["b.txt"]
    assert (await say(second, "recall")).count("Hello, world!") == 1


FACTORIES = """
import os
from contextlib import asynccontextmanager

from langgraph.graph import START, MessagesState, StateGraph


def make(config):
    def reply(state, runtime):
        return {"messages": [("ai", f"{os.environ['SHOP']} {sorted(config)} {runtime.store.search(('notes',))}")]}

    return StateGraph(MessagesState).add_node(reply).add_edge(START, "reply").compile()


@asynccontextmanager
async def opened(config):
    yield make(config)
"""


@pytest.mark.parametrize("name", ["make", "opened"])
async def test_a_project_folder_gives_its_factory_a_config_its_variables_and_a_store(shared, tmp_path, host, name):
    make_project("langgraph", tmp_path, shared)
    write(tmp_path / "src/shop/graph.py", FACTORIES)
    write(tmp_path / "settings.env", "SHOP=books\n")
    graphs = {each: f"./src/shop/graph.py:{each}" for each in ("make", "opened")}
    write(tmp_path / "langgraph.json", json.dumps({"dependencies": ["."], "graphs": graphs, "env": "settings.env"}))
    session = host(f"{tmp_path}:{name}")
    assert await say(session, "hello") == "books ['configurable'] []"
    session.new_thread()
    assert await say(session, "hello") == "books ['configurable'] []"
