"""What a file in `frameworks/` provides."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar

from gentui_host.errors import user_traceback

Request = dict[str, Any]
"""A RunAgentInput as it travels, with camelCase keys."""

trace_sink: ContextVar[Callable[[str, str], None] | None] = ContextVar("gentui_trace_sink", default=None)
start_sink: ContextVar[Callable[[], None] | None] = ContextVar("gentui_start_sink", default=None)


@dataclass(frozen=True)
class Source:
    """An agent, and the way to get another that shares nothing with it."""

    agent: Any
    is_factory: bool
    make_another: Callable[[], Awaitable[Any]]
    """Calls the factory again or, if the target is no factory, imports the user's modules again."""
    module: ModuleType | None = None
    """The target's module, in which the user may have put what the agent needs to run."""


class Framework(ABC):
    """Runs one agent of one framework, for any number of threads at once.

    The file must be importable where its framework is not installed, so it imports that inside its functions.
    """

    name: ClassVar[str]
    agent_classes: ClassVar[tuple[str, ...]] = ()
    """The classes that it runs, each as `module.Name`."""
    team_classes: ClassVar[tuple[str, ...]] = ()
    """More that it runs, which hold other agents. In a file with one team, that is the target."""
    builder_classes: ClassVar[tuple[str, ...]] = ()
    """More that it runs, from which an agent is made. One is the target only in a file with no agent."""
    adapter: ClassVar[dict[str, str]] = {}
    """The modules that it needs beside the framework, each with the requirement that installs it."""
    manages_threads: ClassVar[bool] = False
    """Whether one instance serves every thread of a factory, and takes each new agent through `reload`.

    Otherwise a factory's threads each get an instance, and so does each reload.
    """
    reports_start: ClassVar[bool] = False
    """Whether a run may wait for a free agent, and calls `report_start` once it has one."""
    reads_actions: ClassVar[bool] = False
    """Whether it is given the press of a button on a surface as the client sent it, and not as a user's message."""

    def __init__(self, source: Source) -> None:
        """Get ready to run `source.agent`, without changing it. Raise HostError if that cannot be done."""
        self.source = source

    @classmethod
    def accepts(cls, value: object) -> bool:
        return is_instance(value, (*cls.agent_classes, *cls.team_classes, *cls.builder_classes))

    @classmethod
    def members_of(cls, agent: Any) -> list[Any]:
        """Return the agents that `agent` passes work to. In a file with several, a member is not the target."""
        return []

    @classmethod  # noqa: B027
    def warm_up(cls) -> None:
        """Do the imports and set-up that the framework leaves to its first run. Only tests ask for it."""

    @abstractmethod
    def run(self, request: Request) -> AsyncGenerator[Any, None]:
        """Yield the AG-UI events of one run, as dicts or models. A stop cancels it, and an exception fails the run.

        A thread that this instance has not seen must be rebuilt from the request's messages and state.
        """

    def reload(self, source: Source) -> None:
        """Move each thread to a new agent at its next message. Only called with `manages_threads`."""
        raise NotImplementedError

    async def aclose(self) -> None:  # noqa: B027
        """Free what the runs have opened."""


def is_instance(value: object, class_paths: tuple[str, ...]) -> bool:
    """Do `isinstance` with classes that are named as `module.Name`, and import nothing.

    If a class's module has not been imported, no instance of it can exist.
    """
    # `isinstance` would ask a lazy proxy for its class, and so wake it.
    bases = type(value).__mro__
    base_names = {base.__name__ for base in bases}
    for path in class_paths:
        module_name, _, class_name = path.rpartition(".")
        # The name is compared first, since a package may import a class when it is asked for it.
        if class_name in base_names and getattr(sys.modules.get(module_name), class_name, None) in bases:
            return True
    return False


def trace(source: str, text: str) -> None:
    """Give the inspector a line about the run that is going on."""
    sink = trace_sink.get()
    if sink is not None:
        sink(source, text)


def report_start() -> None:
    """Say that the agent now has the request. A test's time counts from the first call."""
    sink = start_sink.get()
    if sink is not None:
        sink()


def trace_exception(error: BaseException) -> None:
    """Give the inspector the traceback of an exception that a framework has caught."""
    trace("traceback", user_traceback(error))
