"""What undo reaches, what it names instead, and what it must never show, run or follow."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.uv_agent.harness import write
from tests.uv_agent.screens import opened
from tests.uv_agent.test_engine import SAMPLES
from tests.uv_agent.test_undo import files, git, go, shell
from tests.uv_agent.wire_formats import python
from uv_agent.client import engine_of
from uv_agent.undo import scan, snapshots
from uv_agent.undo.gaps import describe_gaps
from uv_agent.undo.reversal import plan_reversal, reverse

pytestmark = pytest.mark.skipif(shutil.which("git") is None, reason="git is not installed")

GIT = "git -c user.name=T -c user.email=t@example.com"


def missed(outcome):
    return describe_gaps(outcome.gaps)


def head():
    return subprocess.check_output(["git", "rev-parse", "--short=10", "HEAD"], text=True).strip()


def make_project():
    git("init", "--initial-branch=main")
    write(".gitignore", ".env\n*.db*\n*.log\ndata/\n")
    write("app.py", "old\n")
    git("add", ".")
    git("commit", "-m", "first")
    write(".env", "SALT=swordfish\n").chmod(0o600)
    write("dev.db", b"\0rows")
    write("data/notes/a", "ignored, in a small folder")
    write(".venv/.gitignore", "*")
    write(".venv/pyvenv.cfg", "")


async def test_after_a_commit_and_a_clean_ignored_files_come_back_and_the_rest_is_named(shop, model):
    make_project()
    first = head()
    commands = f"echo new > app.py; {GIT} commit -qam wip; git clean -qfdx"
    model.play(python(f"import os\nos.system({commands!r})"))
    async with opened(sandbox="off") as ui:
        await ui.turn("Tidy up")
        await ui.command("/undo", "This cannot be put back", ".venv/ was deleted", "restore  .env")
        await ui.command("", "Undid only part of “Tidy up”: 4 files put back", "Not put back: git's HEAD moved")
        await ui.turn("next")
    assert (Path(".env").read_text(), Path(".env").stat().st_mode & 0o777) == ("SALT=swordfish\n", 0o600)
    assert Path("dev.db").exists() and Path("data/notes/a").exists() and not Path(".venv").exists()
    [note] = [text for text in model.last.said if "undid only part of" in text]
    assert f"git's HEAD moved from main {first} to main {head()}; .venv/ was deleted (dependencies or a build)" in note


async def test_an_ignored_files_content_reaches_no_screen_export_event_or_model(shop, agent, model):
    make_project()
    code = "import shutil\nshutil.copy('.env', 'copy')\nopen('.env', 'a').write('MORE=' + 'marlin'[::-1])"
    model.play(python(code))
    async with opened((100, 40)) as ui:
        await ui.turn("Add a key")
        await ui.see("2 files changed", "not shown")
        shown = ui.timeless_screen()
        await ui.command("/diff", "may hold secrets")
        shown += ui.timeless_screen()
        await ui.close()
        await ui.command("/export ../a.md")
        await ui.toast("Wrote")
    await agent.output(code)
    events = "".join(event.model_dump_json() for event in agent.events)
    everything = shown + Path("../a.md").read_text() + events + str(model.last.said) + str(model.last.results)
    assert "swordfish" not in everything and "nilram" not in everything
    blobs = [change["new"]["blob"] for change in agent.records("changes")[0]["files"]]
    assert len(blobs) == 2 and "script_changes" in events and not any(blob in events for blob in blobs)
    assert [path for path in (agent.state / "snapshots").rglob("*") if path.stat().st_mode & 0o077] == []


async def test_each_kind_of_change_beyond_undo_is_named_and_makes_a_turn_of_its_own(agent, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_IGNORED_FILE_BYTES", 100)
    monkeypatch.setattr(scan, "MAX_IGNORED_FOLDER_ENTRIES", 1)
    make_project()
    write("big.db", "x" * 101)
    git("branch", "other")
    git("init", "inner")
    await shell(agent, "echo new > app.py")
    await shell(
        agent,
        "git add app.py; git branch -D other; rm -rf big.db inner/.git data/notes/a; mkfifo pipe; touch .venv/new;"
        "mkdir __pycache__; touch __pycache__/a.pyc",
    )
    outcome = go(agent)
    assert missed(outcome) == [
        "What is staged in git has changed",
        f"git's heads/other was deleted; it was at {head()}",
        "big.db was deleted (too large)",
        "pipe was created (a pipe, socket or device)",
        ".venv/ was changed (dependencies or a build)",
        "data/ was changed (too many files)",
        "inner/.git/ was deleted (a git repository)",
    ]
    assert (outcome.is_whole, Path("app.py").read_text()) == (False, "new\n")
    assert go(agent).is_whole


async def test_the_ignored_files_nearest_the_top_are_held_and_one_that_outgrows_its_limit_too(agent, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_IGNORED_FILE_BYTES", 100)
    monkeypatch.setattr(snapshots, "MAX_IGNORED_FILES", 2)
    make_project()
    await shell(agent, "rm .env data/notes/a; seq 100 >> dev.db")
    assert missed(go(agent)) == ["data/notes/a was deleted (past the limit for ignored files)"]
    assert Path(".env").exists() and Path("dev.db").read_bytes() == b"\0rows"


async def test_a_script_that_ran_with_no_snapshot_is_named(agent, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "MAX_FILES", 0)
        await shell(agent, "touch a")
    await agent.restart()
    assert missed(go(agent)) == ["A script ran with no snapshot, so its changes are not known"]


async def test_folders_odd_names_permissions_and_loops_come_back_exactly(agent, model):
    odd_names = ["git~1", ".GIT/a", "two\nlines", os.fsdecode(b"\xff"), ":(top)a"]
    for name in [*odd_names, "was-file", "loop/a", "private/key", "mode"]:
        write(name, "old")
    Path("private").chmod(0o700)
    Path("empty").mkdir()
    before = (files(), sorted(Path().rglob("*")))
    await shell(
        agent,
        "chmod 600 mode; find . -mindepth 1 ! -name mode -delete; ln -s loop loop;"
        "mkdir -p was-file/empty new/__pycache__; touch new/a.py new/__pycache__/a.pyc",
    )
    assert {file["path"] for file in agent.records("tally")[0]["files"]} >= {*odd_names, "mode"}
    await agent.restart()
    assert go(agent).is_whole
    assert (files(), sorted(Path().rglob("*"))) == before
    assert Path("private").stat().st_mode & 0o777 == 0o700
    await agent.say()
    assert "two␊lines" in str(model.last.said)


async def test_the_sandboxs_placeholders_are_not_changes(agent):
    await shell(agent, "mkdir .git .uv-agent .agents")
    await shell(agent, "rmdir .git .uv-agent .agents")
    assert agent.records("changes") == []


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="only Linux tells which files are open")
async def test_a_running_programs_log_is_no_change_and_its_database_is_kept_whole(agent):
    make_project()
    with closing(sqlite3.connect("live.db", isolation_level=None)) as database, open("server.log", "w"):
        database.executescript("pragma journal_mode=wal; create table t(a)")
        await agent.output(
            "import sqlite3\nopen('server.log', 'a').write('GET /')\nopen('app.py', 'w').close()\n"
            "sqlite3.connect('live.db', isolation_level=None).execute('insert into t values (1)')"
        )
        plan = plan_reversal(engine_of(agent.session.client), "thr_test", "undo")
        assert "live.db-wal" in plan.in_use
        outcome = go(agent)
        assert ([change.path for change in outcome.restored], set(outcome.kept)) == (["app.py"], plan.in_use)
        assert "server.log" not in json.dumps(agent.records("changes"))
        assert database.execute("select * from t").fetchall() == [(1,)]


@pytest.mark.parametrize("entry", ["{workspace}/bin", "bin", "{link}"])
async def test_a_git_that_a_script_left_on_path_is_never_run(agent, monkeypatch, tmp_path, entry):
    write(tmp_path / "planted/git", f"#!/bin/sh\ntouch {tmp_path}/ran\n").chmod(0o755)
    Path("bin").symlink_to(tmp_path / "planted")
    (tmp_path / "link").symlink_to(Path("bin").absolute())
    monkeypatch.setenv("PATH", entry.format(workspace=Path.cwd(), link=tmp_path / "link"), prepend=os.pathsep)
    await agent.output("open('a', 'w').close()")
    assert [change.path for change in go(agent).restored] == ["a"]
    assert not (tmp_path / "ran").exists()


async def test_no_program_that_the_repository_names_is_run(agent, tmp_path):
    make_project()
    program = write(".git/hooks/post-index-change", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    for key in ("core.fsmonitor", "filter.x.clean", "diff.external", "core.pager"):
        git("config", key, str(program.absolute()))
    write(".gitattributes", "* filter=x\n")
    await shell(agent, "echo new > app.py")
    assert go(agent).is_whole and not (tmp_path / "ran").exists()


async def test_nothing_is_deleted_or_given_permissions_through_a_link(agent, tmp_path):
    Path("folder").mkdir(0o700)
    await shell(agent, "chmod 755 folder; mkdir folder/new; echo new > folder/new/a")
    engine = engine_of(agent.session.client)
    plan = plan_reversal(engine, "thr_test", "undo")
    outside = Path("folder").rename(tmp_path / "outside")
    Path("folder").symlink_to(outside)
    assert not reverse(engine, "thr_test", plan, overwrite=True).is_whole
    assert (outside / "new/a").exists() and outside.stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(
    ("sample", "env", "gaps"),
    [("v1-undo-killed", "A=new\n", []), ("v1-undo-gaps", "A=old\n", ["build/ was emptied (dependencies or a build)"])],
)
async def test_the_samples_with_a_killed_script_are_undone(agent, sample, env, gaps):
    shutil.copytree(SAMPLES / sample, agent.state)
    Path("build").mkdir()
    write(".gitignore", ".env\nbuild/\n")
    for name, text in {".env": "A=new\n", "note.txt": "new\n", "made/b": "new\n", "src/a": "half"}.items():
        write(name, text)
    assert engine_of(agent.start().client).threads.read("thr_test").damaged == 0
    assert [change.path for change in go(agent, overwrite=True).restored] == ["src/a"]
    assert missed(go(agent)) == gaps
    assert [Path(name).read_text() for name in ("src/a", "note.txt", ".env")] == ["old\n", "old\n", env]
    assert not Path("made").exists()


async def test_a_card_names_what_is_lost_for_good_and_undo_only_skips_that_turn(shop, model, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_IGNORED_FILE_BYTES", 100)
    monkeypatch.setattr(scan, "MAX_IGNORED_FOLDER_ENTRIES", 1)
    make_project()
    write("big.db", "x" * 101)
    write("build/.gitignore", "*")
    commands = "rm -rf data/* build big.db .git; touch .venv/installed; mkdir node_modules; touch node_modules/a"
    model.play(python(f"import os\nos.system({commands!r})", description="Tidy"))
    losses = [
        "! /undo cannot put",
        "data/ was emptied",
        "build/ was deleted",
        "big.db was deleted",
        ".git/ was deleted",
    ]
    async with opened(sandbox="off") as ui:
        await ui.turn("Tidy up")
        await ui.see(*losses)
        assert ".venv" not in ui.screen() and "node_modules" not in ui.screen()
    async with opened(thread=ui.app.session.thread_id) as ui:
        await ui.see(*losses)
        await ui.command("/undo", "Only skip this turn")
        await ui.command("", "Skipped “Tidy up”")
        await ui.command("/undo")
        await ui.toast("nothing to undo")


async def test_an_undo_that_keeps_every_file_does_not_use_up_the_turn(shop, model):
    async with opened() as ui:
        for text in ("one", "two"):
            model.play(python(f"open('calc.py', 'w').write({text!r})"))
            await ui.turn(text)
        write("calc.py", "mine")
        await ui.command("/undo 2")
        await ui.toast("one turn at a time")
        await ui.command("/undo", "leave this turn as it is")
        await ui.command("", "The next /undo is still for “two”")
        await ui.command("/undo", "Overwrite them")
        await ui.press("ctrl+f")
        await ui.see("Undid “two”: 1 file put back.")
        assert Path("calc.py").read_text() == "one"
        write("calc.py", "mine")
        await ui.command("/undo", "Only skip this turn")
        await ui.press("s")
        await ui.see("Skipped “one”")
        assert Path("calc.py").read_text() == "mine"
