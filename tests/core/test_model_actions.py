"""The press of a button on a surface, as a bare model is told of it."""

import pytest

from gentui.a2ui.tool import render_tool
from gentui_core import ModelClient, Session
from tests.core.test_models import model  # noqa: F401
from tests.support.actions import press_of, transcript


@pytest.mark.parametrize("address", ["openai://gpt-5-mini", "ollama://qwen3:0.6b"])
async def test_an_action_is_one_message_from_the_user_and_the_catalog_is_only_in_the_tool(model, address):  # noqa: F811
    session = Session(ModelClient(address), tools=[render_tool()], context={"Page": "home"})
    press = press_of("Marguerite")
    await session.send("hello")
    await session.act(press)
    await session.send("thanks")
    await session.aclose()

    sent = [message["content"] for message in model.last.body["messages"] if message["role"] != "assistant"]
    assert sent == ["Context:\n- Page: home", "hello", press.action.wording, "thanks"]
    assert "DateTimeInput" in str(model.last.body["tools"])
    assert transcript(session) == ["user", "assistant", "action", "assistant", "user", "assistant"]
