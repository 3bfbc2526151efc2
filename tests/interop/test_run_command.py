"""The `gentui run` executable against real frameworks."""

import json
import re
import subprocess

import pytest

from tests.interop.servers import BIN, only, with_approvals


def run(backend, *flags, say):
    command = [BIN / "gentui", "run", backend.url, *flags, *(f"--message={text}" for text in say)]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def test_a_conversation_up_to_a_failure(backend):
    result = run(backend, say=["hello", "count", "tool", "think", "fail", "hello"])
    assert (result.returncode, result.stdout) == (1, "Hello, world!\n2\nResult: 5250\nThought it over.\n")
    assert re.search(r"^tool multiply: done: .*5250", result.stderr, re.MULTILINE)
    assert ("reasoning: Let me think." in result.stderr) == backend.reasoning
    assert "error: The agent failed" in result.stderr
    assert ("warning" not in result.stderr) == backend.clean_errors


@with_approvals
@pytest.mark.parametrize(
    ("flags", "code", "words", "removed"),
    [(["--approve"], 0, ["DELETED"], ["a.txt"]), (["--reject"], 0, ["KEPT"], []), ([], 3, [], [])],
    ids=["approve", "reject", "unanswered"],
)
def test_a_delete(backend, flags, code, words, removed):
    if removed:
        word, removed = backend.after_yes(*removed)
        words = [word]
    result = run(backend, *flags, say=["delete"])
    assert result.returncode == code, result.stderr
    assert [word for word in result.stdout.split() if word in ("DELETED", "KEPT")] == words
    assert backend.removed() == removed
    assert len(re.findall("^question: ", result.stderr, re.MULTILINE)) == 1
    statuses = re.findall(r"^tool (\w+): (\w+)", result.stderr, re.MULTILINE)
    assert {name for name, _ in statuses} <= {"delete_file"}
    assert ("done" in dict(statuses).values()) == (flags == ["--approve"])


@only(lambda backend: backend.name == "llamaindex")
@pytest.mark.parametrize(("flag", "code"), [("--approve", 3), ("--reject", 0)])
def test_no_flag_makes_up_a_tools_result(backend, flag, code):
    result = run(backend, flag, say=["delete"])
    assert (result.returncode, "accepted" in result.stdout) == (code, False)


@with_approvals
@pytest.mark.parametrize("flag", ["--approve", "--reject"])
def test_two_deletes(backend, flag):
    word = "DELETED" if flag == "--approve" and backend.runs_approved else "KEPT"
    result = run(backend, flag, say=["both"])
    assert (result.returncode, result.stdout.count(word)) == (0, 2), result.stderr
    # A set, since LangGraph runs a node's finished calls again on each resume.
    assert set(backend.removed()) == ({"a.txt", "b.txt"} if word == "DELETED" else set())


def test_a_frontend_tool(backend):
    document = json.loads(run(backend, "--ui-tools", "--json", say=["frontend"]).stdout)
    *_, reply = (message for message in document["messages"] if message["role"] == "assistant")
    assert (document["status"], document["warnings"]) == ("success", [])
    assert ("the user can see the table" in reply["content"].lower()) == backend.frontend_tools
