"""What is particular to the inputs of an agent of the OpenAI Agents SDK."""

import pytest

from gentui_core import Answer
from tests.hosting.projects.openai_agents.api import Api, call, text
from tests.hosting.steered import found, look, notices
from tests.hosting.test_inputs import FILES, attachment

pytestmark = pytest.mark.parametrize("framework", ["openai_agents"], scope="module")


@pytest.mark.parametrize("factory", ["with_dataclass", "with_model"])
async def test_props_and_state_fill_a_typed_context(steered, project, factory):
    props = {"customer": "u-42", "region": "eu"}
    session = steered(f"steered.py:{factory}", state={"tier": "gold"}, forwarded_props=props)
    for _ in range(2):
        assert await look(session, project) == {"state": {"tier": "gold"}, "context": {}, "props": {"customer": "u-42"}}
    assert session.conversation.state == {"tier": "gold"}
    assert ['"region" in the props' in notice for notice in notices(session)] == [True]

    await session.send("look later")
    session.set_state({"cart": 3})
    session.answer(session.questions[0], Answer("approve"))
    assert "cannot make the agent's context" in str((await session.resume()).error)
    session.set_state({"cart": ["milk"]})
    session.answer(session.questions[0], Answer("approve"))
    assert (await session.resume()).status == "success"
    assert found(project)["state"] == {"tier": "basic", "cart": ["milk"]}


async def test_a_key_that_the_context_cannot_hold_gets_a_notice(steered, project):
    state = {"customer": "u-1", "color": "teal"}
    session = steered("steered.py:with_model", state=state, forwarded_props={"customer": "u-2"})
    assert (await look(session, project))["props"] == {"customer": "u-1"}
    hidden_prop, unknown_key = notices(session)
    assert '"customer" in the props' in hidden_prop
    assert '"color" in the state' in unknown_key


async def test_each_real_api_gets_the_files_that_it_takes(project, host, tmp_path, monkeypatch):
    files = [attachment(kind, tmp_path) for kind in FILES]
    with Api() as api:
        monkeypatch.setenv("OPENAI_BASE_URL", api.url)
        monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        session = host(project.target("desk.py"))
        session.context = {"Page": "home"}
        api.will(call("transfer_to_local"), text("One."), text("Two."))
        await session.send("go", attachments=files)
        responses = api.requests[0]
        await session.send("again", attachments=files)
        chat = api.requests[-1]
        api.shutdown()

    _, image, pdf, missing_audio, notes = responses["input"][0]["content"]
    assert (image["type"], pdf["type"], pdf["filename"]) == ("input_image", "input_file", FILES["pdf"][0])
    assert "could not be passed on" in missing_audio["text"]
    assert "The café opens at nine." in notes["text"]
    assert ["hello.wav" in notice for notice in notices(session)] == [True]
    assert [part["type"] for part in chat["messages"][-1]["content"]] == [
        "text",
        "image_url",
        "file",
        "input_audio",
        "text",
    ]
    assert "Page: home" in responses["instructions"]
    assert "Page: home" in chat["messages"][0]["content"]
