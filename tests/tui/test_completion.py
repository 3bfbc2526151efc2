"""Tab completion, in real shells. A shell that is not installed is skipped."""

import os
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gentui.cli.parsers import SUBCOMMANDS

pty = pytest.importorskip("pty")

BIN = Path(sys.executable).parent
# Each has the lines that the manual gives, and one that makes Ctrl+T print the line so far.
SETUP = {
    "bash": """eval "$(gentui --completion bash)"; bind -x '"\\C-t": echo "<""<$READLINE_LINE>"">"'""",
    "zsh": """autoload -U compinit && compinit -u; eval "$(gentui --completion zsh)"; """
    """show() { print -r "<""<$BUFFER>"">"; }; zle -N show; bindkey '^T' show""",
}
WITHOUT_STARTUP_FILES = {"bash": ["--norc", "--noprofile"], "zsh": ["-f"]}
COMPLETIONS = {
    "gentui che": "gentui check",
    "gentui de": "gentui demo",
    "gentui sta": "gentui staging",
    "gentui ag": "gentui agent.py",
    "gentui demo --no-r": "gentui demo --no-reasoning",
    "gentui --completion z": "gentui --completion zsh",
    "gentui run demo --appr": "gentui run demo --approve",
    "gentui run demo --attach no": "gentui run demo --attach notes.txt",
    "gentui run demo --state @no": "gentui run demo --state @notes.txt",
    "gentui run demo -m no": "gentui run demo -m no",
    "gentui run che": "gentui run che",
    "gentui test s": "gentui test suite.yaml",
    "gentui test suite.yaml --vs sta": "gentui test suite.yaml --vs staging",
    "gentui export m": "gentui export my\\ chat.jsonl",
}


@pytest.fixture(autouse=True)
def project(monkeypatch):
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TERM", "xterm")
    leaves_a_mark = "open('loaded', 'w')"
    Path("agent.py").write_text(leaves_a_mark)
    Path("gentui_plugins").mkdir()
    Path("gentui_plugins/plugin.py").write_text(leaves_a_mark)
    Path("gentui.toml").write_text('plugins = ["agent.py"]\n[targets.staging]\nurl = "agent.py"')
    for name in ("suite.yaml", "notes.txt", "my chat.jsonl"):
        Path(name).touch()
    subprocess.run(["gentui", "trust"], check=True, capture_output=True)
    yield
    assert not Path("loaded").exists()


def program(shell):
    return shutil.which(shell) or pytest.skip(f"{shell} is not installed")


def read_until(terminal, end):
    seen = ""
    deadline = time.monotonic() + 60
    while end not in seen:
        assert select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")
    return seen.partition(end)[0]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes_the_line(shell):
    command = [program(shell), *WITHOUT_STARTUP_FILES[shell], "-i"]
    terminal, inside = pty.openpty()
    process = subprocess.Popen(command, stdin=inside, stdout=inside, stderr=inside, start_new_session=True)
    completed = {}
    try:
        os.write(terminal, f"{SETUP[shell]}; PS1=set''-up:\n".encode())
        read_until(terminal, "set-up:")
        for line in COMPLETIONS:
            os.write(terminal, f"\x15{line}\t\x14".encode())
            completed[line] = read_until(terminal, ">>").rpartition("<<")[2].strip()
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(inside)
    assert completed == COMPLETIONS


def test_fish_offers_the_same():
    script = "gentui --completion fish | source; for line in $argv; complete -C $line; echo ---; end"
    done = subprocess.run([program("fish"), "-c", script, *COMPLETIONS], capture_output=True, text=True, check=True)
    for (line, whole), offers in zip(COMPLETIONS.items(), done.stdout.split("---\n"), strict=False):
        added = whole.removeprefix(line.rpartition(" ")[0]).strip().replace("\\", "")
        expected = [] if whole == line else [added]
        assert [offer.partition("\t")[0] for offer in offers.splitlines()] == expected, line
    assert done.stdout.count("---") == len(COMPLETIONS)


def press_tab(line, **variables):
    """Ask as a shell does. Return the offers, and what was printed to stderr."""
    asking = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line)), "_ARGCOMPLETE_IFS": "\n"}
    environment = {**os.environ, **asking, "_ARGCOMPLETE_STDOUT_FILENAME": "offers", **variables}
    done = subprocess.run(["gentui"], env=environment, capture_output=True, text=True, check=True)
    return Path("offers").read_text().split(), done.stderr


def test_the_first_word_may_be_any_command_or_target_and_nothing_slow_is_imported():
    offers, imports = press_tab("gentui ", PYTHONPROFILEIMPORTTIME="1")
    assert {*SUBCOMMANDS, "demo", "staging", "agent.py"} <= set(offers)
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "argcomplete" in imported
    assert not imported & {"textual", "pydantic", "yaml", "httpx", "asyncio", "gentui.plugin_loader"}


def test_a_broken_config_does_not_stop_it():
    Path("gentui.toml").write_text("not toml")
    assert press_tab("gentui run de") == (["demo"], "")
