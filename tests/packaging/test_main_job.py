"""Only `gentui` is installed, outside the checkout. It runs another framework's agent, and shows the agent's trace."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.hosting.environments import PROJECTS, QUIET, Project
from tests.packaging.user import documented, shell
from tests.packaging.workspace import OURS, ROOT, commands, needs_registry
from tests.support.terminal import Terminal, needs_tmux

pytestmark = [needs_registry, needs_tmux]

TOOL = '"$(uv tool dir)/gentui"'


def from_a_clone_with_no_extra():
    shell('git clone "$REPO" clone')
    shell("uv tool install ./gentui-tui", cwd="clone")


def as_the_readme_says_and_then_without_the_clone():
    command = documented('uv tool install "./gentui-tui[a2ui]"')
    assert command in commands(ROOT / "README.md")
    shell('git clone "$REPO" clone')
    shell(command, cwd="clone")
    shutil.rmtree("clone")


def from_git():
    shell(documented('uv tool install "git+$REPO#subdirectory=gentui-tui"'))


def from_wheels():
    shell(documented('uv tool install --find-links "$WHEELS" gentui==1.0.0'))


def packages_in(environment):
    rows = json.loads(shell(f"uv pip list --format json --python {environment}").stdout)
    return {row["name"] for row in rows}


@pytest.fixture
def project(user, monkeypatch):
    """A Pydantic AI agent with a scripted model, and a `.venv` that holds only its framework."""
    folder = Path("project").absolute()
    shutil.copytree(PROJECTS / "pydantic_ai", folder)
    shutil.copy(PROJECTS / "scenario.py", folder)
    shutil.copy(PROJECTS / "steering.py", folder)
    shell("uv venv && uv pip install --python .venv -r requirements.txt", cwd=folder)
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    return Project("pydantic_ai", folder)


@pytest.mark.parametrize("install", [as_the_readme_says_and_then_without_the_clone, from_git, from_wheels])
def test_it_runs_an_agent_in_its_own_venv_and_shows_what_the_model_was_sent(project, install):
    install()
    beside_gentui = packages_in(TOOL)
    assert beside_gentui & {*OURS, "pydantic-ai-slim", "strands-agents"} == {"gentui", "gentui-core"}

    result = json.loads(shell("gentui run agent.py -m hello --json", cwd=project.folder).stdout)
    assert result["messages"][-1]["content"] == "Hello, world!"
    [received] = project.received()
    [call] = [span for span in result["trace"] if span["kind"] == "model"]
    assert call["system"] == received["system"] == "You follow a script.\nNever improvise."
    assert call["messages"] == [{"role": "user", "parts": [{"type": "text", "content": "hello"}]}]
    assert call["tools"] == received["tools"]

    with Terminal("gentui", "agent.py", cwd=project.folder) as terminal:
        terminal.see("enter send")
        terminal.say("hello")
        terminal.see("Hello, world!")
        terminal.see("agent.py in .venv")
        terminal.see("● done")
        terminal.press("C-d")
        terminal.see("● scripted")
        terminal.press("Enter")
        terminal.see("Never improvise.")
    assert not packages_in(project.folder / ".venv") & OURS


def advice_in_the_tour():
    """The command that the demo shows in place of its surface, as it is copied from the screen."""
    with Terminal(*documented("gentui --demo").split(), size=(200, 80)) as terminal:
        terminal.see("enter send")
        terminal.say("tour")
        terminal.see("tab answer")
        return re.search(r"uv tool install [^']*'[^']*'", terminal.screen())[0]


@pytest.mark.parametrize("install", [from_a_clone_with_no_extra, from_git, from_wheels])
def test_the_tour_gives_the_command_that_adds_surfaces(user, install):
    install()
    shell(advice_in_the_tour())
    assert "Keep it tidy" in shell("gentui run demo -m tour --reject").stderr


def test_the_advice_keeps_the_other_extras_and_works_after_the_clone_has_moved(user):
    shell('git clone "$REPO" clone')
    shell('uv tool install "./gentui-tui[pytest]"', cwd="clone")
    Path("clone").rename("moved")
    progress = shell("gentui run demo -m tour --reject").stderr
    [command] = re.findall(r"Run this in the root of a clone:\n(.*)", progress)
    shell(command, cwd="moved")
    assert {"a2ui-core", "pytest"} <= packages_in(TOOL)
