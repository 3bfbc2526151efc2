import pytest
from strands import tool

from gentui_core import Session
from gentui_strands import StrandsAGUIAdapter


@pytest.fixture
async def chat():
    """Opens a Session on an agent or a Client. No run may have had a protocol slip."""
    sessions = []

    def open(agent, **options):
        sessions.append(Session(agent if hasattr(agent, "run") else StrandsAGUIAdapter(agent), **options))
        return sessions[-1]

    yield open
    for session in sessions:
        await session.aclose()
    assert [str(slip) for session in sessions for slip in session.warnings if slip.severity != "contract"] == []


@pytest.fixture
def deleted():
    return []


@pytest.fixture
def delete_file(deleted):
    @tool
    def delete_file(path: str = "everything") -> str:
        """Delete a file."""
        deleted.append(path)
        return f"removed {path}"

    return delete_file
