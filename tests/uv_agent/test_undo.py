import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from gentui_core import UsageError
from tests.uv_agent.harness import COMMAND, until, write
from tests.uv_agent.test_engine import SAMPLES
from tests.uv_agent.wire_formats import Say, python
from uv_agent.client import engine_of
from uv_agent.undo import snapshots
from uv_agent.undo.reversal import plan_reversal, reverse

pytestmark = pytest.mark.skipif(shutil.which("git") is None, reason="git is not installed")


def git(*args):
    subprocess.run(
        ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *args], check=True, capture_output=True
    )


def files(root="."):
    found = {}
    for path in Path(root).rglob("*"):
        if path.is_symlink():
            found[str(path)] = os.readlink(path)
        elif path.is_file():
            found[str(path)] = (path.read_bytes(), path.stat().st_mode)
    return found


def go(agent, direction="undo", overwrite=False):
    engine = engine_of(agent.start().client)
    plan = plan_reversal(engine, "thr_test", direction)
    return plan and reverse(engine, "thr_test", plan, overwrite=overwrite)


async def shell(agent, commands):
    await agent.output(f"import subprocess\nsubprocess.run({commands!r}, shell=True, check=True)")


@pytest.mark.parametrize("place", ["plain", "repository", "subfolder", "ignored subfolder"])
async def test_every_kind_of_change_is_undone_and_redone_byte_for_byte(agent, model, place, monkeypatch):
    if place != "plain":
        git("init")
    if "subfolder" in place:
        write(".gitignore", "sub/\n" if "ignored" in place else "")
        monkeypatch.chdir(write("sub/keep", "").parent)
    write("~/.gitconfig", "[core]\nautocrlf = true\nfileMode = false\n")
    write(".gitattributes", "* text=auto eol=lf ident\n")
    write("edited.txt", b"\xef\xbb\xbfone\r\n$Id: x $\r\ntwo")
    write("binary", bytes(range(256)))
    write("deleted.sh", "#!/bin/sh\n").chmod(0o755)
    write("private.key", "key").chmod(0o600)
    for name in ("old name 中.txt", "becomes-executable", "was-file", "was-folder/in", "linked/in", "odd\n*:name"):
        write(name, f"{name}\n")
    Path("link").symlink_to("edited.txt")
    before = files()
    await shell(
        agent,
        "echo three >> edited.txt; printf '\\0\\1' >> binary; rm deleted.sh private.key odd*; mv old* renamed.txt;"
        "chmod +x becomes-executable; rm -r was-file was-folder; mkdir -p was-file new/deep; echo a > was-file/in;"
        "echo b > was-folder; echo c > new/deep/file; ln -sf binary link; rm -r linked; ln -s was-file linked",
    )
    after = files()
    tally = {file["path"]: file for file in agent.records("tally")[0]["files"]}
    assert tally["renamed.txt"] == {
        "path": "renamed.txt",
        "status": "renamed",
        "source": "old name 中.txt",
        "added": 0,
        "removed": 0,
    }
    assert tally["binary"] == {"path": "binary", "status": "edited"}
    assert (tally["edited.txt"]["added"], tally["deleted.sh"]["status"]) == (1, "deleted")
    await agent.restart()
    for direction, expected in [("undo", before), ("redo", after), ("undo", before)]:
        outcome = go(agent, direction)
        assert (files(), outcome.kept, outcome.failed) == (expected, [], {})
    assert not Path("new").exists() and go(agent) is None
    await agent.say()
    assert ["undid" in text for text in model.last.said if text.startswith("<note>")] == [True, False, True]


