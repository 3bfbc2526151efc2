"""Both commands when their terminal, input or output goes away."""

import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import pytest

from gentui.cli import main as gentui
from tests.support.terminal import GENTUI, Terminal, needs_tmux
from tests.uv_agent.conftest import agent, model, wheels  # noqa: F401
from uv_agent.cli import main as uv_agent

UV_AGENT = str(Path(GENTUI).with_name("uv-agent"))
both_apps = pytest.mark.parametrize("command", [[GENTUI, "--demo"], [UV_AGENT]], ids=["gentui", "uv-agent"])
HEADLESS = [
    (gentui, "run demo -m hello"),
    (gentui, "run demo -m hello --json"),
    (gentui, "check demo"),
    (gentui, "config"),
    (uv_agent, "ask hello"),
    (uv_agent, "ask hello --json"),
]
needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
pytestmark = pytest.mark.usefixtures("agent")


def shell(command):
    return subprocess.run(["sh", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, text=True)


@contextmanager
def output_to(path, flags):
    """Redirect this process's standard output, as a shell would have."""
    saved = os.dup(1)
    opened = os.open(path, flags)
    os.dup2(opened, 1)
    os.close(opened)
    try:
        with open(1, "w", closefd=False) as stream, redirect_stdout(stream):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def assert_one_plain_error(code, stderr):
    assert (code, stderr.count("error: "), "Traceback" in stderr) == (1, 1, False)
    assert "error: Cannot write the output" in stderr


@needs_dev_full
@pytest.mark.parametrize("output", [("/dev/full", os.O_WRONLY), (os.devnull, os.O_RDONLY)], ids=["full", "unwritable"])
@pytest.mark.parametrize(("main", "arguments"), HEADLESS, ids=range(len(HEADLESS)))
def test_output_that_cannot_be_written_is_one_plain_error(main, arguments, output, capfd, monkeypatch):
    """Closing the stream flushes it, as Python does at exit, so that fails if any output is left in it."""
    with open(os.devnull) as nothing, output_to(*output):
        monkeypatch.setattr(sys, "stdin", nothing)
        code = main(arguments.split())
    assert_one_plain_error(code, capfd.readouterr().err)


@needs_dev_full
@pytest.mark.parametrize(
    "command",
    [f"{GENTUI} config >/dev/full", f"{GENTUI} run demo -m hello >&-", f"{UV_AGENT} ask hello >&-"],
    ids=range(3),
)
def test_so_it_is_for_a_process_that_starts_with_such_an_output(command):
    result = shell(command)
    assert_one_plain_error(result.returncode, result.stderr)


@pytest.mark.parametrize(
    ("command", "code", "says"),
    [
        (f"{GENTUI} run demo <&-", 2, "There is no message to send"),
        (f"{UV_AGENT} ask <&-", 2, "There is no prompt"),
        (f"{GENTUI} --demo <&-", 2, "The app needs a terminal"),
        (f"{GENTUI} run demo -m hello <&- 2>&-", 0, ""),
    ],
    ids=range(4),
)
def test_a_closed_input_is_an_empty_one(command, code, says):
    result = shell(command)
    assert (result.returncode, says in result.stderr, bool(result.stdout)) == (code, True, code == 0)


@both_apps
def test_the_app_ends_with_its_terminal_though_sighup_is_ignored(command):
    outside, inside = pty.openpty()
    ignoring = ["sh", "-c", 'trap "" HUP; exec "$@"', "sh", *command]
    with subprocess.Popen(ignoring, stdin=inside, stdout=inside, stderr=inside, start_new_session=True) as app:
        try:
            os.close(inside)
            drawn = b""
            while b"ready" not in drawn:
                assert select.select([outside], [], [], 60)[0], drawn
                drawn += os.read(outside, 65536)
            os.close(outside)
            assert app.wait(60) == 129
        finally:
            app.kill()


@needs_tmux
@both_apps
def test_sighup_gives_a_live_terminal_back(command):
    with Terminal(*command) as terminal:
        terminal.see("● ready")
        os.kill(terminal.pid, signal.SIGHUP)
        assert (terminal.exit_code(), terminal.ask("alternate_on"), terminal.ask("mouse_any_flag")) == (129, "0", "0")
