"""Telling a prompt from a subcommand, and naming a thread."""

import os
import shlex
from pathlib import Path
from unittest.mock import patch

import pytest

from uv_agent.cli import main
from uv_agent.threads.records import User
from uv_agent.threads.store import ThreadStore


def options_of(line):
    with patch("uv_agent.tui.launch.require_terminal"), patch("uv_agent.tui.launch.run_app") as run_app:
        main(shlex.split(line))
    return run_app.call_args.args[0].agent.options


@pytest.mark.parametrize(
    ("line", "prompt", "level"),
    [
        ("", "", None),
        ("'fix it'", "fix it", None),
        ("--level ask fix it", "fix it", "ask"),
        ("fix --level big it --trust", "fix it", "big"),
        ("'ask the db why'", "ask the db why", None),
        ("run the tests", "run the tests", None),
        ("test the parser", "test the parser", None),
        ("修复测试", "修复测试", None),
        ("-- ask", "ask", None),
        ("--level big -- explain --level -- x", "explain --level -- x", "big"),
    ],
)
def test_a_prompt_goes_to_the_app(line, prompt, level):
    options = options_of(line)
    assert (options.prompt, options.level) == (prompt, level)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("aks hi", "Did you mean ask?"),
        ("--level big Ask 'why not'", "uv-agent -- Ask 'why not'"),
        ("prun", "Did you mean prune?"),
        ("server", "Did you mean serve?"),
        ("status", "The commands are ask, serve, trust, prune"),
        ("--continue thr_1234", "thr_1234 is not a command"),
        ("--continue --thread x", "Give one of them"),
        ("--continue ask --thread x hi", "Give one of them"),
        ("--continue serve --port 0", "--continue has no effect"),
        ("--thread x prune --yes", "cannot be limited to one thread"),
        ("ask --continue hi", "no thread to continue"),
    ],
)
def test_what_may_be_a_slip_starts_nothing(agent, model, in_process, line, words):
    result = in_process(*shlex.split(line))
    assert (result.returncode, model.requests) == (2, [])
    assert words in result.stderr


@pytest.mark.parametrize(("line", "code", "words"), [("--help", 0, "prune"), ("'fix it' --json", 2, "--json")])
def test_help_and_a_flag_of_another_command(capsys, line, code, words):
    with pytest.raises(SystemExit, match=str(code)):
        main(shlex.split(line))
    assert words in "".join(capsys.readouterr())


def test_prune_is_a_command(in_process):
    assert "to prune" in in_process("prune", "--dry-run").stdout


@pytest.fixture
def threads(agent):
    """Oldest first. The newest is a nested agent's."""
    for age, name in enumerate(["thr_ab", "thr_ab12", "thr_ac34", "thr_ff"]):
        parent = "thr_ab" if name == "thr_ff" else None
        with ThreadStore(agent.state).open(name, title=f"About {name}", workspace=Path.cwd(), parent=parent) as thread:
            thread.append(User(text="hi"))
        os.utime(agent.state / "threads" / f"{name}.jsonl", (age, age))


@pytest.mark.parametrize(
    ("flag", "thread"),
    [
        ("--continue", "thr_ac34"),
        ("--thread=ab", "thr_ab"),
        ("--thread=thr_ab", "thr_ab"),
        ("--thread=thr_ab1", "thr_ab12"),
        ("--thread=AC", "thr_ac34"),
    ],
)
def test_a_thread_is_named_in_short(threads, in_process, flag, thread):
    assert in_process(flag, "ask", "go").stderr.startswith(f"thread: {thread}\n")


@pytest.mark.parametrize(
    ("typed", "words"), [("a", "thr_ac34  About thr_ac34\n"), ("thr_", "No thread"), ("*", "No thread")]
)
def test_an_unclear_id_is_refused(threads, model, in_process, typed, words):
    result = in_process("ask", "--thread", typed, "go")
    assert (result.returncode, model.requests) == (2, [])
    assert words in result.stderr
