"""Opt-in: set TEST_OLLAMA_URL, and TEST_OLLAMA_EXAMPLE_MODEL to a model there that calls tools."""

import os

import pytest

from example_shell_agent.providers import make_model, ollama_problem
from example_shell_agent.settings import Settings
from gentui_core import Answer
from tests.strands.helpers import answer, replies
from tests.support.serving import serving

URL, MODEL = os.environ.get("TEST_OLLAMA_URL"), os.environ.get("TEST_OLLAMA_EXAMPLE_MODEL")


@pytest.mark.skipif(not (URL and MODEL), reason="needs TEST_OLLAMA_URL and TEST_OLLAMA_EXAMPLE_MODEL")
async def test_a_real_model_proposes_a_command(chat, app, folder):
    settings = Settings(model=f"ollama/{MODEL}", OLLAMA_HOST=URL)
    assert ollama_problem(settings) is None
    with serving(app(make_model(settings))) as url:
        session = chat(url)
        await session.send("List the files")
        assert [question.call.name for question in session.questions] == ["propose_command"]
        # No one is watching, so a command that the model wrote is not the one that runs.
        run = await answer(session, Answer("edit", {"command": "touch made; ls"}))
    assert (run.status, (folder / "made").exists(), bool(replies(session))) == ("success", True, True)
