"""Chooses the Python that runs the agent."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from gentui_core.errors import UsageError
from gentui_core.hosting.cache import cache_folder, name_for
from gentui_core.hosting.listener import HostListener
from gentui_core.hosting.project import Project, own_folders
from gentui_core.hosting.uv_command import UvError, run_uv

_SCRIPT_BLOCK = re.compile(r"^# /// script\n(?:#(?: .*)?\n)+?# ///$", re.MULTILINE)
_INTERPRETERS = ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python",)
_ACTIVE_ENVIRONMENT_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX")


@dataclass(frozen=True)
class Environment:
    python: Path
    """Not resolved: a virtual environment's interpreter is a link, and is only itself under that name."""
    name: str
    """What the status line calls it."""

    def variables(self) -> dict[str, str]:
        """Return what activating it would set, so that a tool that starts `python` gets this one."""
        root = self.python.parent.parent
        if self is OWN_ENVIRONMENT or not os.path.isfile(root / "pyvenv.cfg"):
            return {}
        path = os.pathsep.join([str(self.python.parent), *os.get_exec_path()])
        return {"VIRTUAL_ENV": str(root), "PATH": path}


OWN_ENVIRONMENT = Environment(Path(sys.executable), "Gentui's environment")


def choose_environment(project: Project, python: str | None, listener: HostListener) -> Environment:
    """Return the first of: `python`, the script's own, the nearest `.venv`, the active one, and Gentui's."""
    if python:
        return _named_environment(python)
    if block := script_block(project):
        return _script_environment(project, block, listener)
    if root := users_environment(project):
        return _environment_in(root)
    return OWN_ENVIRONMENT


def users_environment(project: Project) -> Path | None:
    """Return the folder of the nearest `.venv`, or else of the active environment."""
    for folder in own_folders(project.folder):
        # A link whose interpreter has gone counts, so that the user hears of it.
        if any(os.path.lexists(folder / ".venv" / interpreter) for interpreter in _INTERPRETERS):
            return folder / ".venv"
    for variable in _ACTIVE_ENVIRONMENT_VARIABLES:
        if root := os.environ.get(variable):
            return Path(root)
    return None


def script_block(project: Project) -> str:
    """Return the file's PEP 723 block, or ""."""
    if project.file is None:
        return ""
    try:
        text = project.file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
    lines = [line.rstrip() for line in text.split("\n")]
    match = _SCRIPT_BLOCK.search("\n".join(lines))
    return match[0] if match else ""


def _named_environment(python: str) -> Environment:
    path = Path(os.path.expanduser(python)).absolute()
    if os.path.isdir(path):
        return _environment_in(path)
    found = shutil.which(path) or shutil.which(python)
    if found is None:
        fix = "Give --python the path of an interpreter or of a virtual environment."
        raise UsageError(f"There is no Python at {python}", fix=fix)
    interpreter = Path(found).absolute()
    root = interpreter.parent.parent
    is_virtual = os.path.isfile(root / "pyvenv.cfg")
    return Environment(interpreter, _short_path(root if is_virtual else interpreter))


def _environment_in(root: Path) -> Environment:
    for interpreter in _INTERPRETERS:
        if not os.path.isfile(root / interpreter):
            continue
        if root.absolute() == Path(sys.prefix):
            return OWN_ENVIRONMENT
        return Environment((root / interpreter).absolute(), _short_path(root))
    fix = "Make the environment again, for example with `uv sync`, or choose another with --python."
    raise UsageError(f"{_short_path(root)} has no Python that works", fix=fix)


def _script_environment(project: Project, block: str, listener: HostListener) -> Environment:
    """Have uv make the environment that the file's block describes. uv keeps it in its own cache."""
    assert project.file is not None
    listener.working(f"installing what {project.short_name} needs")
    script = _script_for_uv(project.file, block)
    arguments = ["sync", "--script", str(script), "--output-format", "json"]
    if os.path.isfile(f"{script}.lock"):
        arguments.append("--frozen")
    try:
        report = json.loads(run_uv(*arguments, folder=project.folder))
    except UvError as error:
        fix = f"Correct its `# /// script` block, and try it with: uv sync --script {shlex.quote(str(project.file))}"
        raise UsageError(f"Cannot install what {project.location} needs", str(error), fix) from None
    return Environment(Path(report["sync"]["environment"]["python"]["path"]), "script environment")


def _script_for_uv(file: Path, block: str) -> Path:
    """Return the file or, if uv would miss its block behind a byte order mark or stray spaces, a clean copy."""
    content = file.read_bytes().replace(b"\r\n", b"\n")
    if f"\n{block}\n".encode() in b"\n" + content:
        return file
    copy = cache_folder() / "scripts" / f"{name_for(str(file))}.py"
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(f"{block}\n", encoding="utf-8")
    return copy


def _short_path(path: Path) -> str:
    """Return the shortest way to write a path: in full, from the working folder or from the home folder."""
    path = path.absolute()
    forms = [str(path)]
    if path.drive == Path.cwd().drive:
        forms.append(os.path.relpath(path))
    if path.is_relative_to(Path.home()):
        forms.append(os.path.join("~", path.relative_to(Path.home())))
    return min(forms, key=len)
