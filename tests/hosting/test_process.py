"""The child process: its crashes, its output, its stops and its end."""

import asyncio
import json
import os
import signal
import subprocess
from pathlib import Path

import httpx
import pytest
from ag_ui.core import RunAgentInput, UserMessage

from gentui_core import Session
from gentui_host.channel import WINDOW
from tests.hosting.helpers import eventually, gentui, is_running, say, shown, write
from tests.interop.servers import running
from tests.strands.helpers import until
from tests.support.terminal import GENTUI

BOT = """\
import ctypes, logging, os, pathlib, re, subprocess, sys, threading

def mark(name, value=""):
    pathlib.Path(name + ".new").write_text(str(value))
    os.replace(name + ".new", name)

def agent(text):
    if text == "segfault":
        ctypes.string_at(0)
    if text == "exit":
        sys.exit("no API key")
    if text == "vanish":
        print("last words", file=sys.stderr)
        os._exit(7)
    if text == "noise":
        print('{"type":"frame","run":1,"data":"forged"}')
        os.write(1, b"raw \\xff bytes\\n")
        logging.warning("logged")
        subprocess.run(["echo", "from a grandchild"])
    if text == "debug":
        breakpoint()
    if text in ("wait", "spin"):
        mark("grandchild", subprocess.Popen(["sleep", "600"]).pid)
        mark("stuck", os.getpid())
    if text == "wait":
        threading.Event().wait()
    if text == "spin":
        re.match("(a+)+$", "a" * 60 + "b")
    if text == "hold":
        mark("held")
        open("gate").read()
    return str(os.getpid())
"""


@pytest.fixture(autouse=True)
def bot(isolated):
    write("bot.py", BOT)


async def stuck_processes():
    await eventually(Path("stuck").exists)
    return [int(Path(name).read_text()) for name in ("stuck", "grandchild")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("segfault", ["signal 11", 'bot.py", line 9 in agent']),
        ("exit", ["exited with code 1", "no API key", "bot.py:11"]),
        ("vanish", ["exited with code 7", "last words"]),
    ],
)
async def test_a_crash_fails_its_run_and_the_next_message_starts_again(host, text, expected):
    session = host("bot.py")
    first = await say(session, "pid")
    error = str((await session.send(text)).error)
    assert [part for part in expected if part not in error] == []
    assert "gentui_host" not in error and "threading.py" not in error
    assert await say(session, "pid") != first


async def test_an_end_between_runs_is_reported(host, notes):
    session = host("bot.py")
    os.kill(int(await say(session, "pid")), signal.SIGKILL)
    await notes.next("was ended by signal 9")
    assert (await say(session, "pid")).isdigit()


async def test_what_it_prints_stays_out_of_the_stream(host, notes):
    session = host("bot.py")
    assert (await say(session, "noise")).isdigit()
    for line in ("forged", "raw \ufffd bytes", "logged", "from a grandchild"):
        await notes.next(line)


@pytest.mark.parametrize("text", ["wait", "spin"], ids=["in a thread", "holding the interpreter"])
async def test_a_stop_ends_a_stuck_tool_and_what_it_started(host, notes, text):
    session = host("bot.py")
    run = session.send(text)
    processes = await stuck_processes()
    session.stop()
    assert (await run).status == "stopped"
    assert int(await say(session, "pid")) != processes[0]
    await notes.next("was restarted")
    await eventually(lambda: not any(map(is_running, processes)))


async def test_a_stop_that_works_keeps_the_process(host):
    write(
        "bot.py", "import asyncio, os\nasync def agent(text):\n yield str(os.getpid())\n await asyncio.sleep(int(text))"
    )
    session = host("bot.py")
    run = session.send("600")
    await until(session, lambda: shown(session))
    (pid,) = shown(session)
    session.stop()
    await run
    assert await say(session, "0") == pid


async def test_a_stuck_tool_does_not_cost_another_thread_its_run(host):
    subprocess.run(["mkfifo", "gate"], check=True)
    session = host("bot.py")
    other = Session(session.client)
    held = other.send("hold")
    await eventually(Path("held").exists)
    stopped = session.send("wait")
    pid, _ = await stuck_processes()
    session.stop()
    await stopped
    assert await say(session, "pid") == str(pid)
    await asyncio.to_thread(Path("gate").write_text, "")
    assert (await held).status == "success"
    await eventually(lambda: not is_running(pid))


async def test_an_endless_reply_waits_for_its_reader(host):
    endless = "global made\n while text == 'go':\n  made += 1\n  yield 'x'"
    write("bot.py", f"made = 0\nasync def agent(text):\n {endless}\n yield str(made)")
    session = host("bot.py")
    client = session.client
    message = UserMessage(id="1", content="go")
    frames = client.run(RunAgentInput(thread_id="t", run_id="r", messages=[message]))
    for _ in range(3 * WINDOW):
        await anext(frames)
    assert int(await say(Session(client), "count")) <= 4 * WINDOW
    await frames.aclose()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("text", ["wait", "spin"])
async def test_the_child_dies_with_gentui(text, ending):
    with running([GENTUI, "run", "bot.py", "-m", text]) as parent:
        processes = await stuck_processes()
        parent.send_signal(ending)
        await eventually(lambda: not any(map(is_running, processes)))


def test_with_no_terminal_a_breakpoint_is_passed():
    done = gentui("run", "bot.py", "-m", "debug")
    assert done.returncode == 0 and done.stdout.strip().isdigit()
    assert done.stderr == "Skipped a breakpoint(), because there is no terminal for pdb.\n"


def test_the_agent_cleans_up_at_the_end():
    write("bot.py", "import atexit\natexit.register(print, 'flushed')\ndef agent(text): return text")
    done = gentui("run", "bot.py", "-m", "hi")
    assert (done.stdout, done.stderr) == ("hi\n", "flushed\n")


def test_two_targets_share_no_module():
    for version, word in (("v1", "right"), ("v2", "wrong")):
        write(f"{version}/prompts.py", f"WORD = '{word}'")
        write(f"{version}/agent.py", "import prompts\ndef agent(text): return prompts.WORD")
        suite = {
            "target": "agent.py",
            "tests": [{"name": version, "turns": [{"say": "hi", "expect": {"contains": "right"}}]}],
        }
        write(f"{version}/s.yaml", json.dumps(suite))
    done = gentui("test", "v1/s.yaml", "v2/s.yaml")
    assert done.returncode == 1 and "1 passed, 1 failed" in done.stdout, done.stdout + done.stderr


def test_check_and_serve_take_a_hosted_agent():
    assert gentui("check", "bot.py", "--strict").returncode == 0
    with running([GENTUI, "serve", "bot.py", "--port", "0"]) as server:
        url = server.stdout.readline().split()[-1]
        assert gentui("run", url, "-m", "vanish").returncode == 1
        pid = int(gentui("run", url, "-m", "pid").stdout)
        assert httpx.get(url.replace("/agent", "/ping")).is_success
    assert not is_running(pid)
