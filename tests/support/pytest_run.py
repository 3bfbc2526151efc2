"""Runs a real pytest in the current folder, as a user of the plugin would."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree


def user_environment():
    """Our variables, without those by which a pytest would take itself for a part of this one."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return variables | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "200"}


def run_pytest(*arguments):
    """Return its `code`, its `out`, and by each test's name its JUnit `outcome` and the `text` of that."""
    # The oldest pytest-asyncio that we test with does not know the option that newer ones ask for.
    settings = "asyncio_default_fixture_loop_scope = function\nfilterwarnings = ignore:Unknown config option"
    Path("pytest.ini").write_text(f"[pytest]\n{settings}")
    command = [sys.executable, "-m", "pytest", "--junitxml=junit.xml", *arguments]
    done = subprocess.run(command, env=user_environment(), capture_output=True, text=True, timeout=150)
    run = SimpleNamespace(code=done.returncode, out=done.stdout + done.stderr, outcomes={}, texts={})
    for case in ElementTree.parse("junit.xml").iter("testcase"):
        name = case.get("name")
        assert name not in run.outcomes, run.out
        run.outcomes[name] = case[0].tag if len(case) else "passed"
        run.texts[name] = case[0].text if len(case) else ""
    return run
