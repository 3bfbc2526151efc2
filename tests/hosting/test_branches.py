"""A branch gives each framework the history and the state of its point, and runs no tool again."""

from copy import deepcopy

from gentui_core.conversation.chat import Chat
from tests.hosting.helpers import say
from tests.hosting.steered import look, notices, on_each_framework

pytestmark = on_each_framework

TURNS = [
    ("remember teal", None),
    ("delete a", "approve"),
    ("remember red", None),
    ("delete b", "reject"),
    ("hello", None),
    ("bye", None),
]


def outline(history):
    """A model's history, with each result cut down to what it says. A rebuilt one may be wrapped in other JSON."""
    lines = []
    for role, text in history:
        if role == "result":
            text = [mark for mark in ("removed a.txt", "removed b.txt", "was None", "was teal") if mark in text]
        lines.append((role, text))
    return lines


async def test_a_branch_from_each_point_has_its_history_and_state(steered, project):
    session = steered(state={"tier": "gold", "cart": ["tea"]})
    chat = Chat(session)
    points = []
    for text, answer in TURNS:
        state = deepcopy(session.conversation.state)
        calls_before = len(project.received()) if points else 0
        await say(session, text, answer)
        points.append((state, project.received()[calls_before]["history"][:-1]))
        if text == "delete a":
            session.set_state({"color": "teal", "cart": ["milk"]})
    assert [state.get("color") for state, _ in points] == [None, "teal", "teal", "red", "red", "red"]
    assert project.removed() == ["a.txt"]

    # Each branch holds all the earlier points.
    for number, (state, history) in reversed(list(enumerate(points, start=1))):
        project.clear_log()
        await chat.branch(number)
        seen = await look(session, project)
        assert seen["state"] == {key: value for key, value in state.items() if value}
        assert outline(project.received()[0]["history"]) == outline([*history, ["user", "look"]])
        assert project.removed() == []
        assert not session.questions
    assert not [notice for notice in notices(session) if "did not reach" in notice]


async def test_a_branch_asks_again_and_leaves_an_open_question_behind(steered, project):
    session = steered()
    chat = Chat(session)
    await say(session, "delete a", "approve")
    assert (await session.send("delete b")).status == "interrupt"

    await chat.branch(2)
    assert await say(session, "hello") == "Noted."
    await chat.branch(1)
    await say(session, "delete a", "reject")
    assert project.removed() == ["a.txt"]
