"""What is particular to Google ADK."""

import json

import pytest
from ag_ui.core import RunAgentInput

from gentui_core import UI_TOOLS, Answer, Notice, Session, Step, Subagent
from gentui_core.files.contents import contents_of
from gentui_core.headless import take_turn
from tests.hosting.environments import make_project, needs_index
from tests.hosting.helpers import calls, cards, gentui, say, shown, write
from tests.hosting.projects.adk.api import serving_gemini
from tests.strands.helpers import Recorder

pytestmark = needs_index


@pytest.fixture(scope="module")
def project(shared, tmp_path_factory):
    return make_project("adk", tmp_path_factory.mktemp("adk"), shared)


@pytest.fixture
async def chat(project, clients, monkeypatch):
    """Opens a Session on a file whose `root_agent` is this expression, which may use what `kinds.py` has."""
    # A reload from another working folder would start another child.
    monkeypatch.chdir(project.folder)
    sessions = []

    def open(expression, more=""):
        write(project.folder / "target.py", f"from kinds import *\nroot_agent = {expression}\n{more}\n")
        project.clear_log()
        sessions.append(Session(clients.reloaded(project.target("target.py"))))
        return sessions[-1]

    yield open
    assert [str(slip) for session in sessions for slip in session.warnings] == []


def keep_b(question):
    return Answer("reject" if question.call.args["path"] == "b.txt" else "approve")


def items(session, kind):
    return [item for item in session.conversation.items if isinstance(item, kind)]


def notices(session):
    return " ".join(notice.text for notice in items(session, Notice))


async def test_an_app_wins_over_its_root_agent_and_keeps_its_plugins(chat):
    session = chat("assistant()", "app = App(name='shop', root_agent=root_agent, plugins=[Forgiving('forgiving')])")
    seen = Recorder(session)
    assert await say(session, "act raise") == "Result: forgiven"
    assert cards(session) == [("act", "failed")]
    assert any("KeyError" in text for text in seen.traces("traceback"))


async def test_the_session_store_of_a_runner_gets_each_message_once(chat, project):
    session = chat("own_runner()")
    await say(session, "hello")
    session.client.reload()
    assert await say(session, "recall") == "user: hello | assistant: Hello, world!"
    assert b"Hello, world!" in b"".join(file.read_bytes() for file in project.folder.glob("sessions.db*"))


@pytest.mark.parametrize(
    ("kind", "last_reply"),
    [
        ("resumable_app", "DELETED KEPT"),
        ("parallel", None),
        ("parallel_in_a_sequence", "The end."),
        ("parallel_nodes", "The end."),
        ("parallel_single_turns", None),
    ],
)
async def test_two_questions_at_once_each_get_their_answer(chat, project, kind, last_reply):
    session = chat(f"{kind}()")
    await session.send("both")
    assert len(session.questions) == 2
    for question in session.questions:
        session.answer(question, keep_b(question))
    run = await session.resume()
    assert run.status == "success", run.error
    deletions = [call for call in calls(session) if call.name == "delete_file"]
    assert sorted((call.args["path"], call.status) for call in deletions) == [("a.txt", "done"), ("b.txt", "rejected")]
    assert all(call.result_text for call in deletions)
    assert project.removed() == ["a.txt"]
    assert last_reply in (None, shown(session)[-1])


@pytest.mark.parametrize("value", [{"confirmed": "no"}, {"confirmed": 1}, {}, "maybe"])
async def test_only_a_plain_yes_confirms(chat, project, value):
    session = chat("assistant()")
    await session.send("delete")
    entry = {"interruptId": session.questions[0].interrupt.id, "status": "resolved", "payload": value}
    messages = [{"id": "first", "role": "user", "content": "delete"}]
    request = {"threadId": session.thread_id, "runId": "answer", "messages": messages, "resume": [entry]}
    frames = [frame async for frame in session.client.run(RunAgentInput.model_validate(request))]
    assert "KEPT" in str(frames)
    assert project.removed() == []


async def test_the_agent_that_took_over_keeps_the_thread_after_a_reload(chat):
    session = chat("transfer()")
    assert await say(session, "go", "approve") == "expert: removed a.txt"
    assert {step.name for step in items(session, Step)} == {"expert"}
    session.client.reload()
    assert await say(session, "again", "approve") == "expert: removed a.txt"
    assert [name for name, _ in cards(session)] == ["transfer_to_agent", "delete_file", "delete_file"]


async def test_a_task_agent_talks_with_the_user(chat):
    session = chat("task()")
    assert await say(session, "go") == "Which color?"
    assert await say(session, "teal") == "desk: teal"
    assert cards(session) == [("expert", "done"), ("finish_task", "done")]


