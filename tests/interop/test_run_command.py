"""The `gentui run` executable against real frameworks."""

import json
import subprocess

import pytest

from tests.interop.servers import BIN


def run(backend, *flags, say):
    command = [BIN / "gentui", "run", backend.url, *flags, *(f"--message={text}" for text in say)]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def test_a_conversation_up_to_a_failure(backend):
    result = run(backend, say=["hello", "count", "tool", "think", "fail", "hello"])
    assert (result.returncode, result.stdout) == (1, "Hello, world!\n2\nResult: 5250\nThought it over.\n")
    assert "tool multiply: done: 5250" in result.stderr
    assert ("reasoning: Let me think." in result.stderr) == backend.reasoning
    assert "error: The agent failed" in result.stderr
    assert "warning" not in result.stderr


@pytest.mark.parametrize(
    ("flags", "code", "words", "removed"),
    [(["--approve"], 0, ["DELETED"], ["a.txt"]), (["--reject"], 0, ["KEPT"], []), ([], 3, [], [])],
    ids=["approve", "reject", "unanswered"],
)
def test_a_delete(backend, flags, code, words, removed):
    result = run(backend, *flags, say=["delete"])
    assert result.returncode == code, result.stderr
    assert [word for word in result.stdout.split() if word in ("DELETED", "KEPT")] == words
    assert backend.removed() == removed


@pytest.mark.parametrize(("flag", "word"), [("--approve", "DELETED"), ("--reject", "KEPT")])
def test_two_deletes(backend, flag, word):
    result = run(backend, flag, say=["both"])
    assert (result.returncode, result.stdout.count(word)) == (0, 2), result.stderr
    # A set, since LangGraph runs a node's finished calls again on each resume.
    assert set(backend.removed()) == ({"a.txt", "b.txt"} if word == "DELETED" else set())


def test_a_frontend_tool(backend):
    document = json.loads(run(backend, "--ui-tools", "--json", say=["frontend"]).stdout)
    assert (document["status"], document["warnings"]) == ("success", [])
    assert ("The user can see the table" in document["messages"][-1]["content"]) == backend.frontend_tools
