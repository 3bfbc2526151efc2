"""A few facts about the project, which the model would otherwise spend its first scripts on, or guess."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
from datetime import date
from pathlib import Path

from gentui_core.text import first_names, visible_name
from uv_agent.undo.git import UndoOff, git, split_nul
from uv_agent_runtime.virtual_env import PROGRAMS_FOLDER, project_environment

_PYTHON_TOOLS = ("pytest", "ruff", "mypy", "pyright", "black", "tox", "nox", "pip")
_PROGRAMS = ("git", "uv", "poetry", "rg", "gh", "make", "just", "node", "npm", "pnpm", "cargo", "go", "gcc", "docker")
_PYTHON_VERSION = re.compile(r"^version(?:_info)? *= *(\d+\.\d+)", re.MULTILINE)
_NAMED_ENTRIES = 30
_NAMED_CHANGES = 10
_GIT_SECONDS = 1


def describe_project(workspace: Path) -> str:
    """Write the date, the project's Python, the programs at hand, the folder's entries and git's state. It blocks.

    Nothing that the folder holds or names is run, since the user has approved nothing yet.
    """
    programs = [name for name in _PROGRAMS if shutil.which(name)]
    lines = [
        f"Date: {date.today().isoformat()}",
        f"Python: {_python(workspace)}",
        f"Programs: {', '.join(programs) or 'none of the usual ones'}",
        f"In this folder: {_entries(workspace)}",
    ]
    with contextlib.suppress(UndoOff, subprocess.TimeoutExpired):
        lines.append(f"Git: {_git_state(workspace)}")
    return "\n".join(lines)


def _python(workspace: Path) -> str:
    found = project_environment(str(workspace), str(workspace))
    if found is None:
        python = shutil.which("python") or shutil.which("python3") or "not on PATH"
        return f"the project has no .venv, so run_command uses the user's own ({python})"
    environment = Path(found)
    programs = environment / PROGRAMS_FOLDER
    name = visible_name(os.path.relpath(environment, workspace))
    if shutil.which("python", path=programs) is None:
        return f"{name} is broken: its interpreter is gone"
    tools = [tool for tool in _PYTHON_TOOLS if shutil.which(tool, path=programs)]
    text = f"{name} ({', '.join([_version(environment), *tools])}) is first on run_command's PATH"
    if "pip" not in tools:
        text += "; it has no pip"
    return text


def _version(environment: Path) -> str:
    with contextlib.suppress(OSError):
        if match := _PYTHON_VERSION.search((environment / "pyvenv.cfg").read_text("utf-8", errors="replace")):
            return f"Python {match[1]}"
    return "Python"


def _entries(workspace: Path) -> str:
    try:
        with os.scandir(workspace) as entries:
            names = [_entry_name(entry) for entry in entries if not entry.name.startswith((".", "__pycache__"))]
    except OSError as error:
        return f"it cannot be read ({error.strerror})"
    return first_names(sorted(names), _NAMED_ENTRIES) or "nothing"


def _entry_name(entry: os.DirEntry[str]) -> str:
    return f"{entry.name}/" if entry.is_dir(follow_symlinks=False) else entry.name


def _git_state(workspace: Path) -> str:
    options = ["--porcelain", "-z", "--branch", "--no-renames", "--no-ahead-behind", "--ignore-submodules=all"]
    env = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", **_without_filters(workspace)}
    status = git("status", *options, cwd=workspace, env=env, timeout=_GIT_SECONDS)
    if status.returncode:
        return "no repository that git can read"
    header, *changes = split_nul(status.stdout)
    branch = header.removeprefix("## ").partition("...")[0]
    if not changes:
        return f"{visible_name(branch)}, clean when this turn began"
    uncommitted = first_names([change.strip() for change in changes], _NAMED_CHANGES)
    return f"{visible_name(branch)}; uncommitted when this turn began: {uncommitted}"


def _without_filters(workspace: Path) -> dict[str, str]:
    """Return variables that switch off git's filters. `git status` would run them, and a repository can name any."""
    listed = git("config", "-z", "--name-only", "--get-regexp", r"^filter\.", cwd=workspace, timeout=_GIT_SECONDS)
    keys = split_nul(listed.stdout)
    env = {"GIT_CONFIG_COUNT": str(len(keys))}
    for number, key in enumerate(keys):
        env[f"GIT_CONFIG_KEY_{number}"] = key
        env[f"GIT_CONFIG_VALUE_{number}"] = ""
    return env
