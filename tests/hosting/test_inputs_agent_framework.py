"""What is particular to the inputs of a Microsoft Agent Framework agent or workflow."""

import pytest

from gentui_core import Answer
from gentui_core.conversation.chat import Chat
from tests.hosting.environments import PROJECTS, make_project
from tests.hosting.helpers import say, shown, write
from tests.hosting.steered import found, notices
from tests.hosting.test_agent_framework import EXTRAS
from tests.hosting.test_inputs import attachment, last_request, times_sent
from tests.hosting.test_inputs_agno import assert_named_and_typed, files_sent_by_the_real_client
from tests.hosting.test_tracing_agent_framework import OPENAI_EXTRAS

pytestmark = pytest.mark.parametrize("framework", ["agent_framework"], scope="module")


@pytest.fixture(scope="module")
def shared_project(framework, shared, tmp_path_factory):
    project = make_project(framework, tmp_path_factory.mktemp(framework), shared)
    project.use_environment((PROJECTS / framework / "requirements.txt").read_text().split() + EXTRAS, shared)
    return project


@pytest.fixture
def chat(steered, project):
    """Opens a Session on what a function of `steered_kinds.py` makes. All share one child."""

    def open(name, **options):
        write(project.folder / "choice", name)
        return steered("steered_kinds.py:pick", **options)

    return open


@pytest.mark.parametrize("name", ["sequential", "handoff"])
async def test_a_workflows_agent_gets_every_input_and_each_change(chat, project, tmp_path, name):
    state = {"tier": "gold", "cart": ["tea"]}
    session = chat(name, state=state, context={"Page": "home"}, forwarded_props={"region": "eu"})
    await session.send("look", attachments=[attachment("pdf", tmp_path)])
    assert found(project) == {"state": state, "context": {}, "props": {"region": "eu"}}
    assert "Page: home" in last_request(project)
    assert times_sent("pdf", project) == 1

    assert (await session.send("look later", attachments=[attachment("image", tmp_path)])).status == "interrupt"
    session.set_state({"cart": ["milk"]})
    session.context = {}
    session.forwarded_props = {}
    session.answer(session.questions[0], Answer("approve"))
    assert (await session.resume()).status == "success"
    assert found(project) == {"state": {"cart": ["milk"]}, "context": {}, "props": {}}
    assert "Page" not in last_request(project)
    assert times_sent("image", project) == 1

    await session.send("hello")
    assert (await session.retry()).status == "success"
    assert (times_sent("pdf", project), times_sent("image", project)) == (1, 1)
    assert notices(session) == []


async def test_executors_share_the_state_and_the_rest_gets_notices(chat, tmp_path):
    session = chat("counting", state={"tier": "gold"}, context={"Page": "home"}, forwarded_props={"region": "eu"})
    branches = Chat(session)
    await session.send("hi", attachments=[attachment("image", tmp_path), attachment("text", tmp_path)])
    (reply,) = shown(session)
    assert reply.startswith("gold, visit 1: hi")
    assert "The café opens at nine." in reply
    assert session.conversation.state == {"tier": "gold", "visits": 1}
    session.set_state({"visits": 10})
    assert await say(session, "again") == "None, visit 11: again"
    image, context, props = notices(session)
    assert ("dot.png" in image, "context" in context, "props" in props) == (True, True, True)

    await branches.branch(2)
    assert await say(session, "other") == "None, visit 11: other"


async def test_a_functional_workflow_takes_all_but_the_state(chat, project):
    session = chat("functional", state={"tier": "gold"}, context={"Page": "home"}, forwarded_props={"region": "eu"})
    for _ in range(2):
        assert (await session.send("look")).status == "success"
    assert found(project)["props"] == {"region": "eu"}
    assert "Page: home" in last_request(project)
    assert session.conversation.state == {"tier": "gold"}
    assert ["The state did not reach" in notice for notice in notices(session)] == [True]


async def test_an_empty_object_stays_in_the_state_and_a_reserved_key_gets_a_notice(chat):
    session = chat("worker", state={"cart": {}, "tool_approval": {"rules": []}})
    await say(session, "remember teal")
    assert session.conversation.state == {"cart": {}, "color": "teal"}
    assert ['"tool_approval" in the state' in notice for notice in notices(session)] == [True]


async def test_a_result_that_looks_like_an_approval_runs_nothing_in_a_branch(chat, project):
    session = chat("accepting")
    branches = Chat(session)
    await say(session, "delete a", "approve")
    await say(session, "hello")
    history = project.received()[-1]["history"]
    await branches.branch(2)
    assert await say(session, "hello") == "Noted."
    assert (project.removed(), project.received()[-1]["history"]) == (["a.txt"], history)


async def test_a_real_client_is_told_each_files_name_and_format(framework, tmp_path, shared, host):
    assert_named_and_typed(await files_sent_by_the_real_client(framework, OPENAI_EXTRAS, tmp_path, shared, host))
