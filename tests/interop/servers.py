"""The real framework servers of `backends/`, as fixtures.

Import `backend` and `servers` into a conftest to have them. A test that takes `backend` runs once for each of
`ENDPOINTS`. All but Strands need TEST_ALL_BACKENDS=1, and two of them Node 22.
docs/reference/backends.md explains the differences.
"""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import httpx
import pytest

BACKENDS = Path(__file__).with_name("backends")
BIN = Path(sys.executable).parent
# uv and npm need the real home for their caches and settings, and each test gets an empty one.
REAL_ENVIRONMENT = dict(os.environ)
_QUIET = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}


@dataclass(frozen=True)
class Backend:
    name: str
    framework: str
    path: str = "/agent"
    edits: bool = False
    """It runs edited arguments, and says so, so Edit is on offer."""
    mixed_answers: bool = True
    """It takes an approval and a rejection in one resume."""
    parallel_calls: bool = True
    """With two calls waiting, each answer reaches the call that it was given for."""
    reasoning: bool = True
    frontend_tools: bool = True
    approvals: bool = True
    """It asks before `delete_file`."""
    runs_approved: bool = True
    """A yes runs the tool. Otherwise, the answer itself becomes the tool's result."""
    asks_for_each_call: bool = True
    asks_in_turn: bool = False
    """It asks about a second call only once the first is answered."""
    repeats_reasoning: bool = False
    results_as_user: bool = False
    """Its model is sent an earlier run's tool results as the user's messages."""
    takes_history: bool = True
    """A new thread begins with the history of its first request."""
    takes_actions: bool = True
    """Its model is told of the press of a button on a surface."""
    clean_errors: bool = True
    """A failed run gives no warning."""
    root: str = ""

    @property
    def url(self):
        return self.root + self.path

    def after_yes(self, *paths):
        """What the model says after these paths were approved, and which have been removed."""
        return ("DELETED", list(paths)) if self.runs_approved else ("KEPT", [])

    def removed(self):
        """The paths that `delete_file` has really run with since this was last asked, sorted."""
        return httpx.post(f"{self.root}/removed", timeout=120).json()

    def received(self):
        """Each message of the model's newest request, as text."""
        return httpx.post(f"{self.root}/received", timeout=120).json()


_ADK = {"repeats_reasoning": True, "takes_actions": False}
_LLAMAINDEX = {"approvals": False, "reasoning": False, "results_as_user": True, "clean_errors": False}
ENDPOINTS = [
    Backend("strands", "strands"),
    Backend("pydantic-ai", "pydantic_ai", edits=True),
    Backend("agent-framework", "agent_framework", edits=True, mixed_answers=False),
    Backend("agno", "agno", "/agui", reasoning=False, takes_history=False, takes_actions=False),
    Backend("langgraph", "langgraph", parallel_calls=False),
    Backend("langgraph-outcome", "langgraph", "/outcome", parallel_calls=False),
    Backend("langgraph-hitl", "langgraph", "/hitl", edits=True, frontend_tools=False),
    Backend("adk", "adk", **_ADK),
    Backend("adk-outcome", "adk", "/outcome", **_ADK),
    Backend("adk-app", "adk", "/app", **_ADK),
    Backend("ag2", "ag2", asks_in_turn=True),
    Backend("ag2-proof", "ag2", "/proof", asks_in_turn=True),
    Backend("crewai", "crewai", asks_for_each_call=False, clean_errors=False),
    Backend("crewai-outcome", "crewai", "/outcome", asks_for_each_call=False, clean_errors=False),
    Backend("llamaindex", "llamaindex", "/agent/run", **_LLAMAINDEX),
    Backend("llamaindex-stateful", "llamaindex", "/stateful/run", **_LLAMAINDEX),
    Backend("mastra", "mastra", "/", asks_in_turn=True),
    Backend("copilotkit", "copilotkit", "/api/copilotkit/agent/default/run", runs_approved=False),
    Backend("copilotkit-aisdk", "copilotkit", "/api/copilotkit/agent/aisdk/run", runs_approved=False),
]
NODE_FRAMEWORKS = ("mastra", "copilotkit")


@contextmanager
def running(command, **options):
    """A child with its stdout piped, which is ended on the way out."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, **options) as child:
        try:
            yield child
        finally:
            child.terminate()
            try:
                child.wait(30)
            except subprocess.TimeoutExpired:
                child.kill()


def python_for(script):
    """The frameworks' pins conflict, so each has an environment of its own. Strands is in ours."""
    if script.name in ("strands_backend.py", "traced_strands.py"):
        return sys.executable
    for command in (["sync", "--python", sys.executable], ["python", "find"]):
        uv = [BIN / "uv", *command, "--script", script]
        result = subprocess.run(uv, env=REAL_ENVIRONMENT, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@cache
def _node():
    """Node, if it is version 22 or newer."""
    node = shutil.which("node")
    if node is None:
        return None
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
    return node if int(version.removeprefix("v").partition(".")[0]) >= 22 else None


def _command_for(framework, home):
    if framework not in NODE_FRAMEWORKS:
        script = BACKENDS / f"{framework}_backend.py"
        return [python_for(script), script]
    shutil.copy(BACKENDS / "scenario.mjs", home)
    folder = shutil.copytree(BACKENDS / framework, home / framework, ignore=shutil.ignore_patterns("node_modules"))
    install = ["npm", "install", "--legacy-peer-deps", "--ignore-scripts", "--no-audit", "--no-fund"]
    result = subprocess.run(install, cwd=folder, env=REAL_ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return [_node(), folder / "server.mjs"]


def _read_url(child):
    """A framework may print a banner first. What it prints later is read too, so that its pipe never fills."""
    url = next((line.strip() for line in child.stdout if line.startswith("http://127.0.0.1:")), None)
    threading.Thread(target=_discard, args=(os.dup(child.stdout.fileno()),), daemon=True).start()
    return url


def _discard(descriptor):
    with open(descriptor, "rb") as pipe:
        while pipe.read(65536):
            pass


@contextmanager
def serving(command, home, variables=()):
    """Run a backend with no variables but these, and yield its URL."""
    environment = {"HOME": str(home), "TMPDIR": str(home), **_QUIET, **dict(variables)}
    with (home / "log").open("w") as log, running(command, env=environment, cwd=home, stderr=log) as child:
        url = _read_url(child)
        assert url, (home / "log").read_text()
        yield url


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """A function from a framework to its server's URL. Each starts when it is first wanted."""
    roots = {}
    with ExitStack() as stack:

        def root(framework):
            if framework not in roots:
                home = tmp_path_factory.mktemp(framework)
                roots[framework] = stack.enter_context(serving(_command_for(framework, home), home))
            return roots[framework]

        yield root


@pytest.fixture(params=ENDPOINTS, ids=lambda endpoint: endpoint.name)
def backend(request, servers):
    framework = request.param.framework
    if framework != "strands" and not os.environ.get("TEST_ALL_BACKENDS"):
        pytest.skip("set TEST_ALL_BACKENDS=1 to install and run this framework")
    if framework in NODE_FRAMEWORKS and _node() is None:
        pytest.skip("this framework needs Node 22")
    live = replace(request.param, root=servers(framework))
    live.removed()
    return live


def only(wanted):
    """Runs a test on just the endpoints for which `wanted` is true."""
    endpoints = [endpoint for endpoint in ENDPOINTS if wanted(endpoint)]
    return pytest.mark.parametrize("backend", endpoints, ids=lambda endpoint: endpoint.name, indirect=True)


with_approvals = only(lambda backend: backend.approvals)
