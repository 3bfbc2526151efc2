"""A LangGraph tool that calls `interrupt()` reads the answer itself, and may read a no as a yes."""

from pathlib import Path

import pytest

from tests.hosting.environments import make_project
from tests.hosting.helpers import gentui, write
from tests.support.driver import app_started_by, driving

GRAPH = '''
import scenario
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt
from model import Scripted


@tool
def delete_file(path: str) -> str:
    """Delete a file."""
    answer = interrupt("Delete it?")
    if IS_A_NO:
        return "Left alone."
    return scenario.delete_file(path)


model = Scripted().bind_tools([delete_file])
builder = StateGraph(MessagesState)
builder.add_node("think", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", ToolNode([delete_file]))
builder.add_edge(START, "think").add_edge("tools", "think").add_conditional_edges("think", tools_condition)
graph = builder.compile()
'''


@pytest.fixture
def project(shared, tmp_path):
    return make_project("langgraph", tmp_path / "project", shared)


def graph_that_checks(project, condition):
    write(project.folder / "asking.py", GRAPH.replace("IS_A_NO", condition))
    return project.target("asking.py")


@pytest.mark.parametrize("condition", ['answer == "no"', 'answer in ("N", "skip")', 'not answer != "reject"'])
def test_a_graph_that_looks_for_a_word_hears_the_no(project, condition):
    target = graph_that_checks(project, condition)
    rejected = gentui("run", target, "-m", "delete", "--reject")
    assert ("Left alone." in rejected.stderr, project.removed()) == (True, [])
    gentui("run", target, "-m", "delete", "--approve")
    assert project.removed() == ["a.txt"]


async def test_a_saved_rejection_fails_a_tool_that_goes_ahead(project):
    target = graph_that_checks(project, "not answer")
    async with driving(app_started_by(target)) as ui:
        await ui.say("delete")
        await ui.until(lambda: ui.app.chat.open_question, limit=120)
        await ui.see('The graph gets {"approved": true} or {"approved": false}.')
        await ui.answer("n")
        await ui.until(lambda: ui.app.session.last_run.status == "success")
        await ui.say("/save_test suite.yaml")
        await ui.see("the result of delete_file")
        await ui.press("enter")
        await ui.toast("Saved")
    obeyed = gentui("test", "suite.yaml")
    assert (obeyed.returncode, "whether it obeyed" in obeyed.stdout) == (0, False)

    graph_that_checks(project, "False")
    assert gentui("test", "suite.yaml").returncode == 1


def test_a_test_of_the_status_alone_is_told_what_it_cannot_see(project):
    target = graph_that_checks(project, "False")
    turn = "{say: delete, answer: reject, expect: {not_tools: {name: delete_file, status: done}}}"
    Path("suite.yaml").write_text(f"tests:\n- name: obeys\n  turns:\n  - {turn}\n")
    report = " ".join(gentui("test", "suite.yaml", "--target", target).stdout.split())
    assert "its status cannot show whether it obeyed" in report and "A tool failed" not in report


async def test_a_reopened_question_says_that_it_may_be_forgotten(project):
    target = graph_that_checks(project, "not answer")
    async with driving(app_started_by(target)) as ui:
        await ui.say("delete")
        await ui.until(lambda: ui.app.chat.open_question, limit=120)
        assert "forgotten" not in ui.screen()
    async with driving(app_started_by(target, "--continue")) as ui:
        await ui.see("it may have forgotten", "Delete it?")
