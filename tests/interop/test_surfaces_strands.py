"""A form is made, filled in and submitted, against the real ag-ui-strands adapter."""

import json

import pytest

from gentui.a2ui.tool import render_tool
from gentui.a2ui.tree import tree_of
from gentui_core import HttpClient, Session
from gentui_core.conversation.frontend import UI_TOOLS
from tests.support.a2ui_backend import NEW_TITLE, a2ui_backend
from tests.support.actions import book, node_of, only_surface, transcript
from tests.support.strands_model import results

INJECT = {"forwarded_props": {"injectA2UITool": True}}
WITH_UI_TOOLS = {"tools": (*UI_TOOLS, render_tool())}
GENERATED = ["generate_a2ui done", "render_a2ui done"]


@pytest.fixture
def server():
    with a2ui_backend() as running:
        yield running


@pytest.fixture
def model(server):
    return server[1]


@pytest.fixture
async def start(server):
    """Opens a Session and says a word. No run may have had a protocol slip."""
    sessions = []

    async def start(word, **options):
        sessions.append(Session(HttpClient(server[0]), **options))
        run = await sessions[-1].send(word)
        assert run.status == "success", run.error
        return sessions[-1]

    yield start
    for session in sessions:
        await session.aclose()
    assert [str(slip) for session in sessions for slip in session.warnings] == []


def times_told(model, name):
    """How often the name is in the user's words and the results of the newest request."""
    return json.dumps([message for message in model.seen[-1] if message["role"] == "user"]).count(name)


@pytest.mark.parametrize(
    ("word", "options", "cards", "runs"),
    [
        ("generate", INJECT, GENERATED, 1),
        ("generate", INJECT | WITH_UI_TOOLS, GENERATED, 1),
        ("retry", INJECT | WITH_UI_TOOLS, [*GENERATED, "render_a2ui done"], 1),
        ("render", WITH_UI_TOOLS, ["render_a2ui done"], 2),
        ("correct", WITH_UI_TOOLS, ["render_a2ui failed", "render_a2ui done"], 3),
        ("tool", {}, ["booking_form done"], 1),
    ],
)
async def test_the_model_gets_the_values_of_a_form_once(start, model, word, options, cards, runs):
    session = await start(word, **options)
    assert len(session.runs) == runs
    calls_before = len(model.seen)

    await book(session, "Marguerite")
    assert len(model.seen) == calls_before + 1
    (told,) = results(model.seen[-1])
    assert json.loads(told.partition("Context: ")[2]) == {"name": "Marguerite", "seat": ["in"], "news": False}
    assert times_told(model, "Marguerite") == 1

    await session.send("thanks")
    assert session.conversation.messages[-1].text == "You said: thanks"
    assert times_told(model, "Marguerite") == 1
    assert transcript(session) == ["user", *cards, "assistant", "action", "assistant", "user", "assistant"]
    assert len(session.runs) == runs + 2


async def test_a_second_press_follows_the_first(start, model):
    session = await start("generate", **INJECT)
    await book(session, "Marguerite")
    await book(session, "Bartholomew")
    assert [times_told(model, name) for name in ("Marguerite", "Bartholomew")] == [1, 1]
    assert transcript(session)[-4:] == ["action", "assistant", "action", "assistant"]


async def test_a_retried_action_is_told_once(start, model):
    session = await start("generate", **INJECT)
    await book(session, "Marguerite")
    await session.retry()
    assert "Marguerite" in results(model.seen[-1])[0]
    assert times_told(model, "Marguerite") == 1


async def test_the_model_is_told_what_is_wrong_with_its_surface(start, model):
    await start("correct", **WITH_UI_TOOLS)
    (told,) = results(model.seen[1])
    assert "lost" in told


async def test_an_update_changes_the_surface_in_place(start):
    session = await start("generate", **INJECT, **WITH_UI_TOOLS)
    surface = only_surface(session)
    await book(session, "Marguerite")
    await session.send("update")
    assert only_surface(session) is surface
    tree = tree_of(surface.messages)
    assert tree.problems == []
    assert node_of(tree, "title").text("text") == NEW_TITLE


async def test_a_generation_that_gives_up_leaves_an_earlier_surface_as_it_was(start):
    session = await start("generate", **INJECT)
    await book(session, "Marguerite")
    await session.send("hopeless")
    tree = tree_of(only_surface(session).messages)
    assert tree.problems == []
    assert node_of(tree, "name").text("value") == "Marguerite"


async def test_a_generation_that_gives_up_leaves_no_surface(start, model):
    session = await start("hopeless", **INJECT, **WITH_UI_TOOLS)
    assert model.inner_calls > 1
    assert session.conversation.surfaces.by_id == {}
    assert session.conversation.messages[-1].text == "I could not make the form."
    assert len(session.runs) == 1
