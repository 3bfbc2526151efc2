"""Picks the agent out of a module."""

from __future__ import annotations

import inspect
import sys
from types import ModuleType
from typing import Any, NamedTuple

from gentui_host.errors import HostError
from gentui_host.framework import is_instance
from gentui_host.frameworks import all_frameworks, framework_of
from gentui_host.frameworks.function import Function, takes

_AGENT_NAMES = ("agent", "root_agent", "graph", "app", "team", "workflow", "client")
_FUNCTION_NAMES = ("agent", "chat", "reply", "respond")
_FACTORY_NAMES = ("agent", "create_agent", "make_agent", "build_agent", "create_graph", "make_graph", "build_graph")
# Frameworks that we do not run, by their top package.
_OTHER_FRAMEWORKS = {
    "llama_index": "LlamaIndex",
    "workflows": "LlamaIndex",
    "crewai": "CrewAI",
    "autogen": "AG2",
    "ag2": "AG2",
    "autogen_agentchat": "AutoGen",
    "smolagents": "smolagents",
    "haystack": "Haystack",
    "dspy": "DSPy",
    "semantic_kernel": "Semantic Kernel",
    "langchain_core": "LangChain",
}
_WRAP_IT = (
    "Wrap it in a function that takes the user's message and returns the reply. "
    "docs/guides/other-frameworks.md has examples."
)
_ADD_AN_AGENT = (
    "Add `agent = Agent(...)` or `def agent(text): ...` at the top level of the file, outside any `if __name__` block."
)
_MISSING = object()


class Found(NamedTuple):
    name: str
    value: Any
    """An agent, or a factory."""


def is_factory(value: Any) -> bool:
    """Return whether `value` is to be called for the agent. LangGraph's factories take a `config`."""
    if not callable(value):
        return False
    if takes_config(value):
        return True
    return framework_of(value) is None and _other_framework_of(value) is None and takes(value)


def takes_config(function: Any) -> bool:
    if not Function.accepts(function):
        return False
    first = next(iter(inspect.signature(function).parameters.values()))
    return first.name == "config" or "RunnableConfig" in str(first.annotation)


def cannot_run(subject: str, value: object, fix: str = "") -> HostError:
    """Return the error for an object that nothing here runs. `subject` begins the title, as in `"x" in agent.py`."""
    kind = type(value).__name__
    other = _other_framework_of(value)
    if other is not None:
        return HostError(f"{subject} is {other}'s {kind}, which Gentui cannot run by itself", fix=_WRAP_IT)
    if inspect.isfunction(value):
        return HostError(
            f"{subject} has parameters that Gentui cannot fill",
            f"Its parameters are {', '.join(inspect.signature(value).parameters) or 'none'}.",
            "Take the user's message first. Give the others defaults, unless they are state, context, props or files.",
        )
    names = ", ".join(framework.name for framework in all_frameworks() if framework.agent_classes)
    detail = (
        f"Its type is {kind}. Gentui runs a framework's agent ({names}), a Client, "
        "or a function that takes the user's message and returns the reply."
    )
    return HostError(f"{subject} is not an agent", detail, fix or _WRAP_IT)


