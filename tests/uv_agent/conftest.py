import inspect
import subprocess
import sys
from pathlib import Path

import pytest

from tests.uv_agent.harness import KEY, Agent, write
from tests.uv_agent.model_server import ModelServer
from uv_agent.cli import main


@pytest.fixture
def wheels(tmp_path):
    return tmp_path / "wheels"


@pytest.fixture(scope="session")
def shared_by_scripts(tmp_path_factory):
    return tmp_path_factory.mktemp("scripts")


@pytest.fixture(autouse=True)
def shared_environments(isolated, request, monkeypatch, shared_by_scripts):
    """Building an environment costs more than most tests. One that takes `wheels` gets its own, and a cache too."""
    if "wheels" in inspect.signature(request.function).parameters:
        monkeypatch.delenv("UV_CACHE_DIR", raising=False)
    else:
        monkeypatch.setattr("uv_agent.runner.environments.state_home", lambda: shared_by_scripts)
        monkeypatch.setenv("UV_CACHE_DIR", str(shared_by_scripts / "cache"))


@pytest.fixture
def model(isolated, monkeypatch, wheels):
    """uv installs from `wheels` alone, and the search for a local Ollama reaches only this server."""
    wheels.mkdir()
    with ModelServer() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        monkeypatch.setenv("TEST_MODEL_KEY", KEY)
        monkeypatch.setenv("UV_OFFLINE", "1")
        monkeypatch.setenv("UV_FIND_LINKS", str(wheels))
        yield server


@pytest.fixture
async def agent(model):
    agent = Agent(model)
    yield agent
    if agent.session:
        await agent.session.aclose()


@pytest.fixture
def in_process(capfd, monkeypatch, tmp_path):
    """The command, in this process. It returns what `subprocess.run` would."""

    def run(*arguments, stdin=""):
        with write(tmp_path / "stdin", stdin).open(encoding="utf-8") as file, monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", file)
            code = main(list(arguments))
        return subprocess.CompletedProcess(arguments, code, *capfd.readouterr())

    return run


@pytest.fixture
def shop(agent, monkeypatch):
    """A workspace whose path is the same on every screen, in an English locale."""
    (Path.home() / "shop").mkdir()
    monkeypatch.chdir(Path.home() / "shop")
    monkeypatch.setenv("LANGUAGE", "en")