async def test_nested_and_parallel_agent_tools_keep_their_work_apart(chat):
    session = chat("two_agent_tools()")
    await say(session, "go")
    owners = {agent.name: agent.owner and agent.owner.name for agent in items(session, Subagent)}
    assert owners == {"middle": None, "inner": "middle", "other": None}
    assert sorted(call.owner.name for call in calls(session) if call.name == "multiply") == ["inner", "other"]
    assert session.usage.input == 80


@pytest.mark.parametrize("kind", ["agent_tool_that_fails", "single_turn_that_fails"])
async def test_a_sub_agent_that_fails_is_marked(chat, kind):
    session = chat(f"{kind}()")
    await session.send("go")
    assert cards(session) == [("expert", "failed"), ("act", "failed")]
    assert [agent.status for agent in items(session, Subagent)] == ["failed"]


async def test_an_agent_tool_cannot_ask_and_the_error_has_the_fix(chat, project):
    session = chat("agent_tool_that_asks()")
    await session.send("go")
    (expert,) = items(session, Subagent)
    assert (expert.status, project.removed()) == ("failed", [])
    assert "single_turn" in expert.result
    session = chat("single_turn()")
    assert await say(session, "go", "approve") == "desk: expert: removed a.txt"


async def test_a_sequence_goes_on_from_the_step_that_asked(chat, project):
    session = chat("sequence()")
    await take_turn(session, "go", keep_b)
    assert shown(session) == ["first: 6", "second: removed a.txt", "The end."]
    assert project.log() == ["multiplied", "removed a.txt"]
    assert session.conversation.state == {"last": "The end."}


async def test_a_loop_shows_each_agent_as_a_step(chat):
    session = chat("loop()")
    assert await say(session, "go") == "A draft."
    assert [step.name for step in items(session, Step)] == ["writer", "critic"]


async def test_what_adk_cannot_resume_is_said(chat, project):
    session = chat("after_a_transfer(sequence())")
    await take_turn(session, "go", keep_b)
    assert "ADK resumes second alone" in notices(session)
    session = chat("after_a_transfer(parallel())")
    run = await take_turn(session, "go", lambda question: Answer("approve"))
    assert "without running delete_file" in str(run.error)


async def test_a_workflow_asks_for_input_and_gives_its_output(chat, project):
    session = chat("workflow()")
    seen = Recorder(session)
    await take_turn(session, "go", lambda question: question.call and Answer("approve"))
    (question,) = session.questions
    assert (question.message, question.yes_or_no) == ("Which color?", False)
    session.answer(question, Answer("custom", "teal"))
    assert (await session.resume()).status == "success"
    assert seen.events[-1].result == {"color": "teal"}
    assert project.log() == ["multiplied", "removed a.txt"]


async def test_a_cancelled_request_for_input_ends_the_workflow(chat):
    session = chat("workflow()")
    run = await take_turn(session, "go", lambda question: Answer("approve" if question.call else "cancel"))
    assert run.status == "cancelled"
    assert "publish" not in [step.name for step in items(session, Step)]
    assert (await session.send("again")).status == "interrupt"


@pytest.mark.parametrize(("decision", "removed"), [("approve", ["a.txt"]), ("reject", []), ("cancel", [])])
async def test_a_tool_that_is_a_node_waits_for_its_answer(chat, project, decision, removed):
    session = chat("workflow_with_a_tool()")
    await session.send("go")
    (question,) = session.questions
    assert "a.txt" in json.dumps(question.details)
    session.answer(question, Answer(decision))
    await session.resume()
    assert project.removed() == removed


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("workflow_that_fails", "no such order"), ("refusal", "The prompt was blocked."), ("signs_in", "sign in")],
)
async def test_a_run_that_cannot_go_on_fails_with_the_cause(chat, kind, cause):
    run = await chat(f"{kind}()").send("go")
    assert run.status == "error"
    assert cause in str(run.error)


@pytest.mark.parametrize("kind", ["beside_a_client_tool", "with_a_client_tool"])
async def test_the_model_waits_for_a_client_tool_beside_other_calls(chat, kind):
    session = chat(f"{kind}()")
    session.tools = {tool.name: tool for tool in UI_TOOLS}
    await say(session, "go", "approve")
    assert {status for _, status in cards(session)} == {"done"}
    assert session.usage.input == 20


