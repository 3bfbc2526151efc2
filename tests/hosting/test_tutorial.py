"""The tutorial, followed from top to bottom in a real terminal of 80 by 24."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import yaml
from uv import find_uv_bin

from tests.hosting.environments import PROJECTS, needs_index
from tests.packaging.workspace import INSTALL_PAGE, ROOT, blocks, commands
from tests.support.terminal import GENTUI, Terminal, needs_tmux

PAGE = ROOT / "docs/tutorial/README.md"
QUESTION = "Can I return order A-1001?"


def without_measurements(text):
    """Drop what differs from one run or one screen width to the next."""
    return " ".join(re.sub(r"[\d.]+m?s\b|[─━]+", "", text).split())


class Reader:
    """Takes the page's commands and outputs in their order, so that none can be added and left untested."""

    def __init__(self):
        self.commands = blocks(PAGE, "sh")
        self.outputs = blocks(PAGE, "text")

    def save(self, language, name):
        (text,) = blocks(PAGE, f"{language} {name}")
        Path(name).write_text(text)

    def run(self, status=0):
        return shell(self.commands.pop(0), status)

    def open_app(self):
        return Terminal(*shlex.split(self.commands.pop(0)), size=(80, 24))

    def check_output(self, text):
        assert missing_lines(self.outputs.pop(0), text) == []

    def check_screen(self, terminal):
        expected = self.outputs.pop(0)
        terminal.until(lambda: not missing_lines(expected, terminal.screen()))


def missing_lines(expected, text):
    shown = without_measurements(text)
    return [line for line in expected.splitlines() if without_measurements(line) not in shown]


def shell(script, status=0):
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def find_and_fix_the_bug(reader):
    with reader.open_app() as terminal:
        terminal.see("enter send")
        terminal.say(QUESTION)
        reader.check_screen(terminal)
        terminal.see("● done")

        terminal.press("C-d")
        reader.check_screen(terminal)
        terminal.press("Enter")
        reader.check_screen(terminal)
        terminal.press("Escape")
        terminal.see("Inspector")
        terminal.press("C-d")
        terminal.see("enter send")

        reader.run()
        (change,) = blocks(PAGE, "diff")
        broken_line, fixed_line = (line[1:] for line in change.splitlines())
        Path("agent.py").write_text(Path("agent.py").read_text().replace(broken_line, fixed_line))
        terminal.see("Reloaded agent.py.")
        terminal.say("/retry")
        reader.check_screen(terminal)
        terminal.press("C-q")
        assert terminal.exit_code() == 0


def compare_and_save_a_test(reader):
    with reader.open_app() as terminal:
        terminal.see("enter send")
        terminal.say(QUESTION)
        terminal.see("1 vs 2 tools")
        terminal.press("C-r")
        terminal.see("B Yes. A return label")
        terminal.press("Tab")
        reader.check_screen(terminal)
        terminal.press("Escape")
        terminal.see("enter send")

        terminal.press("C-o")
        terminal.see("is on its way")
        terminal.say("/save_test returns.yaml")
        terminal.see("enter save")
        terminal.press("Enter")
        terminal.see("Saved")
        terminal.press("C-q")
        assert terminal.exit_code() == 0


def run_the_workflow_in_a_fresh_checkout(monkeypatch):
    (workflow,) = blocks(PAGE, "yaml workflow")
    steps = yaml.safe_load(workflow)["jobs"]["test"]["steps"]
    install, *others = [step["run"] for step in steps if "run" in step]
    # tests/packaging runs every command of that page.
    assert install in commands(INSTALL_PAGE)

    shutil.copytree(".", "../checkout", ignore=shutil.ignore_patterns(".venv", "report.html"))
    monkeypatch.chdir("../checkout")
    assert "4 passed" in shell("\n".join(others))
    assert QUESTION in Path(steps[-1]["with"]["path"]).read_text()

    shutil.copy("before.py", "agent.py")
    assert "2 failed" in shell("\n".join(others), status=1)


@needs_index
@needs_tmux
def test_the_tutorial(monkeypatch):
    folders = [str(Path(GENTUI).parent), str(Path(find_uv_bin()).parent), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.setenv("UV_CONSTRAINT", str(PROJECTS / "pydantic_ai/requirements.txt"))
    reader = Reader()

    reader.run()
    monkeypatch.chdir("shop")
    reader.save("python", "agent.py")
    reader.save("python", "stand_in.py")
    find_and_fix_the_bug(reader)
    compare_and_save_a_test(reader)
    reader.check_output(reader.run())
    reader.check_output(reader.run(status=1))

    reader.save("csv", "orders.csv")
    reader.save("yaml", "policy.yaml")
    reader.check_output(reader.run())
    reader.check_output(reader.run(status=1))
    reader.run()
    assert Path("report.html").is_file()
    assert (reader.commands, reader.outputs) == ([], [])

    run_the_workflow_in_a_fresh_checkout(monkeypatch)
