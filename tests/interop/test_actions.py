"""What each real server does with the press of a button on a surface."""

import pytest

from gentui.a2ui.tool import render_tool
from gentui_core import HttpClient, Notice, Session
from tests.interop.servers import only
from tests.support.actions import press_of, transcript


@pytest.fixture
async def session(backend):
    session = Session(HttpClient(backend.url), tools=[render_tool()])
    await session.send("hello")
    yield session
    await session.aclose()


def times_told(backend):
    """How many of the messages that the model was last sent say what was pressed. Its own replies repeat that."""
    return sum("The user pressed" in text and "Result: " not in text for text in backend.received())


@only(lambda backend: backend.takes_actions)
async def test_the_model_is_told_of_an_action_once(session, backend):
    assert (await session.act(press_of("Marguerite"))).status == "success"
    assert times_told(backend) == 1
    assert (await session.send("hello")).status == "success"
    assert times_told(backend) == 1
    lines = [line for line in transcript(session) if line != "system"]
    assert lines == ["user", "assistant", "action", "assistant", "user", "assistant"]
    assert session.warnings == []


@only(lambda backend: not backend.takes_actions)
async def test_an_action_that_a_server_drops_gets_a_notice_and_the_chat_goes_on(session, backend):
    await session.act(press_of("Marguerite"))
    assert times_told(backend) == 0
    assert isinstance(session.conversation.items[-1], Notice)
    assert (await session.send("hello")).status == "success"
