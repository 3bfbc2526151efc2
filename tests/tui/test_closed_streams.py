"""Both commands when their terminal, input or output goes away."""

import os
import pty
import select
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.terminal import GENTUI, Terminal, needs_tmux
from tests.uv_agent.conftest import agent, model, wheels  # noqa: F401

UV_AGENT = str(Path(GENTUI).with_name("uv-agent"))
both_apps = pytest.mark.parametrize("command", [[GENTUI, "--demo"], [UV_AGENT]], ids=["gentui", "uv-agent"])
HEADLESS = [
    f"{GENTUI} run demo -m hello",
    f"{GENTUI} run demo -m hello --json",
    f"{GENTUI} check demo",
    f"{GENTUI} config",
    f"{UV_AGENT} ask hello",
    f"{UV_AGENT} ask hello --json",
]
pytestmark = pytest.mark.usefixtures("agent")


def shell(command):
    return subprocess.run(["sh", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, text=True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize("command", HEADLESS, ids=range(len(HEADLESS)))
def test_output_that_cannot_be_written_is_one_plain_error(command, redirection):
    result = shell(f"{command} {redirection}")
    assert (result.returncode, result.stderr.count("error: "), "Traceback" in result.stderr) == (1, 1, False)
    assert "error: Cannot write the output" in result.stderr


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
