"""A shell with an empty home, which has uv and git and nothing of ours."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from uv import find_uv_bin

from tests.agentcore.runtime import ARN
from tests.interop.servers import running
from tests.packaging.workspace import INSTALL_PAGE, commands
from tests.support import strands_model
from tests.support.terminal import Terminal
from tests.uv_agent.harness import KEY, settings_for, write
from tests.uv_agent.model_server import ModelServer
from tests.uv_agent.wire_formats import Say, python

_LEAKS = ("VIRTUAL_ENV", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "UV_PROJECT_ENVIRONMENT", "UV_FIND_LINKS")
_AGENT = """
from strands import Agent
from strands_model import ScriptedModel

agent = Agent(model=ScriptedModel("Hello from Strands"), callback_handler=None)
"""
_BRAILLE_DOTS = "[\u2801-\u28ff]"
_SCRIPT = "import uv_agent_runtime\nprint(6 * 7, uv_agent_runtime.__file__)"


def documented(command):
    """Marks a command of the install page. test_docs.py fails if the page has one that no test marks."""
    assert command in commands(INSTALL_PAGE)
    return command


# Other tests lose these, and a package index may need them.
_PROXIES = {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}


def clean_environment(shared):
    """The variables to set, or with None to remove. The caches start cold, and last for one test run."""
    tools = shared / "bin"
    if not tools.exists():
        tools.mkdir()
        for name in ("uv", "uvx"):
            (tools / name).symlink_to(Path(find_uv_bin()).with_name(name))
    path = [folder for folder in os.get_exec_path() if not shutil.which("gentui", path=folder)]
    return dict.fromkeys(_LEAKS) | {
        **_PROXIES,
        "PATH": os.pathsep.join([str(tools), *path]),
        "UV_PYTHON": os.path.realpath(sys.executable),
        "UV_CACHE_DIR": str(shared / "uv-cache"),
        "PIP_CACHE_DIR": str(shared / "pip-cache"),
        # Compiling every module of every dependency would double what pip takes.
        "PIP_COMPILE": "false",
    }


def shell(command, status=0, **options):
    result = subprocess.run(
        ["bash", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )
    assert result.returncode == status, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


class User:
    """The methods that take a command do the main job with it, and fail unless that works."""

    def __init__(self, monkeypatch, backend):
        self._monkeypatch = monkeypatch
        self._backend = backend
        monkeypatch.setenv("AWS_ENDPOINT_URL", backend)
        self._put_on_path(Path.home() / ".local" / "bin")

    def _put_on_path(self, folder):
        self._monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def export(self, command, **options):
        values = shell(f"{command} && env -0", **options).stdout.split("\0")
        for name, _, value in (line.partition("=") for line in values):
            if f" {name}=" in command:
                self._monkeypatch.setenv(name, value)

    def activate(self, maker="uv venv --seed"):
        shell(f"{maker} venv")
        self._monkeypatch.setenv("VIRTUAL_ENV", str(Path("venv").absolute()))
        # uv prefers this variable to the active environment.
        self._monkeypatch.delenv("UV_PYTHON")
        self._put_on_path(Path("venv/bin").absolute())

    def installed(self):
        return {row["name"]: row["version"] for row in json.loads(shell("uv pip list --format json").stdout)}

    def chats(self, gentui):
        assert shell(f"{gentui} run {self._backend}/runtimes/any/invocations -m hi").stdout == "Hello there\n"

    def chats_with_agentcore(self, gentui):
        assert shell(f"{gentui} run {ARN} -m hi").stdout == "Hello there\n"

    def chats_with_strands(self, gentui):
        shutil.copy(strands_model.__file__, ".")
        Path("agent.py").write_text(_AGENT)
        assert shell(f"{gentui} run agent.py:agent -m hi").stdout == "Hello from Strands\n"

    def approves_a_command(self, gentui, server):
        with _listening(server) as url:
            shell(f"{gentui} run {url} --approve -m '$ echo made > made.txt'")
        assert Path("made.txt").read_text() == "made\n"

    def sees_a_chart(self, gentui_demo):
        """The app imports much that `gentui run` does not. Without tmux, only its arguments are checked."""
        if not shutil.which("tmux"):
            assert "--demo" in shell(f"{gentui_demo} --help").stdout
            return
        with Terminal("bash", "-c", f"exec {gentui_demo}") as terminal:
            terminal.until(lambda: terminal.ask("alternate_on") == "1")
            terminal.say("chart")
            terminal.see("grows every day")
            terminal.until(lambda: len(re.findall(_BRAILLE_DOTS, terminal.screen())) > 50)

    def runs_a_script(self, uv_agent):
        with ModelServer() as model:
            write("~/.uv-agent/config.json", settings_for(model.url))
            model.play(python(_SCRIPT), Say("It is 42."))
            answer = shell(f"OLLAMA_HOST={model.url} TEST_MODEL_KEY={KEY} {uv_agent} ask go").stdout
        assert answer == "It is 42.\n"
        assert model.last.printed[-1].startswith(f"42 {Path.home()}")

    def talks_to_uv_agents_app(self, uv_agent):
        if not shutil.which("tmux"):
            return
        with ModelServer() as model:
            write("~/.uv-agent/config.json", settings_for(model.url))
            model.default = Say("Hello from the model")
            with Terminal("bash", "-c", f"exec {uv_agent}", OLLAMA_HOST=model.url, TEST_MODEL_KEY=KEY) as terminal:
                terminal.until(lambda: terminal.ask("alternate_on") == "1")
                terminal.type("hi")
                terminal.press("C-j")
                terminal.see("Hello from the model")


@contextmanager
def _listening(server):
    with running(["bash", "-c", f'GENTUI_SHELL_CWD="$PWD" exec {server} --port 0']) as child:
        url = next((found[0] for line in child.stdout if (found := re.search(r"http://\S+/agent", line))), None)
        assert url, f"{server} ended without a URL"
        yield url
