"""What a plain function and a Client get for the press of a button on a surface."""

from gentui.a2ui.tool import render_tool
from tests.hosting.helpers import shown, write
from tests.hosting.steered import notices
from tests.support.actions import press_of

CLIENT = """
from gentui_core import Emitter

class Show:
    async def run(self, input):
        emit = Emitter(input)
        seen = [[message.role for message in input.messages], list(input.forwarded_props), len(input.context)]
        for event in emit.start() + emit.text(repr(seen)) + emit.finish():
            yield event

client = Show()
"""


async def test_a_function_gets_an_action_as_its_text(host):
    write("agent.py", "def agent(text):\n    return text\n")
    session = host("agent.py")
    session.tools = {"render_a2ui": render_tool()}
    press = press_of("Marguerite")
    await session.send("hello")
    await session.act(press)
    assert shown(session) == [press.action.wording]
    assert notices(session) == []


async def test_a_client_gets_an_action_as_it_was_sent(host):
    write("agent.py", CLIENT)
    session = host("agent.py:client")
    session.tools = {"render_a2ui": render_tool()}
    await session.act(press_of("Marguerite"))
    assert shown(session) == [repr([["assistant", "tool"], ["a2uiAction"], 1])]
