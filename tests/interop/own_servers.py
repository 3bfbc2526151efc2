"""Our three servers as real processes, each with a scripted model. A test that takes `ours` runs once for each."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.interop.servers import BIN, running
from tests.uv_agent.harness import settings_for, write
from tests.uv_agent.wire_formats import Say, python

TOKEN = "test-token-0123456789"
STRANDS_FILE = f'''
import sys

sys.path.append({str(Path(__file__).parents[2])!r})

from strands import Agent, tool

from gentui_strands import approval_hook
from tests.support.strands_model import Call, ScriptedModel, echo, results, said


@tool
def make() -> str:
    """Add a line to a file."""
    with open("made", "a") as file:
        file.write("x\\n")
    return "made it"


def reply(messages):
    return Call("make") if said(messages)[-1] == "make" and not results(messages) else echo(messages)


agent = Agent(model=ScriptedModel(reply), tools=[make], callback_handler=None)
agent.add_hook(approval_hook("make"))
'''


@dataclass(frozen=True)
class OwnServer:
    url: str
    risky: str
    """A message that leads to a question. Each approval of it adds a line to the file `made`."""

    @property
    def approvals(self):
        return Path("made").read_text().count("\n") if Path("made").exists() else 0


@contextmanager
def listening(program, *arguments):
    """Yields the URL that the server prints."""
    with running([BIN / program, *arguments, "--port", "0"]) as child:
        urls = (found[-1] for line in child.stdout if (found := re.findall(r"http://127\.0\.0\.1:\d+/agent", line)))
        url = next(urls, None)
        assert url, f"{program} ended without a URL"
        yield url


@pytest.fixture(params=["gentui serve", "example", "uv-agent serve"])
def ours(request, monkeypatch):
    if request.param == "gentui serve":
        Path("agent.py").write_text(STRANDS_FILE)
        command, risky = ["gentui", "serve", "agent.py:agent", "--token", TOKEN], "make"
    elif request.param == "example":
        monkeypatch.setenv("GENTUI_TOKEN", TOKEN)
        monkeypatch.setenv("GENTUI_SHELL_CWD", str(Path.cwd()))
        command, risky = ["server", "--scripted"], "$ echo x >> made"
    else:
        _script_uv_agent(request)
        command, risky = ["uv-agent", "serve", "--token", TOKEN], "make"
    with listening(*command) as url:
        monkeypatch.delenv("GENTUI_TOKEN", raising=False)
        yield OwnServer(url, risky)


def _script_uv_agent(request):
    def reply(request):
        kind, _, text = list(request.pairs())[-1]
        return python("open('made', 'a').write('x\\n')") if (kind, text) == ("user", "make") else Say("done")

    model = request.getfixturevalue("model")
    model.default = reply
    write("~/.uv-agent/config.json", json.dumps(settings_for(model.url, runner={"approval": "ask"})))