async def test_the_user_gives_the_result_of_a_long_running_tool_that_has_none(chat):
    session = chat("choice()")
    await session.send("go")
    (question,) = session.questions
    assert [option.label for option in question.choices] == ["teal", "red"]
    session.answer(question, Answer("custom", "red"))
    await session.resume()
    assert (shown(session), cards(session)) == (["desk: red"], [("get_user_choice", "done")])
    assert await say(chat("long_running()"), "go") == "desk: {'status': 'started'}"


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        (Answer("approve"), "5 days"),
        (Answer("custom", {"confirmed": True, "payload": {"days": 2}}), "2 days"),
        (Answer("reject"), "no leave"),
    ],
)
async def test_a_tool_that_asks_by_itself_gets_the_answer_and_its_payload(chat, answer, result):
    session = chat("asks_in_the_tool()")
    await session.send("go")
    (question,) = session.questions
    assert (question.message, question.details) == ("How many days?", {"payload": {"days": 5}})
    session.answer(question, answer)
    await session.resume()
    assert [json.loads(call.result_text) for call in calls(session)] == [{"result": result}]


async def test_an_output_schema_gives_a_result(chat):
    session = chat("structured()")
    seen = Recorder(session)
    await say(session, "go")
    assert seen.events[-1].result == {"name": "Oslo"}


async def test_a_reply_that_a_callback_replaces_is_shown_too(chat):
    session = chat("rewritten()")
    await session.send("hello")
    assert shown(session) == ["Hello, world!", "Redacted."]


@pytest.fixture
def gemini(monkeypatch):
    with serving_gemini(monkeypatch) as server:
        yield server


@pytest.fixture
def created(gemini, project, tmp_path):
    """A folder that holds an agent's package, laid out as `adk create` does it."""
    (tmp_path / ".venv").symlink_to(project.folder / ".venv")
    package = tmp_path / "my_agent"
    write(package / "__init__.py", "from . import agent\n")
    write(package / "tools.py", "def multiply(a: int, b: int) -> dict:\n    return {'product': a * b}\n")
    source = [
        "from google.adk.agents import Agent",
        "from .tools import multiply",
        "root_agent = Agent(model='gemini-2.5-flash', name='root_agent', tools=[multiply])",
    ]
    write(package / "agent.py", "\n".join(source))
    base_url = f"http://127.0.0.1:{gemini.server_port}"
    write(package / ".env", f"GOOGLE_GEMINI_BASE_URL={base_url}\nGOOGLE_API_KEY=dummy-key\n")
    return tmp_path


@pytest.mark.parametrize("target", ["my_agent/", "."])
def test_a_created_project_runs_with_its_env_file(created, gemini, target):
    done = gentui("run", target, "-m", "hello", cwd=created)
    assert (done.returncode, done.stdout.strip()) == (0, "Hello from Gemini."), done.stderr
    assert [key for key, _ in gemini.requests] == ["dummy-key"]


async def test_gemini_streams_and_is_sent_the_same_history_after_a_rebuild(created, gemini, host):
    session = host(f"{created}/my_agent")
    seen = Recorder(session)
    assert await say(session, "multiply") == "Hello from Gemini."
    deltas = [event.delta for event in seen.events if event.type == "TEXT_MESSAGE_CONTENT"]
    assert (deltas, shown(session, "reasoning")) == (["Hello", " from Gemini."], ["Hmm."])
    assert (session.usage.input, session.usage.output) == (14, 6)
    await say(session, "hello")
    await session.retry()
    kept, rebuilt = (body["contents"] for _, body in gemini.requests[-2:])
    for content in kept:
        content["parts"] = [part for part in content["parts"] if not part.get("thought")]
    assert rebuilt == kept
    assert "MAX_TOKENS" in str((await session.send("long")).error)


async def test_a_missing_key_is_named(created, gemini, host):
    env_file = created / "my_agent" / ".env"
    env_file.write_text(env_file.read_text().replace("GOOGLE_API_KEY=dummy-key", ""))
    run = await host(f"{created}/my_agent").send("hello")
    assert "API key" in str(run.error)
    assert gemini.requests == []


LISTS_MODULES = """\
import sys
from agent import agent
from google.genai import types

def list_modules(callback_context):
    return types.ModelContent(" ".join(sys.modules))

agent.before_agent_callback = list_modules
"""


async def test_a_plain_agent_starts_without_the_web_server_and_oauth(host, project):
    """Each of them adds over 0.1 s to the first reply."""
    write(project.folder / "lists_modules.py", LISTS_MODULES)
    session = host(project.target("lists_modules.py"))
    await say(session, "hello")
    modules = set(shown(session)[0].split())
    assert "ag_ui_adk.adk_agent" in modules
    assert not modules & {"fastapi.applications", "authlib.oauth2"}


async def test_an_image_in_a_reply_is_a_file_also_for_the_model_of_a_rebuilt_thread(chat, project):
    session = chat("painter()")
    await session.send("hello")
    (file,) = contents_of(session.conversation.messages[-1]).files
    assert (file.mime_type, file.read()) == ("image/png", b"a picture")
    await session.send("count")
    live = project.received()[-1]["history"]
    await session.retry()
    assert project.received()[-1]["history"] == live
    assert [role for role, _ in live] == ["user", "assistant", "file", "user"]