class AgentFinder:
    """Looks through one module. `location` is the file or module as the user wrote it."""

    def __init__(self, module: ModuleType, location: str) -> None:
        self._module = module
        self._location = location
        self._values = {name: value for name, value in vars(module).items() if not name.startswith("__")}

    def named(self, name: str) -> Found:
        value: Any = self._module
        for part in name.split("."):
            value = getattr(value, part, _MISSING)
        if value is _MISSING:
            raise HostError(f'{self._location} has nothing named "{name}"', fix=self._suggestion())
        if framework_of(value) is None and not is_factory(value):
            fix = self._suggestion() if self._candidates() else ""
            raise cannot_run(f'"{name}" in {self._location}', value, fix)
        return Found(name, value)

    def obvious(self, handed_over: list[object]) -> Found:
        """Return the agent that the module must mean, or raise HostError with the names to choose from."""
        if handed_over:
            # An adapter that is given to GentUI has first handed over its own agent.
            handed = [value for value in handed_over if not _is_strands_adapter(value)]
            if len(handed) == 1:
                return Found("", handed[0])
        agents = self._agents()
        names = self._best_agents(agents) if agents else self._best_functions()
        if len(names) == 1:
            return self.named(names[0])
        if names:
            raise HostError(f"{self._location} has several agents", fix=self._suggestion())
        for name in self._unsupported_agents():
            return self.named(name)
        fix = _ADD_AN_AGENT
        if functions := self._candidates():
            fix += (
                f"\nIf one of its functions ({', '.join(functions)}) is the agent or returns it, "
                f"name that function, as in {self._location}:{functions[0]}."
            )
        raise HostError(f"Gentui found no agent in {self._location}", fix=fix)

    def _agents(self) -> dict[str, Any]:
        """Return the module's agents and Clients. One that has two names is listed once, under the more usual."""
        usual_first = sorted(self._values, key=lambda name: name not in _AGENT_NAMES)
        names: dict[int, str] = {}
        for name in usual_first:
            value = self._values[name]
            if framework_of(value) not in (None, Function) and not _is_strands_adapter(value):
                names.setdefault(id(value), name)
        return {name: value for name, value in self._values.items() if name in names.values()}

    def _best_agents(self, agents: dict[str, Any]) -> list[str]:
        """Narrow the agents down: to the only team, to those with usual names, or to those that lead the others."""
        team_classes = tuple(path for framework in all_frameworks() for path in framework.team_classes)
        builder_classes = tuple(path for framework in all_frameworks() for path in framework.builder_classes)
        built = [name for name, value in agents.items() if not is_instance(value, builder_classes)]
        names = built or list(agents)
        teams = [name for name in names if is_instance(agents[name], team_classes)]
        if len(teams) == 1:
            return teams
        usual = [name for name in names if name in _AGENT_NAMES]
        if not usual and "agent" in self._own_functions():
            return ["agent"]
        return usual or _leaders({name: agents[name] for name in names}) or names

    def _best_functions(self) -> list[str]:
        """Return the functions that may be the target of a module with no agent."""
        functions = self._own_functions()
        factories = [name for name in functions if name in _FACTORY_NAMES and is_factory(functions[name])]
        replying = [name for name in functions if not is_factory(functions[name])]
        usual = factories + [name for name in replying if name in _FUNCTION_NAMES]
        if "agent" in usual:
            return ["agent"]
        if usual:
            return usual
        # Beside a framework, a lone function is likely to be a tool, which must not be run on the user's text.
        if len(functions) == 1 and not _has_imported_a_framework():
            return replying
        return []

    def _own_functions(self) -> dict[str, Any]:
        """Return the module's public functions that could be a target. An imported one counts only as `agent`."""
        functions = {}
        for name, value in self._values.items():
            is_own = inspect.isfunction(value) and value.__module__ == self._module.__name__
            if name.startswith("_") or not (is_own or name == "agent"):
                continue
            if Function.accepts(value) or is_factory(value):
                functions[name] = value
        return functions

    def _unsupported_agents(self) -> list[str]:
        """Return the names that are meant as the agent, though nothing here runs them. The likeliest come first."""
        others = [name for name, value in self._values.items() if _other_framework_of(value) is not None]
        others.sort(key=lambda name: name not in (*_AGENT_NAMES, "crew", "flow", "chain"))
        if "agent" in self._values:
            return ["agent", *others]
        return others

    def _candidates(self) -> list[str]:
        agents = list(self._agents())
        functions = self._own_functions()
        if agents or _has_imported_a_framework():
            return agents + [name for name, value in functions.items() if is_factory(value)]
        return list(functions)

    def _suggestion(self) -> str:
        names = self._candidates()
        if not names:
            return _ADD_AN_AGENT
        if len(names) == 1:
            return f"Did you mean {self._location}:{names[0]}?"
        return f"Name one of {', '.join(names)}, as in {self._location}:{names[0]}."


def _leaders(agents: dict[str, Any]) -> list[str]:
    """Return the names of the agents that are no other's member."""
    members: set[int] = set()
    for agent in agents.values():
        framework = framework_of(agent)
        assert framework is not None
        members.update(id(member) for member in framework.members_of(agent))
    return [name for name, agent in agents.items() if id(agent) not in members]


def _is_strands_adapter(value: object) -> bool:
    return is_instance(value, ("gentui_strands.client.StrandsAGUIAdapter",))


def _other_framework_of(value: object) -> str | None:
    for base in type(value).__mro__:
        package = str(base.__module__).partition(".")[0]
        if package in _OTHER_FRAMEWORKS:
            return _OTHER_FRAMEWORKS[package]
    return None


def _has_imported_a_framework() -> bool:
    modules = list(_OTHER_FRAMEWORKS)
    for framework in all_frameworks():
        modules += [path.rpartition(".")[0] for path in framework.agent_classes]
    return any(module in sys.modules for module in modules)
