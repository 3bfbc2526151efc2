"""Strands' private names: the ones that we use still exist, and one module holds every use."""

import ast
import re
from importlib.metadata import version
from pathlib import Path

import pytest
import strands
from strands import Agent
from strands.hooks import BeforeToolCallEvent
from strands.interrupt import InterruptException, PendingToolExecution
from strands.multiagent import GraphBuilder, Swarm

import gentui_strands
from gentui_strands.private_api import idle_team_state, is_from_before_tool_call
from tests.support.strands_model import ScriptedModel

PACKAGE = Path(gentui_strands.__file__).parent
PRIVATE_API = PACKAGE / "private_api.py"
PRIVATE_NAME = re.compile(r"\b_[A-Za-z]\w*")

# With the members that we reach through a private attribute, which are no more promised than it is.
ATTRIBUTES = [
    "Agent._interrupt_state.activated",
    "Agent._interrupt_state.deactivate",
    "Agent._interrupt_state.pending_tool_execution",
    "Agent._intervention_registry.handlers",
    "Agent._session_manager",
    "Graph._interrupt_state.activated",
    "Graph._interrupt_state.deactivate",
    "Graph._interrupt_state.pending_tool_execution",
    "Swarm._interrupt_state.activated",
    "Swarm._interrupt_state.deactivate",
    "Swarm._interrupt_state.pending_tool_execution",
    "PendingToolExecution.completed_tool_results",
    "models._provider_name._model_key",
]


def gone(name):
    return f"Strands {version('strands-agents')} no longer has {name}. Adapt gentui_strands/private_api.py."


def make(kind):
    if kind == "models":
        return strands.models
    if kind == "PendingToolExecution":
        return PendingToolExecution({"role": "assistant", "content": []}, [])
    agent = Agent(model=ScriptedModel("hello"))
    if kind == "Agent":
        return agent
    if kind == "Swarm":
        return Swarm([agent])
    builder = GraphBuilder()
    builder.add_node(agent, "only")
    builder.set_max_node_executions(1)
    return builder.build()


def key_paths(state, prefix=""):
    for key, value in state.items():
        yield f"{prefix}[{key!r}]"
        if isinstance(value, dict):
            yield from key_paths(value, f"{prefix}[{key!r}]")


@pytest.mark.parametrize("path", ATTRIBUTES)
def test_strands_still_has_the_attribute(path):
    name, *attributes = path.split(".")
    value = make(name)
    for attribute in attributes:
        name += f".{attribute}"
        if not hasattr(value, attribute):
            pytest.fail(gone(name))
        value = getattr(value, attribute)


@pytest.mark.parametrize("kind", ["Graph", "Swarm"])
def test_a_teams_state_still_has_the_keys_that_reset_it(kind):
    present = set(key_paths(make(kind).serialize_state()))
    for path in key_paths(idle_team_state()):
        if path not in present:
            pytest.fail(gone(f"{kind}.serialize_state(){path}"))


def test_an_interrupts_id_still_says_that_it_came_before_a_tool_call():
    use = {"toolUseId": "call-1", "name": "delete_file", "input": {}}
    event = BeforeToolCallEvent(agent=make("Agent"), selected_tool=None, tool_use=use, invocation_state={})
    with pytest.raises(InterruptException) as raised:
        event.interrupt("approval")
    assert is_from_before_tool_call(raised.value.interrupt.id), gone("the id prefix v1:before_tool_call:")


@pytest.fixture(scope="module")
def names_in_strands():
    files = Path(strands.__file__).parent.rglob("*.py")
    return {name for file in files for name in PRIVATE_NAME.findall(file.read_text(encoding="utf-8"))}


def private_names_used(source, names_in_strands):
    """The private names of others that the source imports, reaches, overrides or spells in a string."""
    tree = ast.parse(source)
    found = set()
    from_strands = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                if path.partition(".")[0] == "strands":
                    found.update(PRIVATE_NAME.findall(path))
                    from_strands.add(alias.asname or alias.name.partition(".")[0])
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
            found.update(PRIVATE_NAME.findall(node.attr))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and " " not in node.value:
            found.update(set(PRIVATE_NAME.findall(node.value)) & names_in_strands)
        elif isinstance(node, ast.ClassDef):
            bases = {ast.unparse(base).partition(".")[0] for base in node.bases}
            if bases & from_strands:
                found.update(set(PRIVATE_NAME.findall(ast.unparse(node))) & names_in_strands)
    return found


def test_no_other_module_uses_a_private_name(names_in_strands):
    uses = [
        f"{file.name} uses {name}"
        for file in sorted(PACKAGE.rglob("*.py"))
        if file != PRIVATE_API
        for name in sorted(private_names_used(file.read_bytes(), names_in_strands))
    ]
    assert not uses, f"Move each use of a private name into gentui_strands/private_api.py: {'; '.join(uses)}"


def test_each_private_name_that_we_use_is_checked_here(names_in_strands):
    checked = set(PRIVATE_NAME.findall(" ".join([*ATTRIBUTES, *key_paths(idle_team_state())])))
    assert private_names_used(PRIVATE_API.read_bytes(), names_in_strands | checked) == checked


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("event.agent._session_manager", "_session_manager"),
        ("self._root._session_manager", "_session_manager"),
        ("getattr(agent, '_session_manager', None)", "_session_manager"),
        ("vars(agent)['_session_manager']", "_session_manager"),
        ("from strands.interrupt import _InterruptState", "_InterruptState"),
        ("from strands.types._events import TypedEvent", "_events"),
        ("import strands.types._events", "_events"),
        ("import_module('strands.types._events')", "_events"),
        ("from strands import Agent\nclass Mine(Agent):\n def get(self): self._session_manager", "_session_manager"),
    ],
)
def test_the_search_finds_each_way_to_use_one(source, name):
    assert private_names_used(source, {name}) == {name}
