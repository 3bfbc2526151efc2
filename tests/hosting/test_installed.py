"""Gentui as `uv tool install` leaves it, outside the checkout, on projects that have only their framework."""

import fcntl
import re
import shlex
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.hosting.environments import FRAMEWORKS, REAL_ENVIRONMENT, make_project, needs_index
from tests.hosting.helpers import fingerprint
from tests.packaging.workspace import ROOT, VERSION
from tests.support.terminal import Terminal, needs_tmux

pytestmark = needs_index


def run_uv(arguments, tools):
    variables = {**REAL_ENVIRONMENT, "UV_TOOL_DIR": str(tools), "UV_TOOL_BIN_DIR": str(tools / "bin")}
    variables["UV_PYTHON"] = sys.executable
    done = subprocess.run([find_uv_bin(), *arguments], cwd=tools, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def install(requirement, tools):
    tools.mkdir(exist_ok=True)
    for package in ("gentui-core", "gentui-tui", "gentui-strands"):
        run_uv(["build", "--wheel", "--out-dir", tools / "wheels", ROOT / package], tools)
    run_uv(["tool", "install", "--compile-bytecode", "--find-links", tools / "wheels", requirement], tools)


@pytest.fixture
def installed_gentui(shared, tmp_path_factory):
    """The command. It is built once for each test run, and all its processes share it."""
    base = tmp_path_factory.getbasetemp()
    tools = (base.parent if base.name.startswith("popen-") else base) / "tools"
    with tools.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (tools / "bin" / "gentui").exists():
            install(f"gentui[strands]=={VERSION}", tools)
    return tools / "bin" / "gentui"


@needs_tmux
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_it_chats_approves_rejects_and_reloads_and_the_venv_is_unchanged(framework, installed_gentui, shared, tmp_path):
    project = make_project(framework, tmp_path, shared)
    before = fingerprint(project.folder / ".venv")
    with Terminal(installed_gentui, "agent.py", "--reload", cwd=project.folder, size=(100, 60)) as terminal:
        terminal.until(lambda: terminal.ask("alternate_on") == "1")
        terminal.say("hello")
        terminal.see("Hello, world!", limit=150)
        terminal.see("agent.py in .venv")
        for key, reply in (("n", "KEPT"), ("y", "DELETED")):
            assert project.removed() == []
            terminal.say("delete")
            terminal.answer(key)
            terminal.see(reply)
            terminal.see("● done")
        project.edit("scenario.py", 'GREETING = "Hello"', 'GREETING = "Howdy"')
        terminal.see("Reloaded scenario.py.")
        terminal.say("hello")
        terminal.see("Howdy, world!")
        terminal.say("count")
        terminal.until(lambda: re.search(r"\s5\s*\n", terminal.screen()))
        assert "warning" not in terminal.screen()
        terminal.press("C-q")
        assert terminal.exit_code() == 0
    assert project.removed() == ["a.txt"]
    assert fingerprint(project.folder / ".venv") == before


def test_without_the_strands_extra_the_error_gives_the_command_that_adds_it(shared, tmp_path):
    tools = tmp_path / "tools"
    install(f"gentui=={VERSION}", tools)
    project = make_project("strands", tmp_path / "project", shared)
    command = [tools / "bin" / "gentui", "run", "agent.py", "-m", "hello"]
    refused = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert refused.returncode == 2
    program, *arguments = shlex.split(refused.stderr.splitlines()[-1])
    assert (program, arguments[:2]) == ("uv", ["tool", "install"])
    run_uv(arguments, tools)
    assert subprocess.run(command, cwd=project.folder, capture_output=True, text=True).stdout == "Hello, world!\n"
