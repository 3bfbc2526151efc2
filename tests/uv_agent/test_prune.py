"""`uv-agent prune`, and what is left to do after it."""

import asyncio
import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from gentui_core import UsageError
from tests.uv_agent.harness import COMMAND, until, write
from tests.uv_agent.screens import WAIT, opened
from tests.uv_agent.test_undo import go, shell
from tests.uv_agent.wire_formats import Say, python
from uv_agent.disk_use import disk_use

pytestmark = pytest.mark.skipif(shutil.which("git") is None, reason="git is not installed")

EVERYTHING = ("prune", "--older-than", "0")


def stored(agent):
    return {path for path in agent.state.rglob("*") if path.is_file()}


def make_old(agent):
    """Date all that has been stored so far back to 2001."""
    lines = [{**json.loads(line), "at": "2001-09-09T00:00:00+00:00"} for line in agent.thread_file.open()]
    agent.thread_file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    for path in stored(agent):
        os.utime(path, (10**9, 10**9))


async def test_old_turns_and_logs_go_and_recent_ones_still_undo(agent, in_process):
    write("a", "first")
    await agent.output("print('x' * 200_000)\nopen('a', 'w').write('second')\nopen('b', 'w').close()")
    make_old(agent)
    await shell(agent, "echo third > a")
    thread = agent.thread_file.read_bytes()
    before = disk_use(agent.state)
    pruned = in_process("prune", "--yes")
    after = disk_use(agent.state)
    assert pruned.returncode == 0 and agent.thread_file.read_bytes() == thread
    assert "/undo and /diff will not work for 1 turn" in pruned.stdout and "1 run\n" in pruned.stdout
    assert pruned.stdout.split("Pruning frees ")[1].split(". ")[0] in pruned.stdout.split("Freed")[1]
    assert after.snapshots < before.snapshots and after.logs < before.logs - 400_000
    assert len(os.listdir(agent.state / "runs")) == 1
    assert go(agent).is_whole
    with pytest.raises(UsageError, match="pruned"):
        go(agent)
    assert (Path("a").read_text(), Path("b").exists()) == ("second", True)
    assert "nothing older than 30 days" in in_process("prune").stdout


async def test_nothing_is_deleted_without_a_yes(agent, in_process):
    await shell(agent, "echo new > a")
    before = stored(agent)
    dry_run = in_process(*EVERYTHING, "--dry-run", "--yes")
    assert dry_run.returncode == 0 and "Pruning frees" in dry_run.stdout
    piped = in_process(*EVERYTHING, stdin="y\n")
    assert piped.returncode == 2 and "--yes" in piped.stderr
    for answer, is_deleted in [(b"\n", False), (b"Y\n", True)]:
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        subprocess.run([*COMMAND, *EVERYTHING], stdin=terminal, stdout=terminal, check=True)
        os.close(keyboard)
        os.close(terminal)
        assert (stored(agent) != before) == is_deleted


async def test_other_folders_are_pruned_only_when_asked(agent, in_process, monkeypatch, tmp_path):
    await shell(agent, "echo new > a")
    state = agent.state
    workspace = Path.cwd()
    monkeypatch.chdir(tmp_path)
    assert in_process(*EVERYTHING, "-y").stdout == "There is nothing to prune.\n"
    assert not agent.state.exists()
    assert f"{workspace}\n" in in_process(*EVERYTHING, "-y", "--all-projects").stdout
    assert disk_use(state).logs == 0 and list(state.glob("snapshots/objects/??")) == []


async def test_a_running_turn_and_the_next_one_can_still_be_undone(agent, model, in_process):
    write("a", "first")
    write("b", "first")
    model.play(python("open('a', 'w').write('second')"), python(f"open('b', 'w').write('second')\n{WAIT}"))
    turn = asyncio.create_task(agent.say())
    await until(lambda: "started" in agent.live_output)
    assert "A turn is running here" in in_process(*EVERYTHING, "-y").stdout
    write("../go", "")
    await turn
    assert len(os.listdir(agent.state / "runs")) == 2
    assert go(agent).is_whole and Path("a").read_text() == Path("b").read_text() == "first"
    in_process(*EVERYTHING, "-y")
    await shell(agent, "rm a")
    assert go(agent).is_whole and Path("a").read_text() == "first"


async def test_the_model_is_told_that_a_run_may_have_been_pruned(agent, model, in_process):
    run_id = (await agent.run("pass"))["run_id"]
    in_process(*EVERYTHING, "-y")
    model.play(Say(calls=[{"run_id": run_id}]))
    await agent.say()
    assert "pruned, pass the code" in model.last.results[-1]


async def test_a_thread_of_a_later_version_keeps_the_snapshots(agent, in_process):
    await shell(agent, "echo new > a")
    write(agent.state / "threads/thr_later.jsonl", {"type": "thread", "version": 99})
    before = disk_use(agent.state).snapshots
    assert "cannot read thr_later" in in_process(*EVERYTHING, "-y").stdout
    assert disk_use(agent.state).snapshots == before


async def test_the_app_says_that_a_turn_was_pruned(shop, model, in_process):
    write("a", "old")
    model.play(python("open('a', 'w').write('new')"))
    async with opened() as ui:
        await ui.turn("Change a")
        await asyncio.to_thread(in_process, *EVERYTHING, "-y")
        for command in ("/undo", "/diff"):
            ui.app.clear_notifications()
            await ui.command(command)
            await ui.toast("snapshot was pruned or lost")
        await ui.command("/runs", "log was pruned or lost")
        await ui.close()
        await ui.command("/export ../a.md")
        await ui.toast("Wrote")
    assert "snapshot was pruned or lost" in Path("../a.md").read_text()
    assert Path("a").read_text() == "new"


async def test_the_preview_names_a_version_of_the_users_that_only_the_snapshots_hold(agent, in_process):
    await shell(agent, "echo new > a")
    write("a", "mine")
    go(agent, overwrite=True)
    assert "deletes your own version of a." in in_process(*EVERYTHING, "--dry-run").stdout
    assert "your own" not in in_process("prune", "--dry-run").stdout
    go(agent, "redo")
    assert "your own" not in in_process(*EVERYTHING, "--dry-run").stdout
