"""Background processes, as scripts meet them."""

import os
import sys
from pathlib import Path

from tests.uv_agent.harness import KEY, is_dead, write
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


async def test_a_server_outlives_its_turn_and_ends_with_the_client(agent):
    port = free_port()
    write("page.txt", "hello")
    assert (await agent.output(start_server(port))).endswith("[web is running]\n")
    later = await agent.output(
        HELPERS + TRY + fetch(port) + f"attempt(start_process, 'true', wait_for={port})\n"
        "while 'GET /page.txt' not in process_output('web'): pass\n"
        "process_output('web')"
    )
    assert later.startswith(f"hello\nRuntimeError: Port {port} is in use, so nothing was started.")
    assert later.endswith('"GET /page.txt HTTP/1.0" 200 -\n[web is running]\n')
    await agent.restart()
    assert not is_open(port)


async def test_endings_and_mistakes_are_told_in_one_step(agent):
    write("data.txt", "")
    output = await agent.output(
        HELPERS
        + TRY
        + """
attempt(process_output, "web")
attempt(start_process, "echo no config >&2; exit 3", name="web", wait_for="ready")
attempt(start_process, "echo ready; exec sleep 600", name="web", wait_for="never", timeout_s=0)
attempt(start_process, "true", name="web")
attempt(stop_process, "wbe")
stop_process("web")
attempt(start_process, ["no-such-program"])
attempt(start_process, "true", cwd="nowhere")
attempt(start_process, ["./data.txt"], wait_for="ready")
attempt(start_process, " ")
attempt(start_process, "true", name="a\\nb")
attempt(start_process, "true", wait_for=70000)
attempt(start_process, "kill -SEGV $$", wait_for="ready")
done = start_process("echo built", wait_for="built")
done = process_output(done, wait_s=60)
print(done.name, done.running, done.returncode, done.split())
"""
    )
    assert output.replace("\nready\n[web is running]", "\n[web is running] No output.").splitlines() == [
        "RuntimeError: There is no process named 'web': none has been started since uv-agent itself was.",
        "RuntimeError: The process ended before it printed 'ready'.",
        "no config",
        "[web exited with 3]",
        "TimeoutError: The process has not printed 'never' after 0 s.",
        "[web is running] No output.",
        "RuntimeError: 'web' is running already. Call stop_process('web') first, or choose another name.",
        "RuntimeError: There is no process named 'wbe'. The names are: web.",
        "[web was stopped]",
        "FileNotFoundError: no-such-program: no such program.",
        f"FileNotFoundError: {Path.cwd()}/nowhere: no such folder.",
        "RuntimeError: The process ended before it printed 'ready'.",
        "Cannot run ./data.txt: [Errno 13] Permission denied: './data.txt'",
        "[data.txt exited with 127]",
        "RuntimeError: The command is empty.",
        "RuntimeError: A process's name must be one line of text, of at most 40 characters.",
        "ValueError: wait_for takes a port number or a text, not 70000.",
        "RuntimeError: The process ended before it printed 'ready'.",
        "[kill was killed by SIGSEGV] No output.",
        "echo False 0 ['built']",
    ]


@on_linux
async def test_stopping_reaches_descendants_that_left_the_group(agent):
    await agent.output(START_FAMILY)
    assert not any(map(is_dead, family()))
    assert await agent.output(HELPERS + "stop_process('family')") == "[family was stopped]\n"
    assert all(map(is_dead, family()))


@on_linux
async def test_a_scripts_folder_and_variables_reach_the_command_alone(agent):
    write("app/.venv/pyvenv.cfg", "")
    write("app/.venv/bin/serve", '#!/bin/sh\necho "$PPID $PWD $MODE $TEST_MODEL_KEY."\nexec sleep 600').chmod(0o755)
    write("app/json.py", "raise SystemExit('not the real json')")
    variables = {"MODE": "chosen-by-script", "PYTHONPATH": str(Path("app").resolve())}
    output = await agent.output(HELPERS + f"start_process(['serve'], cwd='app', env={variables}, wait_for='.')")
    supervisor, rest = output.split(" ", 1)
    assert rest == f"{Path.cwd()}/app chosen-by-script .\n[serve is running]\n"
    assert Path(f"/proc/{supervisor}/environ").read_text() == f"PATH={os.defpath}\0"
    assert "chosen-by-script" not in Path(f"/proc/{supervisor}/cmdline").read_text()
    assert os.readlink(f"/proc/{supervisor}/cwd") == "/"


async def test_the_log_is_bounded_and_holds_no_key(agent):
    write("key.txt", f"{KEY}\n{KEY[:9]}\x1b[1m{KEY[9:]}\n")
    code = """
log = start_process("cat key.txt; seq 100000; echo the end", wait_for="the end")
print(len(log) < 101_000, log.split()[:3], log.split()[-3:], "characters omitted" in log, len(str(log)) < 4200)
print("0123456789" in log)
"""
    assert await agent.output(HELPERS + code) == (
        "True ['[redacted]', '[redacted]', '1'] ['100000', 'the', 'end'] True True\nFalse\n"
    )


@on_linux
async def test_a_process_is_confined_as_its_script_was(agent, tmp_path):
    agent.configure(runner={"sandbox": "workspace"})
    outside = tmp_path / "outside"
    write(".git/HEAD", "")
    # Any Python that started with this variable before the sandbox did would write the file.
    write("lib/sitecustomize.py", f"open({str(outside)!r}, 'w')")
    line = f"touch inside {outside} .git/hook; {sys.executable} -c pass; echo tried; exec sleep 600"
    variables = {"PYTHONPATH": str(Path("lib").resolve())}
    output = await agent.output(HELPERS + f"start_process({line!r}, env={variables}, wait_for='tried')")
    assert output.count("Read-only file system") == 3
    assert (Path("inside").exists(), outside.exists(), Path(".git/hook").exists()) == (True, False, False)


@on_linux
async def test_with_the_network_off_a_later_script_reaches_the_server_and_no_one_else_does(agent):
    agent.configure(runner={"sandbox": "workspace", "network": False})
    port = free_port()
    write("page.txt", "hello")
    await agent.output(start_server(port))
    assert not is_open(port)
    assert await agent.output(fetch(port) + HELPERS + "stop_process('web')") == "hello\n[web was stopped]\n"
