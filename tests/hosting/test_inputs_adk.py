"""What is particular to the inputs of a Google ADK agent."""

import pytest

from gentui_core import Answer
from tests.hosting.helpers import calls, say
from tests.hosting.steered import found, look, notices

pytestmark = pytest.mark.parametrize("framework", ["adk"], scope="module")


async def test_a_prop_names_the_user_and_an_open_question_keeps_its_own(steered):
    session = steered(forwarded_props={"user_id": "u-42"}, state={"user:tier": "gold", "app:tier": "paid"})
    assert await say(session, "look") == "Result: looked as u-42 at ['app:tier', 'user:tier']"
    session.set_state({"tier": "none"})
    assert await say(session, "look") == "Result: looked as u-42 at ['tier']"

    await session.send("look later")
    session.forwarded_props = {"user_id": "u-7"}
    session.answer(session.questions[0], Answer("approve"))
    await session.resume()
    assert "looked as u-42" in calls(session)[-1].result_text
    assert await say(session, "look") == "Result: looked as u-7 at ['tier']"
    assert ["user_id is still u-42" in notice for notice in notices(session)] == [True]


async def test_the_users_own_store_takes_edits_and_is_given_no_props(steered, project):
    props = {"user_id": "u-42", "customer": "a-secret-token"}
    state = {"tier": "gold", "cart": ["tea"]}
    session = steered("steered.py:stored", state=state, context={"Page": "home"}, forwarded_props=props)
    await say(session, "look")
    assert found(project) == {"state": state, "context": {"Page": "home"}, "props": {"customer": "a-secret-token"}}

    session.set_state({"cart": ["milk"]})
    session.context = {}
    session.forwarded_props = {"user_id": "u-7"}
    for _ in range(2):
        assert await look(session, project) == {"state": {"cart": ["milk"]}, "context": {}, "props": {}}
        assert session.conversation.state == {"cart": ["milk"]}
    emptied, same_user = notices(session)
    assert "tier is None" in emptied
    assert "user_id is still u-42" in same_user
    stored = b"".join(file.read_bytes() for file in project.folder.glob("sessions.db*"))
    assert b"milk" in stored
    assert b"a-secret-token" not in stored
