"""What is particular to the inputs of an Agno agent or team."""

import pytest

from gentui_core import Answer, Attachment
from tests.hosting.environments import PROJECTS, make_project
from tests.hosting.helpers import say, write
from tests.hosting.steered import found, look, notices
from tests.hosting.test_inputs import FILES, attachment, last_request, times_sent
from tests.hosting.test_tracing_agno import EXTRAS, chat_api
from tests.support.serving import serving

pytestmark = pytest.mark.parametrize("framework", ["agno"], scope="module")


@pytest.fixture
def chat(steered, project):
    """Opens a Session on what a function of `steered.py` makes. All share one child."""

    def open(name, **options):
        write(project.folder / "choice", name)
        return steered("steered.py:pick", **options)

    return open


async def test_a_prop_names_the_user(chat, project):
    session = chat("worker", forwarded_props={"user_id": "u-42"})
    assert await say(session, "look") == "Result: looked as u-42"
    session.forwarded_props = {"user_id": "u-7"}
    assert await say(session, "look") == "Result: looked as u-7"
    assert "looked as u-42" in last_request(project)
    assert notices(session) == []


async def test_a_session_in_the_users_database_takes_edits_and_keeps_its_user(chat, project):
    session = chat("stored", state={"cart": ["tea"]}, forwarded_props={"user_id": "u-42"})
    assert (await look(session, project))["state"] == {"tier": "basic", "cart": ["tea"]}
    session.set_state({"cart": ["milk"]})
    session.forwarded_props = {"user_id": "u-7"}
    for _ in range(2):
        assert await say(session, "look") == "Result: looked as u-42"
        assert found(project)["state"] == session.conversation.state == {"cart": ["milk"]}
    assert last_request(project).count("looked as") == 5
    assert ["user_id is still u-42" in notice for notice in notices(session)] == [True]


async def test_the_model_is_sent_the_context_but_never_a_hidden_dependency(chat, project):
    await say(chat("worker", context={"Page": "checkout"}), "hello")
    assert "checkout" in last_request(project)

    session = chat("with_key", context={"Page": "checkout"})
    for _ in range(2):
        assert (await look(session, project))["context"] == {"Page": "checkout", "key": "kept from the model"}
    assert "kept from the model" not in last_request(project)
    assert ["add_dependencies_to_context" in notice for notice in notices(session)] == [True]


async def test_a_member_gets_every_input_and_an_edit_while_it_waits(chat, project, tmp_path):
    given = {"state": {"tier": "gold", "cart": ["tea"]}, "context": {"Page": "home"}, "props": {"region": "eu"}}
    session = chat("with_member", state=given["state"], context=given["context"], forwarded_props=given["props"])
    await session.send("look", attachments=[attachment("image", tmp_path)])
    assert found(project) == given
    assert all("file" in dict(call["history"]) for call in project.received())

    assert (await session.send("look later")).status == "interrupt"
    session.set_state({"cart": ["milk"]})
    session.context = {"Page": "checkout"}
    session.forwarded_props = {"customer": "u-42"}
    session.answer(session.questions[0], Answer("approve"))
    assert (await session.resume()).status == "success"
    edited = {"state": {"cart": ["milk"]}, "context": {"Page": "checkout"}, "props": {"customer": "u-42"}}
    assert found(project) == edited
    assert session.conversation.state == edited["state"]

    await session.send("look")
    await session.retry()
    assert (found(project), times_sent("image", project)) == (edited, 1)


async def files_sent_by_the_real_client(framework, extras, folder, shared, host):
    """Send `instrumented.py` a PDF, an MP3 and a text file, and return the parts that OpenAI's API got, by type."""
    project = make_project(framework, folder, shared)
    project.use_environment((PROJECTS / framework / "requirements.txt").read_text().split() + extras, shared)
    (folder / "song.mp3").write_bytes(b"ID3\x04" + bytes(40))
    files = [attachment("pdf", folder), Attachment.from_file(folder / "song.mp3"), attachment("text", folder)]
    bodies = []
    with serving(chat_api(bodies)) as url:
        write(folder / "url", url)
        run = await host(project.target("instrumented.py")).send("", attachments=files)
    assert run.status == "success", run.error
    parts = {}
    for message in bodies[0]["messages"][1:]:
        content = message["content"]
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            parts[part["type"]] = part[part["type"]]
    return parts


def assert_named_and_typed(parts):
    assert parts["file"]["filename"] == FILES["pdf"][0]
    assert parts["input_audio"]["format"] == "mp3"
    assert "The café opens at nine." in parts["text"]


async def test_a_real_client_is_told_each_files_name_and_format(framework, tmp_path, shared, host):
    assert_named_and_typed(await files_sent_by_the_real_client(framework, EXTRAS, tmp_path, shared, host))
