from strands import Agent

from gentui_core import UI_TOOLS, Answer
from gentui_strands import approval_hook, show_table
from tests.strands.helpers import answer, cards, replies
from tests.support.strands_model import Call, ScriptedModel, echo

TABLE = Call("show_table", {"columns": ["a"], "rows": [[1]]})
SHOWN = "The user can see the table (1 rows)."


async def test_the_agent_can_call_the_clients_tools_and_does_not_keep_them(chat):
    agent = Agent(model=ScriptedModel(TABLE, echo))
    session = chat(agent, tools=UI_TOOLS)
    assert (await session.send("go")).status == "success"
    assert (cards(session), replies(session), agent.tool_names) == ([("show_table", "done", SHOWN)], [SHOWN], [])


async def test_a_tool_of_the_agents_keeps_its_name(chat):
    agent = Agent(model=ScriptedModel(TABLE, echo), tools=[show_table])
    session = chat(agent, tools=UI_TOOLS)
    await session.send("go")
    assert (replies(session), agent.tool_names) == ([SHOWN], ["show_table"])


async def test_a_form_a_table_and_an_approval_in_one_batch(chat, delete_file):
    form = Call("show_form", {"schema": {"type": "object", "properties": {"name": {"type": "string"}}}})
    model = ScriptedModel([form, TABLE, Call("delete_file", {"path": "a.txt"})], echo)
    session = chat(Agent(model=model, tools=[delete_file], hooks=[approval_hook("delete_file")]), tools=UI_TOOLS)
    await session.send("go")
    await answer(session, *("approve" if q.yes_or_no else Answer("custom", {"name": "Ada"}) for q in session.questions))
    assert sorted(replies(session)[0].split(" | ")) == [SHOWN, "removed a.txt", '{"name":"Ada"}']