async def test_ignored_files_are_put_back_and_the_repository_and_a_build_are_left_alone(agent, monkeypatch):
    git("init")
    write(".gitignore", "*.log\n.env\nbuild/\n")
    write(".git/info/exclude", "local\n")
    write("~/ignores", "global\n")
    write("~/.gitconfig", "[core]\nexcludesFile = ~/ignores\n")
    for name in ("a", "forced.log", ".env", "build/out", "local", "global"):
        write(name, "old\n")
    git("add", "-f", "a", "forced.log")
    git("commit", "-m", "first")
    write("a", "stashed\n")
    git("stash")
    write("a", "staged\n")
    git("add", "a")
    repository = files(".git")
    monkeypatch.setenv("GIT_INDEX_FILE", str(Path(".git/index").resolve()))
    await shell(
        agent, "for f in a forced.log new.log local global build/out; do echo new > $f; done; echo '*.log' > .gitignore"
    )
    outcome = go(agent)
    private = {".gitignore": False, "a": False, "forced.log": False, "global": True, "local": True, "new.log": True}
    assert {change.path: change.private for change in outcome.restored} == private
    assert [gap.path for gap in outcome.gaps] == ["build/"]
    assert [Path(name).read_text() for name in ("a", ".env", "build/out", "local")] == [
        "staged\n",
        "old\n",
        "new\n",
        "old\n",
    ]
    assert files(".git") == repository


async def test_a_file_that_comes_to_be_ignored_is_private_from_then_on(agent):
    write("data", "1")
    await agent.output("pass")
    write(".gitignore", "data\n")
    await shell(agent, "echo 2 > data")
    assert [(change.path, change.private) for change in go(agent).restored] == [("data", True)]


async def test_files_in_a_repository_within_the_workspace_count(agent):
    git("init", "inner")
    write("inner/a", "old")
    write("inner/.gitignore", "*.log")
    await shell(agent, "echo new > inner/a; echo x > inner/b.log")
    assert {change.path: change.private for change in go(agent).restored} == {"inner/a": False, "inner/b.log": True}
    assert Path("inner/a").read_text() == "old"


async def test_what_the_user_changed_is_kept_unless_they_say_so_and_then_redo_brings_it_back(agent):
    await shell(agent, "echo agent > a; echo agent > b")
    write("a", "mine")
    assert (go(agent).kept, os.listdir()) == (["a"], ["a"])
    go(agent, "redo")
    go(agent, overwrite=True)
    assert os.listdir() == []
    go(agent, "redo")
    assert (Path("a").read_text(), Path("b").read_text()) == ("mine", "agent\n")


async def test_an_edit_between_two_scripts_or_during_the_confirmation_is_the_users(agent, model):
    def meanwhile(_):
        write("theirs", "mine"), write("both", "mine")
        return python("open('both', 'a').write('!')")

    model.play(python("open('both', 'w').write('agent'); open('late', 'w').write('agent')"), meanwhile)
    await agent.say()
    engine = engine_of(agent.session.client)
    plan = plan_reversal(engine, "thr_test", "undo")
    write("late", "mine")
    assert reverse(engine, "thr_test", plan, overwrite=False).kept == ["both", "late"]
    assert [Path(name).read_text() for name in ("both", "late", "theirs")] == ["mine!", "mine", "mine"]


async def test_nothing_is_written_through_a_link(agent, tmp_path):
    write("folder/a", "old")
    await shell(agent, "rm -r folder")
    Path("folder").symlink_to(tmp_path)
    assert list(go(agent, overwrite=True).failed) == ["folder/", "folder/a"]
    assert not (tmp_path / "a").exists()


async def test_any_walk_through_undo_and_redo_meets_the_same_files(agent):
    chance, states = random.Random(8), [files()]
    for turn in range(5):
        steps = [chance.choice([f"echo {turn} >> {{0}}", "rm -f {0}", "mv {0} {1}", "chmod +x {0}"]) for _ in range(6)]
        await shell(agent, ";".join([*(step.format(*chance.sample("abcd", 2)) for step in steps), f"echo {turn} > n"]))
        states.append(files())
    position = 5
    for _ in range(30):
        step = chance.choice([-1, -1, 1])
        outcome = go(agent, "undo" if step < 0 else "redo")
        assert (outcome is not None) == (0 <= position + step <= 5)
        position += step * (outcome is not None)
        assert files() == states[position]
    await shell(agent, "echo new > n")
    assert go(agent, "redo") is None


async def test_a_script_whose_host_was_killed_can_be_undone_after_asking(agent, model):
    await agent.say()
    model.play(python("import time\nopen('half', 'w').close()\ntime.sleep(60)"))
    with subprocess.Popen([*COMMAND, "ask", "--thread", "thr_test", "go"], stdin=subprocess.DEVNULL) as host:
        await until(Path("half").exists)
        host.send_signal(signal.SIGKILL)
    plan = plan_reversal(engine_of(agent.session.client), "thr_test", "undo")
    assert [(change.path, change.shared) for change in plan.files] == [("half", True)]
    go(agent, overwrite=True)
    await agent.say()
    assert os.listdir() == [] and agent.results[0]["interrupted"]


