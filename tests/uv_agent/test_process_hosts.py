"""Background processes in the app, at their limits, and when their host ends."""

import asyncio
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from gentui_core import HttpClient, Session
from tests.support.terminal import Terminal, needs_tmux
from tests.uv_agent.harness import COMMAND, KEY, is_dead, until, write
from tests.uv_agent.process_scripts import (
    HELPERS,
    START_FAMILY,
    TRY,
    family,
    fetch,
    free_port,
    is_open,
    on_linux,
    start_server,
)
from tests.uv_agent.screens import WAIT, opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("shop")


@needs_tmux
def test_a_dev_server_in_a_real_terminal(model):
    def send(text):
        terminal.type(text)
        terminal.press("C-j")

    port = free_port()
    write("page.txt", "from the server")
    model.play(python(start_server(port)), Say("It is up."), python(fetch(port)), Say("It answers."))
    with Terminal(*COMMAND, size=(80, 24)) as terminal:
        terminal.see("Describe a task")
        send("Start the server")
        terminal.see("It is up.")
        terminal.see("● done")
        send("Try it")
        terminal.see("It answers.")
        terminal.see("│ from the server")
        terminal.see("· 1 process ·")
        terminal.say("/ps")
        terminal.see("GET /page.txt")
        assert re.search(r"● web .* running +\d+s", terminal.screen())
        terminal.press("Escape")
        terminal.see("Describe a task")
        assert is_open(port)
        terminal.press("C-c", "C-c")
        assert terminal.exit_code() == 0
        assert "Stopped the background processes: web" in terminal.tmux("capture-pane", "-p", "-S", "-5")
    assert not is_open(port)


async def test_the_footer_counts_and_ps_shows_and_stops(model):
    code = r"""
start_process("echo '[b]built[/b]'; until [ -e ../go ]; do sleep 0.01; done; exit 2", "[i]x", wait_for="built")
start_process("seq 40; cat ../key; printf '\\033]0;title\\007ready\\n'; exec sleep 600", "web", wait_for="ready")
"""
    write("../key", f"{KEY[:9]}\x1b[1m{KEY[9:]}\n")
    model.play(python(HELPERS + code))
    async with opened() as ui:
        await ui.command("/ps")
        await ui.toast("No script has started a background process.")
        ui.app.clear_notifications()
        await ui.turn("start them")
        await ui.see("· 2 processes ·")
        write("../go", "")
        await ui.see("· 1 process ·")

        await ui.command(
            "/ps", "Background processes", "● [i]x  echo '[b]built[/b]'", "exit 2", "… more above", "ready"
        )
        assert "outside the sandbox" not in ui.screen()
        assert "[redacted]" in ui.screen() and KEY not in ui.screen()
        assert "\x1b" not in ui.screen() and "│  1 " not in ui.screen()
        await ui.press("enter")
        await ui.see("─ web", "folder   ~/shop", "state    running", "│ 1 ")
        await ui.press("escape")
        await ui.see("Background processes")

        await ui.press("ctrl+x")
        await ui.see("ctrl+x again to stop")
        await ui.press("up")
        await ui.see("│  [b]built[/b]")
        await ui.press("down", "ctrl+x")
        await ui.see("ctrl+x again to stop")
        await ui.press("ctrl+x")
        await ui.see("stopped")
        await ui.close()
        await ui.gone("· 1 process")

        model.play(python(HELPERS + "process_output('web')"))
        await ui.turn("is it up?")
        assert "ready\n[web was stopped by the user]" in model.last.printed[-1]


@on_linux
async def test_a_crowded_status_line_keeps_the_count_and_ps_marks_what_is_unconfined(model):
    start = HELPERS + "start_process('echo up; exec sleep 600', wait_for='up')"
    model.play(python(start, unsandboxed="it must"), python("print(1)"))
    async with opened(size=(72, 24), approval="ask") as ui:
        await ui.turn("start it")
        await ui.answer("y")
        await ui.see("1 process", "waiting for you")
        assert re.search(r"asks first.* · 1 process.* ~?\d+% *$", ui.rows()[-1])
        await ui.command("/ps", "outside the sandbox  running")


