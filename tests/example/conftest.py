import pytest

from example_shell_agent.scripted import ScriptedModel
from example_shell_agent.server import make_client
from example_shell_agent.settings import Settings
from gentui_core import HttpClient, Session
from gentui_core.transport.asgi import create_app
from tests.support.serving import serving


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def app(folder):
    """Makes the real app. Each call is a new server, with nothing in memory."""

    def make(model=None, **settings):
        return create_app(make_client(Settings(shell_cwd=folder, **settings), model or ScriptedModel()))

    return make


@pytest.fixture
def url(app):
    with serving(app()) as url:
        yield url


@pytest.fixture
async def chat():
    """Opens a Session on a server. No run may have had a protocol slip."""
    sessions = []

    def open(url, **options):
        sessions.append(Session(HttpClient(f"{url}/agent"), **options))
        return sessions[-1]

    yield open
    for session in sessions:
        await session.aclose()
    assert [str(slip) for session in sessions for slip in session.warnings] == []
