"""The command. It has a process of its own where pipes, signals, imports or memory matter."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys

import pytest

from tests.uv_agent.harness import APIS, COMMAND, KEY, is_dead, make_wheel, needing, settings_for, until, write
from tests.uv_agent.model_server import Cut, Status
from tests.uv_agent.wire_formats import Say, python
from uv_agent.cli import main

WAIT = "import os, time; print('pid', os.getpid()); time.sleep(600)"
# A child's peak starts at its parent's size, so a small parent does the measuring.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], input=b'', check=True)\n"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def ask(*args, stdin=""):
    return subprocess.run([*COMMAND, "ask", *args], input=stdin, capture_output=True, text=True)


def thread_of(stderr):
    return re.search(r"^thread: (thr_\w+)$", stderr, re.MULTILINE)[1]


@contextlib.contextmanager
def waiting_host(model):
    """A host whose script is running, with the thread's id and the script's pid."""
    model.play(python(WAIT))
    with subprocess.Popen(
        [*COMMAND, "ask", "wait"], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as host:
        try:
            thread = thread_of(host.stderr.readline())
            pid = next(int(line.split()[-1]) for line in host.stderr if "│ pid" in line)
            yield host, thread, pid
        finally:
            host.kill()


async def resume(agent, thread):
    agent.start().new_thread(thread)
    await agent.say("again")
    assert agent.model.last.said == ["wait", "again"]
    return agent.results[0]


def test_stdout_holds_the_answer_alone_and_the_thread_resumes(agent, model, in_process):
    script = {"code": "import uv_agent_runtime as r; print('\\x1b[2Jlive'); r.emit_progress('half')"}
    model.play(Cut(Say("Dropped."), 3), Say("Let me look.", [script], "hmm"), Say("The answer.\x07"))
    first = ask("Explain", "this", stdin="\ufeffa log\r\n")
    assert (first.returncode, first.stdout) == (0, "The answer.␇\n")
    assert all(
        words in first.stderr for words in ("Retry 1 of 4", "Let me look.", "│ ␛[2Jlive", "progress: half", "exit 0")
    )

    thread = thread_of(first.stderr)
    second = in_process("ask", "--thread", thread, "--level", "chat_completions", "--json", stdin="Only piped")
    events = [json.loads(line) for line in second.stdout.splitlines()]
    assert (events[0]["type"], events[-1]["type"]) == ("RUN_STARTED", "RUN_FINISHED")
    assert events[0]["threadId"] == thread
    assert model.last.api == "chat_completions"
    assert model.last.said == ["Explain this\n\n<stdin>\na log\n</stdin>", "Only piped"]


async def test_a_failed_turn_exits_1_and_never_imports_textual(agent, model):
    model.play(Status(401))
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "ask", "x"], input=b"", capture_output=True
    )
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"HTTP 401" in result.stderr and b"Traceback" not in result.stderr
    assert b"| uv_agent.ask" in result.stderr and b"textual" not in result.stderr


def test_the_command_module_is_light():
    code = "import sys, uv_agent.cli, uv_agent.config.layers; print({'ag_ui', 'pydantic', 'httpx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("args", "stdin", "words"),
    [
        (["ask", "--thread", "thr_none", "x"], "", "No thread thr_none"),
        (["ask", "--thread", "", "x"], "", "No thread"),
        (["--level", "huge", "ask", "x"], "", "Choose one of: responses"),
        (["ask", " "], "\n", "There is no prompt"),
        (["ask", "x"], "x" * 2_000_001, "More than 2 MB"),
        (["trust", "nowhere"], "", "not a folder"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_wrong_usage_exits_2_and_sends_nothing(model, capsys, monkeypatch, args, stdin, words):
    home = write("~/.uv-agent/config.json", settings_for(model.url)).parent
    with write("stdin", stdin).open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert main(args) == 2
    assert words in capsys.readouterr().err
    assert not model.requests and not (home / "projects").exists()


def test_an_untrusted_folder_stops_it_unless_trust_is_passed(model, capsys, monkeypatch):
    write(".uv-agent/config.json", settings_for(model.url))
    monkeypatch.setattr(sys, "stdin", None)
    assert (main(["ask", "x"]), model.requests) == (2, [])
    assert "--trust" in capsys.readouterr().err
    assert (main(["ask", "--trust", "x"]), capsys.readouterr().out) == (0, "done\n")


async def test_200_mb_of_output_takes_bounded_memory(agent, model):
    flood = "import sys\nfor _ in range(200): sys.stdout.write(('x' * 99 + '\\n') * 10_000)\nprint('the end')"
    peaks = []
    for code in ("pass", flood):
        model.play(python(code))
        measured = subprocess.run(
            [sys.executable, "-S", "-c", PEAK, *COMMAND, "ask", "wait"], capture_output=True, text=True
        )
        peaks.append(int(measured.stdout.split()[-1]))
    progress = measured.stderr
    assert peaks[1] < 1.3 * peaks[0]
    assert len(progress) < 2_000_000
    result = await resume(agent, thread_of(progress))
    assert result["truncated"] and result["stdout"].endswith("the end\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_ctrl_c_stops_the_script_and_the_thread_resumes(agent, model, number):
    with waiting_host(model) as (host, thread, pid):
        host.send_signal(number)
        rest = host.stderr.read()
        assert host.wait() == 130
    assert f"--thread {thread}" in rest and "Traceback" not in rest
    await until(lambda: is_dead(pid))
    result = await resume(agent, thread)
    assert (result["interrupted"], result["stdout"]) == (True, f"pid {pid}\n")


async def test_a_busy_thread_is_refused_and_kill_9_frees_it_and_kills_the_script(agent, model):
    with waiting_host(model) as (host, thread, pid):
        second = ask("--thread", thread, "me too")
        assert second.returncode == 1 and f"Thread {thread} is busy" in second.stderr
        host.kill()
    await until(lambda: is_dead(pid))
    assert "may have run in part" in (await resume(agent, thread))["error"]


@pytest.mark.skipif(not os.environ.get("TEST_OLLAMA_URL"), reason="needs TEST_OLLAMA_URL and TEST_OLLAMA_MODEL")
@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("api", APIS)
def test_a_real_ollama_calls_the_tool_and_answers(model, api, stream):
    settings = settings_for(
        os.environ["TEST_OLLAMA_URL"],
        providers={"test": {"params": {"temperature": 0, "stream": stream}}},
        models={api: {"model": os.environ["TEST_OLLAMA_MODEL"]}},
        runtime={"max_agent_rounds": 4},
    )
    write("~/.uv-agent/config.json", settings)
    result = ask("--level", api, "Run the code print(6*7)")
    assert result.returncode == 0, result.stderr
    assert "│ 42" in result.stderr and result.stdout.strip()


def test_progress_holds_no_part_of_a_key_that_the_model_repeats(agent, model, in_process):
    model.play(Say(f"Using {KEY}", calls=[{"code": f"x = '{'-' * 80}{KEY}'"}]))
    stderr = in_process("ask", "go").stderr
    assert "Using [redacted]" in stderr and KEY[:8] not in stderr


def test_a_script_is_shown_with_its_description_its_code_and_its_installs(agent, model, in_process, wheels):
    make_wheel(wheels, "extra", "")
    model.play(python(needing("extra") + "print(6 * 7)", description=f"Only\nlook {KEY}"))
    lines = in_process("ask", "go").stderr.splitlines()
    assert lines[1:4] == ["run_python: Only look [redacted]", "  code: print(6 * 7)", "  installing extra"]
