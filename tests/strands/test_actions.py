"""The press of a button on a surface, and the catalog of components, as the adapter gives them to a model."""

import json
from dataclasses import replace

import pytest
from strands import Agent
from strands.hooks import BeforeInvocationEvent

from gentui.a2ui.tool import render_tool
from gentui_core import FrontendTool
from gentui_core.a2ui.action import Action
from tests.support.actions import press_of, transcript
from tests.support.strands_model import Call, ScriptedModel, echo, results, said


@pytest.mark.parametrize("send_history", [True, False])
async def test_an_action_is_one_message_from_the_user(chat, send_history):
    model = ScriptedModel()
    session = chat(Agent(model=model), send_history=send_history, tools=[render_tool()])
    press = press_of("Marguerite")
    await session.send("hello")
    await session.act(press)
    assert said(model.seen[-1]) == ["hello", press.action.wording]
    await session.send("thanks")
    assert said(model.seen[-1]) == ["hello", press.action.wording, "thanks"]
    assert transcript(session) == ["user", "assistant", "action", "assistant", "user", "assistant"]


async def test_the_prop_for_an_action_is_passed_on_only_if_no_message_says_the_same(chat):
    seen = []

    def note_props(event: BeforeInvocationEvent):
        seen.append("a2uiAction" in event.invocation_state)

    session = chat(Agent(model=ScriptedModel(), hooks=[note_props]))
    await session.act(press_of("Marguerite"))
    await session.send("hello", Action({"name": "book"}).as_props())
    assert seen == [False, True]


async def test_a_real_call_to_a_tool_with_the_actions_name_gets_its_result(chat):
    model = ScriptedModel(Call("log_a2ui_event", {"level": "info"}), echo)
    session = chat(Agent(model=model), tools=[FrontendTool("log_a2ui_event", "Log it.")])
    await session.send("go")
    assert results(model.seen[-1]) == ["ok"]


async def test_a_catalog_that_the_tool_does_not_describe_reaches_the_model(chat):
    model = ScriptedModel()
    session = chat(Agent(model=model), tools=[replace(render_tool(), parameters={"type": "object", "properties": {}})])
    await session.send("hello")
    assert "DateTimeInput" in json.dumps(model.seen[-1])