@pytest.mark.parametrize(
    ("limit", "words"), [("MAX_FILES", "over 1 files"), ("MAX_BYTES", " MB of"), (None, "git cannot")]
)
async def test_past_a_limit_or_without_git_undo_is_off_and_scripts_still_run(agent, model, monkeypatch, limit, words):
    write("a", "one"), write("b", "two")
    monkeypatch.setattr(snapshots, limit, 1) if limit else monkeypatch.setenv("PATH", "/nowhere")
    model.play(Say(calls=[{"code": "open('c', 'w').close()"}] * 2))
    await agent.say()
    assert [notice.startswith("Undo is off") and words in notice for notice in agent.notices] == [True]
    with pytest.raises(UsageError, match=words):
        go(agent)
    assert Path("c").exists()


async def test_one_large_file_is_left_out_by_name(agent, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_FILE_BYTES", 10)
    write("large", "x" * 11)
    await shell(agent, "echo > large; echo > small")
    assert [change.path for change in go(agent).restored] == ["small"]
    assert agent.notices[0].startswith("Undo leaves out large")


async def test_the_sample_of_format_1_is_redone_and_undone(agent):
    shutil.copytree(SAMPLES / "v1-undo", agent.state)
    write("note.txt", "old\n")
    assert engine_of(agent.start().client).threads.read("thr_test").damaged == 0
    go(agent, "redo")
    assert Path("note.txt").read_text() == "new\n"
    go(agent)
    assert Path("note.txt").read_text() == "old\n"


async def test_our_own_state_is_left_out_and_a_lost_store_is_explained(agent, monkeypatch):
    monkeypatch.setenv("UV_AGENT_HOME", str(write("state/x", "").parent.resolve()))
    write("a", "old")
    await shell(agent, "echo new > a; echo new > b")
    assert agent.records("tally")[0]["count"] == 2
    shutil.rmtree(agent.state / "snapshots")
    with pytest.raises(UsageError, match="pruned or lost"):
        go(agent)
    assert Path("b").exists()


@pytest.mark.parametrize("source", ["build/out", "../outside.txt"])
@pytest.mark.parametrize("then", ["true", "mv moved later", "echo more >> moved"])
async def test_a_file_moved_in_from_beyond_the_snapshots_is_not_deleted_unasked(agent, model, source, then):
    write(".gitignore", "build/\n")
    Path("build").mkdir()
    for path in (write(source, "only copy\n"), write("plain", "plain\n")):
        os.utime(path, (0, 0))
    steps = [f"mv {source} moved; cp -p plain copy; mv plain renamed; echo new > new", then]
    model.play(Say(calls=[{"code": f"import os\nos.system({step!r})"} for step in steps]))
    await agent.say()
    name, after = "later" if "later" in then else "moved", files()
    assert go(agent).kept == [name]
    assert sorted(os.listdir()) == [".gitignore", "build", name, "plain"]
    go(agent, "redo")
    assert go(agent, overwrite=True).kept == []
    assert sorted(os.listdir()) == [".gitignore", "build", "plain"]
    assert (go(agent, "redo").kept, files()) == ([], after)


async def test_a_file_that_was_moved_in_is_stored_under_its_released_key(agent):
    os.utime(write("../outside", "only copy\n"), (0, 0))
    await shell(agent, "mv ../outside moved")
    [change] = agent.records("changes")[0]["files"]
    assert (change["brought"], "moved_in" in change) == (True, False)
    await agent.restart()
    assert go(agent).kept == ["moved"]


async def test_undo_brings_back_what_a_redo_overwrote(agent):
    file = write("a", "first\n")
    await shell(agent, "echo agent > a")
    go(agent)
    write("a", "mine\n")
    go(agent, "redo", overwrite=True)
    assert file.read_text() == "agent\n"
    go(agent)
    assert file.read_text() == "mine\n"
    assert (go(agent, "redo").kept, file.read_text()) == (["a"], "mine\n")
