import asyncio
import os
import tomllib
from pathlib import Path

import pytest

from gentui_core import Session
from tests.hosting.environments import ALL_BACKENDS, PROJECTS, QUIET, index_variables, make_project
from tests.hosting.helpers import Notes, connect


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A folder for what is slow to make, which all test processes use. TEST_SHARED_FOLDER keeps it between runs."""
    base = tmp_path_factory.getbasetemp()
    default = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "hosting"
    folder = Path(os.environ.get("TEST_SHARED_FOLDER") or default)
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(autouse=True)
def quiet_frameworks(isolated, monkeypatch, shared):
    variables = {**QUIET, "XDG_CACHE_HOME": str(shared / "cache")}
    if ALL_BACKENDS:
        variables.update(index_variables())
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


class Clients(dict):
    """By target. Each is connected when it is first asked for."""

    def __missing__(self, target):
        self[target] = connect(target)
        return self[target]

    def reloaded(self, target):
        if target in self:
            self[target].reload()
        return self[target]


@pytest.fixture(scope="module")
def clients():
    """The children that a module's tests share. A hook that is stacked by each reload fails those that reload."""
    opened = Clients()
    yield opened
    for client in opened.values():
        asyncio.run(client.aclose())


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
async def host(notes):
    """Opens a Session on a target that has a child of its own. No run may have had a protocol slip."""
    sessions = []

    def open(address, **options):
        sessions.append(Session(connect(address, notify=notes.put, **options)))
        return sessions[-1]

    yield open
    for session in sessions:
        await session.aclose()
    assert [str(slip) for session in sessions for slip in session.warnings] == []


@pytest.fixture(scope="module")
def shared_project(framework, shared, tmp_path_factory):
    return make_project(framework, tmp_path_factory.mktemp(framework), shared)


@pytest.fixture
def project(shared_project):
    """The project of a test that has a `framework`, with empty logs."""
    shared_project.clear_log()
    return shared_project


@pytest.fixture
def places(framework):
    """Where each input arrives in the framework's `steered.py`."""
    return tomllib.loads((PROJECTS / framework / "steered.toml").read_text())


@pytest.fixture
async def steered(project, clients):
    """Opens a Session on the shared child that runs `steered.py`. No run may have had a protocol slip."""
    sessions = []

    def open(target="steered.py", **options):
        sessions.append(Session(clients[project.target(target)], **options))
        return sessions[-1]

    yield open
    for session in sessions:
        session.stop()
        await session.wait()
    assert [str(slip) for session in sessions for slip in session.warnings] == []
