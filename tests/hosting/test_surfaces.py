"""Each framework can show a surface, and its model is told once of what the user does there."""

import json

import pytest

from gentui.a2ui.tool import render_tool
from gentui_core import Answer, Observer
from gentui_core.conversation.chat import Chat
from tests.hosting.environments import FRAMEWORKS
from tests.hosting.helpers import cards, say
from tests.hosting.steered import notices
from tests.support.actions import book, press_of, transcript
from tests.support.surfaces import BOOKING, BOOKING_DATA, surface

pytestmark = pytest.mark.parametrize("framework", FRAMEWORKS, scope="module")


class Journal(Observer):
    def __init__(self):
        self.records = []

    def record(self, record):
        self.records.append(record)


@pytest.fixture(autouse=True)
def form(project):
    call = {"surfaceId": "s", "components": BOOKING, "data": BOOKING_DATA}
    envelope = {"a2ui_operations": surface(BOOKING, BOOKING_DATA)}
    (project.folder / "form.json").write_text(json.dumps({"call": call, "envelope": envelope}))


def bookings(project):
    """The name in each action of the model's newest request."""
    history = project.received()[-1]["history"]
    assert ["call", "log_a2ui_event"] not in history
    actions = [text for role, text in history if role == "user" and "The user pressed" in text]
    return [json.loads(text.partition("Context: ")[2])["name"] for text in actions]


@pytest.mark.parametrize("result", ["text", "data"])
async def test_a_tools_result_is_a_surface_whose_action_the_model_reads_once(steered, project, result):
    session = steered("agent.py")
    await say(session, f"act form as {result}")
    await book(session, "Marguerite")
    assert bookings(project) == ["Marguerite"]
    await book(session, "Bartholomew")
    assert await say(session, "count") == "4"
    assert bookings(project) == ["Marguerite", "Bartholomew"]
    turns = ["user", "act done", "assistant", "action", "assistant", "action", "assistant", "user", "assistant"]
    assert transcript(session) == turns


async def test_the_model_composes_a_surface_and_is_sent_the_catalog_only_in_the_tool(steered, project):
    tool = render_tool()
    session = steered("agent.py", tools=[tool])
    assert "rendered" in await say(session, "render")
    assert cards(session) == [("render_a2ui", "done")]
    await book(session, "Marguerite")
    assert bookings(project) == ["Marguerite"]
    assert notices(session) == []

    request = project.received()[-1]
    (offered,) = [each["parameters"] for each in request["tools"] if each["name"] == "render_a2ui"]
    components = offered["properties"]["components"]
    assert components["description"] == tool.parameters["properties"]["components"]["description"]
    # A strict schema would let the model write only empty objects.
    for schema in (components["items"], offered["properties"]["data"]):
        assert schema.get("additionalProperties") is not False
    assert "DateTimeInput" not in json.dumps([request["system"], request["history"]])


async def test_an_action_can_lead_to_another_surface_and_to_a_question(steered, project):
    session = steered("agent.py", tools=[render_tool()])
    await say(session, "render")
    await book(session, "render")
    assert cards(session) == [("render_a2ui", "done"), ("render_a2ui", "done")]

    assert (await session.act(press_of("delete"))).status == "interrupt"
    session.answer(session.questions[0], Answer("approve"))
    assert (await session.resume()).status == "success"
    assert project.removed() == ["a.txt"]
    assert bookings(project) == ["render", "delete"]
    assert transcript(session)[-3:] == ["action", "delete_file done", "assistant"]


async def test_an_action_is_told_once_after_a_retry_a_reload_and_a_branch(steered, project, clients):
    session = steered("agent.py")
    chat = Chat(session)
    await say(session, "act form as text")
    await book(session, "Marguerite")
    assert (await session.retry()).status == "success"
    assert bookings(project) == ["Marguerite"]

    clients.reloaded(project.target())
    await book(session, "Bartholomew")
    assert bookings(project) == ["Marguerite", "Bartholomew"]

    await chat.branch(3)
    await book(session, "Cornelius")
    assert bookings(project) == ["Marguerite", "Cornelius"]
    assert transcript(session).count("action") == 2
    assert notices(session) == []


async def test_a_thread_that_is_opened_again_keeps_its_actions(steered, project, clients):
    first = steered("agent.py")
    journal = Journal()
    first.observe(journal)
    await say(first, "act form as text")
    await book(first, "Marguerite")

    clients.reloaded(project.target())
    session = steered("agent.py")
    session.restore(journal.records)
    await book(session, "Bartholomew")
    assert bookings(project) == ["Marguerite", "Bartholomew"]
    assert transcript(session)[3:] == ["action", "assistant", "action", "assistant"]
