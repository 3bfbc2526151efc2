import re
import runpy
from pathlib import Path

from gentui_core import Answer
from tests.strands.helpers import answer, cards, replies
from tests.support.strands_model import Call, ScriptedModel, echo

ROOT = Path(__file__).parents[2]


def example(name, *replies):
    make = runpy.run_path(str(ROOT / "gentui-strands" / "examples" / name))["agent"]
    return make(ScriptedModel(*replies, echo))


def documented(index, *replies):
    names = {"__name__": "agent"}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/guides/strands.md").read_text(), re.DOTALL)[index], names)
    names["agent"].model = ScriptedModel(*replies, echo)
    return names["agent"]


async def test_tool_call(chat):
    session = chat(example("tool_call.py", Call("multiply", {"a": 125, "b": 42})))
    await session.send("What is 125 times 42?")
    assert cards(session) == [("multiply", "done", "5250.0")]
    assert list(Path.cwd().iterdir()) == []


async def test_approval(chat):
    calls = Call("delete_file", {"name": "draft-2023.md"}), Call("list_files")
    session = chat(example("tool_call_approval.py", *calls))
    await session.send("Delete the oldest draft")
    assert [question.message for question in session.questions] == ["Delete draft-2023.md?"]
    await answer(session, "approve")
    assert cards(session)[1] == ("list_files", "done", '["draft-2024.md", "report.md"]')


async def test_chart(chat):
    chart = Call("show_chart", {"type": "bar", "x": ["Jan"], "series": [{"name": "Units", "values": [120]}]})
    session = chat(example("chart.py", Call("monthly_sales"), chart))
    await session.send("Chart the monthly sales")
    assert [card[:2] for card in cards(session)] == [("monthly_sales", "done"), ("show_chart", "done")]


async def test_the_manuals_first_agent(chat):
    session = chat(documented(0, Call("delete_file", {"path": "a.txt"})))
    await session.send("Delete a.txt")
    await answer(session, "reject")
    assert replies(session) == ["The user rejected running delete_file."]


async def test_the_manuals_form(chat):
    session = chat(documented(1, Call("book_table")))
    await session.send("Book a table")
    await answer(session, Answer("custom", {"guests": 4}))
    assert replies(session) == ["Booked for 4."]
