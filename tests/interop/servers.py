"""The real framework servers of `backends/`, as fixtures.

Import `backend` and `servers` into a conftest to have them. A test that takes `backend` runs once for each of
`ENDPOINTS`. All but Strands need TEST_ALL_BACKENDS=1. docs/backends.md explains the differences.
"""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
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
    root: str = ""

    @property
    def url(self):
        return self.root + self.path

    def removed(self):
        """The paths that `delete_file` has really run with since this was last asked, sorted."""
        return httpx.post(f"{self.root}/removed", timeout=120).json()


ENDPOINTS = [
    Backend("strands", "strands"),
    Backend("pydantic-ai", "pydantic_ai", edits=True),
    Backend("agent-framework", "agent_framework", edits=True, mixed_answers=False),
    Backend("agno", "agno", "/agui", reasoning=False),
    Backend("langgraph", "langgraph", parallel_calls=False),
    Backend("langgraph-outcome", "langgraph", "/outcome", parallel_calls=False),
    Backend("langgraph-hitl", "langgraph", "/hitl", edits=True, frontend_tools=False),
]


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


def _python_for(script):
    """The frameworks' pins conflict, so each has an environment of its own. Strands is in ours."""
    if script.name == "strands_backend.py":
        return sys.executable
    for command in (["sync", "--python", sys.executable], ["python", "find"]):
        uv = [BIN / "uv", *command, "--script", script]
        result = subprocess.run(uv, env=REAL_ENVIRONMENT, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """A function from a framework to its server's URL. Each starts when it is first wanted."""
    roots = {}
    with ExitStack() as stack:

        def root(framework):
            if framework not in roots:
                script, home = BACKENDS / f"{framework}_backend.py", tmp_path_factory.mktemp(framework)
                log = stack.enter_context((home / "log").open("w"))
                command = [_python_for(script), script]
                child = stack.enter_context(running(command, env={"HOME": str(home), **_QUIET}, cwd=home, stderr=log))
                url = child.stdout.readline().strip()
                assert url, (home / "log").read_text()
                roots[framework] = url
            return roots[framework]

        yield root


@pytest.fixture(params=ENDPOINTS, ids=lambda endpoint: endpoint.name)
def backend(request, servers):
    if request.param.framework != "strands" and not os.environ.get("TEST_ALL_BACKENDS"):
        pytest.skip("set TEST_ALL_BACKENDS=1 to install and run this framework")
    live = replace(request.param, root=servers(request.param.framework))
    live.removed()
    return live