@on_linux
@pytest.mark.parametrize(("number", "sandbox"), [(signal.SIGKILL, "workspace"), (signal.SIGHUP, "off")])
async def test_they_end_with_a_host_that_is_killed(model, number, sandbox):
    model.play(python(START_FAMILY), python("open('waiting', 'w')\n" + WAIT))
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*COMMAND, "ask", "--sandbox", sandbox, "go"], start_new_session=True, **pipes) as host:
        await until(Path("waiting").exists)
        assert not any(map(is_dead, family()))
        os.killpg(host.pid, number)
        await until(lambda: all(map(is_dead, family())))


@on_linux
def test_they_have_ended_when_ask_has(model, in_process):
    model.play(python(START_FAMILY))
    done = in_process("ask", "go")
    assert done.returncode == 0 and "Stopped the background processes: family\n" in done.stderr
    assert all(map(is_dead, family()))


@on_linux
async def test_they_have_ended_when_serve_has(model):
    model.play(python(START_FAMILY))
    with subprocess.Popen([*COMMAND, "serve", "--port", "0", "--token", "t0ken"], stdout=subprocess.PIPE) as host:
        try:
            announcement = await asyncio.to_thread(host.stdout.readline)
            session = Session(HttpClient(announcement.decode().split()[-1], token="t0ken"))
            await session.send("go")
            await session.aclose()
            assert not any(map(is_dead, family()))
        finally:
            host.terminate()
    assert all(map(is_dead, family()))


async def test_stopping_asks_first_and_then_kills_even_in_a_flood(agent):
    code = """
polite = start_process("trap 'echo saved; exit' TERM; echo up; while :; do sleep 0.01; done", wait_for="up")
deaf = start_process("trap '' TERM; exec yes", wait_for="y")
print(stop_process(polite).split()[-1], stop_process(deaf).returncode)
"""
    assert await agent.output(HELPERS + code) == f"saved {-signal.SIGKILL}\n"


@on_linux
async def test_a_daemon_stands_for_its_command_unless_that_fails(agent):
    code = """
daemon = start_process("setsid sleep 600 & echo $!", "daemon", wait_for="\\n")
print(process_output("daemon", wait_s=0.2))
attempt(start_process, "setsid sleep 600 & echo $!; exit 1", "crash", wait_for="never")
"""
    daemon, state, _, left_behind, ending = (await agent.output(HELPERS + TRY + code)).splitlines()
    assert (state, ending) == ("[daemon is running]", "[crash exited with 1]")
    assert (is_dead(daemon), is_dead(left_behind)) == (False, True)
    await agent.restart()
    assert is_dead(daemon)


async def test_a_killed_supervisor_takes_its_command_along(agent):
    code = "print(start_process('echo $PPID $$; exec sleep 600', 'web', wait_for='\\n').strip())"
    supervisor, command = (await agent.output(HELPERS + code)).split()
    os.kill(int(supervisor), signal.SIGKILL)
    await until(lambda: is_dead(command))
    assert "[web was killed by SIGKILL]" in await agent.output(HELPERS + "process_output('web')")


async def test_their_number_is_limited_and_a_quick_failure_raises(agent, monkeypatch):
    monkeypatch.setattr("uv_agent.runner.processes.MAX_RUNNING", 2)
    code = """
import uv_agent_runtime.processes
uv_agent_runtime.processes._FIRST_WAIT_SECONDS = 60
attempt(start_process, "echo oops; exit 4")
for _ in range(3):
    attempt(start_process, "echo up; exec sleep 600", wait_for="up")
"""
    assert (await agent.output(HELPERS + TRY + code)).splitlines() == [
        *["RuntimeError: The process failed at once.", "oops", "[echo exited with 4]"],
        *["up", "[echo-2 is running]", "up", "[echo-3 is running]"],
        "RuntimeError: At most 2 processes can run at once. Stop one of: echo-2, echo-3.",
    ]
