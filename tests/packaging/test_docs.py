"""The install page and the READMEs of the two base packages, with no registry."""

import ast
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gentui.cli import main
from gentui.demo import connect
from gentui_core import Target
from gentui_core.transport.asgi import create_app
from tests.packaging.workspace import INSTALL_PAGE, OURS, PACKAGES, ROOT, blocks, commands, project_files
from tests.support.serving import serving
from tests.support.terminal import GENTUI, Terminal

INSTALLER = re.compile(r"(?:pip3? install|pipx (?:install|run)|uvx|uv (?:add|tool (?:install|run))|--with)\s[^`\n]*")
OUR_NAME = re.compile(rf"""[\s"'](?:{"|".join(OURS)})(?![\w/-])""")


def bare_installs(text):
    """The commands in `text` that would look for one of our names on PyPI."""
    found = INSTALLER.findall(text)
    return [line for line in found if OUR_NAME.search(line) and not re.search(r"git\+|--find-links|--from \.", line)]


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("Run `pip install 'gentui[strands]'`.", True),
        ("uvx uv-agent", True),
        ("uv run --with gentui-core app.py", True),
        ("uv tool install -U gentui==1.0.0", True),
        ("pip install --find-links dist gentui", False),
        ("pip install ./gentui-core", False),
        ("`pip install fastapi` and then gentui works", False),
    ],
)
def test_a_bare_install_is_recognised(text, bare):
    assert bool(bare_installs(text)) == bare


def test_no_doc_or_message_installs_one_of_our_names_from_pypi():
    texts = {file: (ROOT / file).read_text(errors="replace") for file in project_files() if file.parts[0] != "tests"}
    page = INSTALL_PAGE.relative_to(ROOT)
    texts[page], plain_names = re.subn(r"(?s)\n## Plain names\n.*?(?=\n## )", "", texts[page])
    assert plain_names == 1
    assert {str(file): found for file, text in texts.items() if (found := bare_installs(text))} == {}


def test_every_command_of_the_install_page_is_in_a_test():
    marked = {
        node.args[0].value
        for file in Path(__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "documented"
    }
    assert set(commands(INSTALL_PAGE)) == marked


def test_the_install_page_lists_every_extra():
    table = INSTALL_PAGE.read_text().partition("| Extra |")[2].partition("\n\n")[0]
    rows = [[re.findall(r"`(.+?)`", cell) for cell in row.split("|")] for row in table.splitlines()[2:]]
    listed = {(name, extra) for row in rows for extra in row[1] for name in row[2]}
    assert listed == {(package.name, extra) for package in PACKAGES for extra in package.extras}


@pytest.fixture
def backend():
    with serving(create_app(connect(Target(address="demo")))) as url:
        yield f"{url}/agent"


@pytest.mark.parametrize(("message", "status", "shown"), [("approve", 0, "asked: "), ("fail", 1, "assistant: ")])
def test_the_core_readme_example(backend, message, status, shown):
    [example] = blocks(ROOT / "gentui-core" / "README.md", "python")
    result = subprocess.run([sys.executable, "-c", example, backend, message], capture_output=True, text=True)
    assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
    assert f"user: {message}\n" in result.stdout and shown in result.stdout


@pytest.mark.parametrize("command", commands(ROOT / "gentui-tui" / "README.md"))
def test_the_app_readme_commands(backend, command, capfd):
    _, *arguments = shlex.split(command.replace("http://localhost:8000/agent", backend))
    if arguments[0] == "run":
        assert (main(arguments), "a whole task" in capfd.readouterr().out) == (0, True)
    elif shutil.which("tmux"):
        with Terminal(GENTUI, *arguments) as terminal:
            terminal.until(lambda: terminal.ask("alternate_on") == "1")
            terminal.say("hello")
            terminal.see("a whole task")
    else:
        pytest.skip("tmux is not installed")
