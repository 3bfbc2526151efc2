"""A project for each framework, as a user has it: the files of `projects/`, and a `.venv` with only the framework.

All but Strands' need TEST_ALL_BACKENDS=1. Without that, Strands' has no `.venv`, and runs in ours.
"""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from uv import find_uv_bin

PROJECTS = Path(__file__).with_name("projects")
FRAMEWORKS = sorted(file.parent.name for file in PROJECTS.glob("*/agent.py"))
ALL_BACKENDS = bool(os.environ.get("TEST_ALL_BACKENDS"))
# uv needs the real home for its cache and settings, and each test gets an empty one.
REAL_ENVIRONMENT = dict(os.environ)
QUIET = {
    "AGNO_TELEMETRY": "false",
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}

needs_index = pytest.mark.skipif(not ALL_BACKENDS, reason="set TEST_ALL_BACKENDS=1 to install the frameworks")


@dataclass(frozen=True)
class Project:
    framework: str
    folder: Path

    def target(self, name="agent.py"):
        return str(self.folder / name)

    def log(self):
        """What the tools have really done."""
        file = self.folder / "tools.log"
        return file.read_text().splitlines() if file.exists() else []

    def removed(self):
        return sorted(line.removeprefix("removed ") for line in self.log() if line.startswith("removed "))

    def received(self):
        """What the models have really been sent."""
        return [json.loads(line) for line in (self.folder / "received.log").read_text().splitlines()]

    def use_environment(self, requirements, shared):
        """Link `.venv` to one that holds only these packages."""
        (self.folder / ".venv").unlink()
        (self.folder / ".venv").symlink_to(environment_with(requirements, shared))

    def clear_log(self):
        (self.folder / "received.log").unlink(missing_ok=True)
        (self.folder / "tools.log").unlink(missing_ok=True)

    def edit(self, name, old, new):
        file = self.folder / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))


def make_project(framework, folder, shared):
    """Copy a framework's project to `folder`. Its `.venv` is a link to one in `shared`."""
    if framework != "strands" and not ALL_BACKENDS:
        pytest.skip("set TEST_ALL_BACKENDS=1 to install and run this framework")
    shutil.copytree(PROJECTS / framework, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(PROJECTS / "scenario.py", folder)
    shutil.copy(PROJECTS / "steering.py", folder)
    if ALL_BACKENDS:
        requirements = (PROJECTS / framework / "requirements.txt").read_text().split()
        (folder / ".venv").symlink_to(environment_with(requirements, shared))
    return Project(framework, folder)


def environment_with(requirements, shared, python=sys.executable):
    """Return a virtual environment that holds only these packages. Every test process gets the same one."""
    key = hashlib.sha256(repr((requirements, python)).encode()).hexdigest()[:12]
    root = shared / f"venv-{key}"
    with (shared / f"{key}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / f"{key}.done").exists():
            uv("venv", "--clear", "--python", python, root)
            if requirements:
                uv("pip", "install", "--compile-bytecode", "--python", root / "bin" / "python", *requirements)
            (shared / f"{key}.done").touch()
    return root


def uv(*arguments):
    done = subprocess.run([find_uv_bin(), *arguments], env=REAL_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@cache
def index_variables():
    """What lets uv use this machine's cache and package index from a test's empty home."""
    variables = {name: value for name, value in REAL_ENVIRONMENT.items() if name.upper().endswith("_PROXY")}
    variables["UV_CACHE_DIR"] = uv("cache", "dir")
    settings = Path(REAL_ENVIRONMENT.get("XDG_CONFIG_HOME") or Path(REAL_ENVIRONMENT["HOME"], ".config"), "uv/uv.toml")
    if settings.is_file():
        variables["UV_CONFIG_FILE"] = str(settings)
    return variables
