"""`run_command`: the project's environment, and output that outlasts a timeout or a stop."""

import os
import subprocess
import sys
import venv
from datetime import date
from pathlib import Path

import pytest

import uv_agent_runtime as runtime
from tests.uv_agent.harness import KEY, until, write
from tests.uv_agent.wire_formats import python

RUNTIME = "from uv_agent_runtime import *\n"
PREFIX = 'python -c "import sys; print(sys.prefix)"'
# It never flushes, as most programs do not.
HUNG_SUITE = "import sys, time\nprint('test_one passed')\nsys.stderr.write('test_two began')\ntime.sleep(600)\n"


def git(*args):
    subprocess.run(
        ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *args], check=True, capture_output=True
    )


def project_block(model):
    return model.last.context_updates[-1].partition("## project")[2]


async def test_commands_use_the_projects_environment_and_the_model_is_told_of_it(agent, model):
    venv.create(".venv", symlinks=True)
    write(".venv/bin/pytest", "#!/bin/sh\n").chmod(0o755)
    write("src/shop.py", "")
    told = await agent.told(RUNTIME + f"print(run_command({PREFIX!r}, cwd='src'))")
    assert told.split("\n")[1:] == [str(Path(".venv").resolve()), "[command exited with 0]"]
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    assert f".venv (Python {version}, pytest) is first on run_command's PATH; it has no pip" in project_block(model)
    assert f"Date: {date.today()}" in project_block(model)
    assert "Programs: git" in project_block(model)
    assert "In this folder: src/\n" in project_block(model)


def test_the_nearest_environment_counts_up_to_the_git_root(monkeypatch):
    for folder in (".venv", "repo/.venv", "repo/service/venv"):
        write(f"{folder}/pyvenv.cfg", "")
    for file in ("repo/.git/HEAD", "repo/package/a.py", "repo/package/.venv/not-one", "elsewhere/.git/HEAD"):
        write(file, "")
    root = Path.cwd().resolve()
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)

    def used(**options):
        return runtime.run_command('printf %s "$VIRTUAL_ENV"', **options).stdout

    monkeypatch.chdir(root / "repo/package")
    assert used() == str(root / "repo/.venv")
    assert used(cwd="../service") == str(root / "repo/service/venv")
    assert used(env={"VIRTUAL_ENV": "mine"}) == "mine"
    monkeypatch.chdir(root / "elsewhere")
    assert used() == ""


async def test_gits_state_is_told_when_it_has_changed_and_runs_nothing_of_the_repositorys(agent, model):
    git("init", "-b", "topic")
    write(".gitattributes", "* filter=theirs\n")
    write("a.py", "1\n")
    git("add", ".")
    git("commit", "-m", "First")
    for key in ("filter.theirs.clean", "filter.theirs.process", "core.fsmonitor"):
        git("config", key, "touch ../ran")
    git("config", "filter.theirs.required", "true")
    os.utime("a.py", (1, 1))
    await agent.say()
    await agent.say()
    assert "Git: topic, clean when this turn began" in project_block(model)
    assert len(model.last.context_updates) == 1

    write("a.py", "2\n")
    write("new\nline.py", "")
    await agent.say()
    assert "Git: topic; uncommitted when this turn began: M a.py, ?? new␊line.py\n" in project_block(model)
    assert not Path("../ran").exists()


async def test_a_hung_commands_output_is_shown_as_it_comes_and_kept_after_a_stop(agent, model):
    write("suite.py", f"print({KEY!r})\n{HUNG_SUITE}")
    model.play(python(RUNTIME + f"print('before', end='')\nrun_command([{sys.executable!r}, 'suite.py'])"))
    turn = agent.start().send("go")
    await until(lambda: "test_one passed" in agent.live_output and "test_two began" in agent.live_output)
    agent.session.stop()
    await turn
    await agent.say()
    [told] = model.last.results
    lines = told.split("\n")
    assert lines[0].startswith("Stopped by the user")
    assert lines[1] == "before"
    assert lines[2].startswith("[Unfinished: `")
    assert lines[3:6] == ["[redacted]", "test_one passed", "[stderr]"]
    assert lines[7:] == ["test_two began"]
    assert KEY not in agent.live_output
    assert "test_one passed" in Path(agent.results[0]["log"]).read_text()


async def test_a_slow_commands_output_is_shown_whole_and_once(agent, model):
    command = "echo one; until [ -e ~/go ]; do sleep 0.01; done; echo last"
    model.play(python(RUNTIME + f"print(run_command({command!r}))"))
    turn = agent.start().send("go")
    await until(lambda: "\none\n" in agent.live_output)
    write("~/go", "")
    await turn
    assert agent.live_output.endswith(f"$ {command}\none\nlast\n[command exited with 0]\n")
    assert model.last.printed == ["one\nlast\n[command exited with 0]"]


async def test_a_timeout_keeps_what_an_unfinished_command_printed_and_only_that(agent):
    code = "run_command('echo UNPRINTED; sleep 0.15')\nrun_command('echo test_one passed; sleep 600')"
    told = await agent.told(RUNTIME + code, timeout_s=3)
    assert told.startswith("Killed when its timeout_s ran out")
    assert told.endswith("[Unfinished: `echo test_one passed; sleep 600`]\ntest_one passed")
    assert "UNPRINTED" not in told


def test_a_failed_commands_error_has_whole_lines_and_no_old_frames():
    code = r"print('line\n' * 2000 + 'the reason\n' + '\rframe' * 5000); exit(1)"
    with pytest.raises(subprocess.CalledProcessError) as failure:
        runtime.check_command([sys.executable, "-c", code])
    _, note, *lines = str(failure.value).split("\n")
    assert note == f"[The end of the output, from line {2002 - len(lines) + 1} of 2002:]"
    assert set(lines[:-2]) == {"line"}
    assert lines[-2:] == ["the reason", "frame"]
