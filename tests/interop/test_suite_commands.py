"""`gentui test`, `gentui check`, saving a test and replaying, against real frameworks."""

import subprocess
from contextlib import closing
from pathlib import Path

from gentui.suite.saving.draft import draft_test
from gentui_core import Answer, HttpClient, Session
from gentui_core.headless import take_turn
from gentui_core.journal.writer import Journal
from tests.interop.servers import BIN, only, with_approvals


def passes(*arguments):
    result = subprocess.run([BIN / "gentui", *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@only(lambda backend: backend.approvals and backend.runs_approved)
def test_one_suite_passes_everywhere(backend):
    assert "5 passed" in passes("test", Path(__file__).with_name("suite.yaml"), "--target", backend.url, "--jobs", "3")
    assert backend.removed() == ["a.txt"]


def test_check_finds_nothing(backend):
    assert "No findings" in passes("check", backend.url, "-mhello", "-mthink", "-mtool", "-mdelete", "--approve")


@with_approvals
async def test_a_saved_conversation_passes_live_and_against_its_recording(backend):
    session = Session(HttpClient(backend.url))
    with closing(Journal(Path("chat.jsonl"))) as journal:
        session.observe(journal)
        for text, decision in [("tool", ""), ("delete", "reject"), ("delete", "approve"), ("fail", ""), ("hello", "")]:
            await take_turn(session, text, lambda question, decision=decision: Answer(decision))
    await session.aclose()
    draft = draft_test(session, Path("saved.yaml"), backend.url)
    assert draft.turn_count == 5
    draft.save()
    passes("test", "saved.yaml")
    passes("test", "saved.yaml", "--target", "chat.jsonl")
    assert backend.removed() == backend.after_yes("a.txt", "a.txt")[1]
