"""Opt-in: set TEST_OLLAMA_URL, and TEST_OLLAMA_STRANDS_MODEL to a model there that calls tools."""

import os

import pytest
from strands import Agent
from strands.models.ollama import OllamaModel

from gentui_strands import approval_hook
from tests.strands.helpers import answer, cards, replies

URL, MODEL = os.environ.get("TEST_OLLAMA_URL"), os.environ.get("TEST_OLLAMA_STRANDS_MODEL")


@pytest.mark.skipif(not (URL and MODEL), reason="needs TEST_OLLAMA_URL and TEST_OLLAMA_STRANDS_MODEL")
async def test_a_real_model_calls_a_tool_that_waits_for_approval(chat, delete_file, deleted):
    model = OllamaModel(URL, model_id=MODEL, temperature=0)
    session = chat(Agent(model=model, tools=[delete_file], hooks=[approval_hook()]))
    assert ((await session.send("Delete notes.txt")).status, deleted) == ("interrupt", [])
    run = await answer(session, "approve")
    assert (run.status, cards(session)) == ("success", [("delete_file", "done", "removed notes.txt")])
    assert replies(session) and run.usage.output
