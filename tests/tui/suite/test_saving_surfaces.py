"""Saving a conversation in which a surface was used."""

# ruff: noqa: F811

import asyncio
from pathlib import Path

import pytest
import yaml

from gentui.a2ui.tool import render_tool
from gentui.a2ui.tree import tree_of
from gentui.suite.saving.draft import draft_test
from gentui_core import UI_TOOLS, HttpClient, Observer, Session
from tests.support.surfaces import BOOKING, BOOKING_DATA, column, label, surface
from tests.tui.suite.surface_agent import agent, render, result, served  # noqa: F401
from tests.tui.suite.test_surface_turns import pages  # noqa: F401


class Log(Observer):
    def __init__(self):
        self.records = []
        self.requests = []

    def record(self, record):
        self.records.append(record)

    def request(self, input):
        self.requests.append(input)


def node_at(tree, place):
    """The node with an id or, in a template, with `id@scope`."""
    return next(node for node in tree.nodes.values() if place in (node.id, f"{node.id}@{node.scope}"))


@pytest.fixture
def saved(gentui, agent):
    """Says something, fills and presses by the nodes' ids, saves that, runs it, and returns the test's turns."""

    def run(message, values, button, *, tools=(), retry=False, with_records=True):
        log = Log()

        async def talk():
            session = Session(HttpClient(agent.url), tools=tools)
            session.observe(log)
            await session.send(message)
            tree = tree_of(session.conversation.surfaces.by_id["s"].messages)
            for key, value in values.items():
                tree.enter(node_at(tree, key), value)
            await session.act(tree.press(node_at(tree, button)))
            if retry:
                await session.retry()
            await session.aclose()
            return session

        session = asyncio.run(talk())
        records = log.records if with_records else ()
        run.draft = draft_test(session, Path("s.yaml"), agent.url, records=records, requests=log.requests)
        run.draft.save()
        run.sent = agent.actions[-1]["context"]
        agent.actions.clear()
        done = gentui("test", "s.yaml")
        assert done.code == 0, done.out
        return yaml.safe_load(run.draft.text)["tests"][0]["turns"]

    return run


@pytest.mark.parametrize("retry", [False, True])
def test_an_action_is_saved_by_its_labels_and_fails_an_agent_that_forgets_it(saved, gentui, agent, retry):
    first, second = saved("form", {"name": "Ada", "seat": ["out"], "news": True}, "book", retry=retry)
    assert first["expect"]["shows"] == ["Book a table"]
    assert second == {
        "fill": {"Name": "Ada", "Seat": "Terrace", "Send me offers": True},
        "press": "Book",
        "expect": {"shows": ["Thanks, Ada"], "tools": ["show_page"]},
    }
    assert [action["context"] for action in agent.actions] == [saved.sent]
    agent.on_action = lambda action: [result(surface(column(label("a", "Thanks, Bo"))))]
    assert gentui("test", "s.yaml").code == 1


@pytest.mark.parametrize(
    ("page", "values", "button", "press"),
    [
        ("cart", {"amount@/items/1": "3"}, "remove@/items/1", "Remove (Milk)"),
        ("hiding", {}, "confirm", "confirm"),
        ("hiding", {"why": "late"}, "confirm", "Cancel order"),
        ("inputs", {"note": "no", "seats": ["in", "out"], "guests": 3, "start": "2027-03-01T19:30:00"}, "send", "Send"),
    ],
)
def test_the_saved_test_sends_what_the_user_sent(saved, agent, page, values, button, press):
    assert saved(page, values, button)[1]["press"] == press
    assert [action["context"] for action in agent.actions] == [saved.sent]


def test_without_the_records_paths_and_ids_stand_in(saved, agent):
    turn = saved("form", {"name": "Ada", "seat": ["out"]}, "book", with_records=False)[1]
    assert (turn["fill"], turn["press"]) == ({"/name": "Ada", "/seat": ["out"]}, "book")
    assert [action["context"] for action in agent.actions] == [saved.sent]


def test_a_models_own_design_and_the_catalog_are_left_out(saved, agent):
    agent.says["draw"] = [render(BOOKING, BOOKING_DATA)]
    saved("draw", {"name": "Ada"}, "book", tools=(*UI_TOOLS, render_tool()))
    assert "ui_tools: true" in saved.draft.text
    assert "context" not in saved.draft.text and "args" not in saved.draft.text


def test_a_password_is_not_written_even_if_the_agent_shows_it(saved, agent):
    agent.on_action = lambda action: [result(surface(column(label("a", f"Got it: {action['context']['word']}"))))]
    turn = saved("inputs", {"word": "sesame"}, "send")[1]
    assert turn["fill"] == {"Word:": "[redacted]"} and "sesame" not in saved.draft.text
    assert any("under fill" in note.reason for note in saved.draft.notes)
