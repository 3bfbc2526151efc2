from pathlib import Path

import pytest

from tests.uv_agent.harness import KEY, Agent
from tests.uv_agent.model_server import ModelServer


@pytest.fixture
def wheels(tmp_path):
    return tmp_path / "wheels"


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
def shop(agent, monkeypatch):
    """A workspace whose path is the same on every screen, in an English locale."""
    (Path.home() / "shop").mkdir()
    monkeypatch.chdir(Path.home() / "shop")
    monkeypatch.setenv("LANGUAGE", "en")
