"""Has a child load the agent, and installs the adapter that it asks for."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from typing import NamedTuple

from gentui_core.errors import UsageError
from gentui_core.extras import how_to_add
from gentui_core.hosting.adapters import AdapterCache, AdapterRequest
from gentui_core.hosting.child import GONE, Child
from gentui_core.hosting.environment import OWN_ENVIRONMENT, users_environment
from gentui_core.hosting.listener import HostListener
from gentui_core.hosting.project import Project
from gentui_host.channel import Message

_NO_ENVIRONMENT = (
    "Gentui found no .venv for this file and no active environment, so it used its own. "
    "Run `uv venv` in your project and install the agent's packages there, or choose an environment with --python."
)


class Loaded(NamedTuple):
    label: str
    files: list[str]
    """The user's files on which the agent depends."""


class LoadError(UsageError):
    """The agent did not load."""

    def __init__(
        self, *words: str, files: Sequence[str] = (), missing_module: str = "", python_works: bool = True
    ) -> None:
        super().__init__(*words)
        self.files = files
        """The user's files that took part."""
        self.missing_module = missing_module
        self.python_works = python_works

    @property
    def is_about_environment(self) -> bool:
        return bool(self.missing_module) or not self.python_works

    @property
    def may_load_in_ours(self) -> bool:
        """Whether the environment is at fault, in a way that Gentui's own may not be."""
        return not self.python_works or _is_installed_here(self.missing_module)


def load_agent(child: Child, project: Project, listener: HostListener) -> Loaded:
    """Load the agent, or load it again, and wait for that. Raises LoadError."""
    child.begin_load(project)
    while True:
        listener.working(f"importing {project.short_name}")
        reply = child.replies.get()
        if reply["type"] == "need":
            _provide_adapter(child, reply, listener)
        elif reply["type"] == "loaded":
            return Loaded(_label(child, reply), reply["files"])
        elif reply["type"] == GONE:
            raise _crash_error(child)
        else:
            raise _load_error(child, reply)


def _provide_adapter(child: Child, need: Message, listener: HostListener) -> None:
    request = AdapterRequest(
        need["requirements"], need["installed"], need["python"], child.environment, child.project.folder
    )
    try:
        folder = AdapterCache(request, listener).packages_folder()
    except UsageError as error:
        child.send("adapter", error={"title": error.title, "detail": error.detail, "fix": error.fix})
    else:
        child.send("adapter", folder=str(folder))


def _label(child: Child, loaded: Message) -> str:
    name = child.project.short_name
    if loaded["name"] not in ("", "agent"):
        name += f":{loaded['name']}"
    return f"{name} in {child.environment.name} · {loaded['framework']}"


def _crash_error(child: Child) -> LoadError:
    report = child.crash_report()
    title = f"{child.project.location} failed to load"
    detail = f"{report.title}.\n{report.detail}".strip()
    return LoadError(title, detail, python_works=child.has_started or bool(child.kill_reason))


def _load_error(child: Child, failed: Message) -> LoadError:
    error = failed["error"]
    missing = error["missing_module"]
    is_for_extra = missing == "gentui_strands" or (missing == "strands" and child.environment is OWN_ENVIRONMENT)
    if is_for_extra and not _is_installed_here("gentui_strands"):
        return LoadError("A Strands agent needs the gentui-strands package", "", how_to_add("strands"))
    title, detail, fix = [child.hide_secrets(error[name]) for name in ("title", "detail", "fix")]
    if missing and not _is_installed_here(missing) and _file_has_no_environment(child):
        # The child's advice would be to install the package in Gentui's own environment.
        fix = _NO_ENVIRONMENT
    return LoadError(title, detail, fix, files=failed["files"], missing_module=missing)


def _file_has_no_environment(child: Child) -> bool:
    project = child.project
    return child.environment is OWN_ENVIRONMENT and project.file is not None and users_environment(project) is None


def _is_installed_here(module: str) -> bool:
    """Return whether Gentui's own environment has the module's top package."""
    package = module.partition(".")[0]
    return package.isidentifier() and package != "__main__" and find_spec(package) is not None
