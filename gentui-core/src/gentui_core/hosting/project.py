"""Works out from a target's address which file or module to import, and which project it is in."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gentui_core.errors import UsageError

LANGGRAPH_CONFIG = "langgraph.json"

# A drive letter's colon is followed by a path, never by a name alone.
_ADDRESS_WITH_NAME = re.compile(r"(?P<location>.+):(?P<name>[^:/\\]*)")
_MODULE_NAME = re.compile(r"[^\W\d][\w.]*")
_PROJECT_MARKERS = ("pyproject.toml", ".venv", ".git", LANGGRAPH_CONFIG)
_AGENT_FILE = "agent.py"


@dataclass(frozen=True, kw_only=True)
class Project:
    location: str
    """The file or module, as a message should call it."""
    name: str
    """The agent's name in it, or "" to look for one."""
    file: Path | None
    """None if the location is a module."""
    folder: Path
    """Where the search for an environment and for a `.env` begins."""
    working_folder: Path = field(default_factory=Path.cwd)
    import_paths: tuple[Path, ...] = ()
    config_file: Path | None = None
    """The langgraph.json that has named all this."""
    configured_env: Path | dict[str, str] | None = None
    """The dotenv file or the variables that it names."""

    @property
    def short_name(self) -> str:
        return self.location if self.file is None else self.file.name

    def folders(self) -> list[Path]:
        """Return `folder` and those above it, up to the project's root.

        With nothing to mark a root, it is the working folder if the file is under that, and otherwise `folder`.
        """
        upwards = own_folders(self.folder)
        for index, folder in enumerate(upwards):
            if any(os.path.exists(folder / marker) for marker in _PROJECT_MARKERS):
                return upwards[: index + 1]
        if self.working_folder in upwards:
            return upwards[: upwards.index(self.working_folder) + 1]
        return [self.folder]

    def env_files(self) -> list[Path]:
        """Return where the dotenv file may be. The first that exists is the one."""
        if isinstance(self.configured_env, Path):
            return [self.configured_env]
        if self.configured_env is not None:
            return []
        return [folder / ".env" for folder in self.folders()]

    def variables(self) -> dict[str, str]:
        """Return the project's variables, without those that are already set."""
        values = self.configured_env if isinstance(self.configured_env, dict) else {}
        for file in self.env_files():
            if os.path.isfile(file):
                values = _read_env_file(file)
                break
        # The file's own bytes go into the environment, whatever the locale.
        return {name: os.fsdecode(value.encode()) for name, value in values.items() if name not in os.environ}

    def for_child(self) -> dict[str, Any]:
        return {
            "location": self.location,
            "name": self.name,
            "file": None if self.file is None else str(self.file),
            "import_paths": [str(path) for path in self.import_paths],
            "folders": [str(self.folders()[-1]), str(self.working_folder)],
        }


def find_project(address: str) -> Project:
    """Read `file.py[:name]`, `module:name`, `folder[:name]` or `langgraph.json[:graph]`."""
    location, name = split_address(address)
    path = Path(os.path.expanduser(location)).resolve()
    if location.lower().endswith(".py"):
        return Project(location=location, name=name, file=_existing_file(path, location), folder=path.parent)
    if path.name == LANGGRAPH_CONFIG:
        return _langgraph_project(_existing_file(path, location), location, name)
    if _MODULE_NAME.fullmatch(location):
        return Project(location=location, name=name, file=None, folder=Path.cwd(), import_paths=(Path.cwd(),))
    if not os.path.isdir(path):
        raise UsageError(f"There is no folder {location}", f"Looked for {path}.", "Check the path.")
    if os.path.isfile(path / LANGGRAPH_CONFIG):
        return _langgraph_project(path / LANGGRAPH_CONFIG, location, name)
    file = _agent_file_in(path, location)
    shown = os.path.normpath(os.path.join(location, file.relative_to(path)))
    return Project(location=shown, name=name, file=file, folder=file.parent)


def split_address(address: str) -> tuple[str, str]:
    """Return the location, and the name that follows its colon or else ""."""
    if match := _ADDRESS_WITH_NAME.fullmatch(address):
        return match["location"], match["name"]
    return address, ""


def own_folders(start: Path) -> list[Path]:
    """Return `start` and the folders above it, up to one that anybody may write to.

    In a folder such as /tmp, a `.venv` or a `.env` may be a stranger's.
    """
    folders = [start]
    for folder in start.parents:
        if os.name == "posix" and folder.stat().st_mode & 0o1002 == 0o1002:
            break
        folders.append(folder)
    return folders


def _existing_file(path: Path, location: str) -> Path:
    if os.path.isfile(path):
        return path
    from difflib import get_close_matches
    from glob import glob

    fix = "Check the path."
    if close := get_close_matches(path.stem, [name.removesuffix(".py") for name in glob("*.py", root_dir=path.parent)]):
        fix = f"Did you mean {os.path.join(os.path.dirname(location), close[0])}.py?"
    raise UsageError(f"There is no file {location}", f"Looked for {path}.", fix)


def _agent_file_in(folder: Path, location: str) -> Path:
    """Return the file of a folder that is laid out for ADK: as one agent's package, or as a folder of those."""
    if os.path.isfile(folder / _AGENT_FILE):
        return folder / _AGENT_FILE
    if os.path.isfile(folder / "__init__.py"):
        return folder / "__init__.py"
    files = sorted(file for file in folder.glob(f"*/{_AGENT_FILE}") if not file.parent.name.startswith("."))
    if len(files) == 1:
        return files[0]
    if files:
        names = [file.parent.name for file in files]
        example = os.path.join(location, names[0])
        raise UsageError(f"{location} has several agents", fix=f"Name one of {', '.join(names)}, as in {example}.")
    detail = f"The folder has no {_AGENT_FILE}, __init__.py or {LANGGRAPH_CONFIG}."
    raise UsageError(f"Gentui found no agent in {location}", detail, "Give the path of the agent's Python file.")


def _langgraph_project(config_file: Path, location: str, graph: str) -> Project:
    config = _read_langgraph_config(config_file)
    folder = config_file.parent
    graph_location, name = split_address(_graph_address(config_file, config["graphs"], location, graph))
    file = None
    if graph_location.lower().endswith(".py"):
        file = _existing_file((folder / graph_location).resolve(), graph_location)
        graph_location = os.path.normpath(graph_location)
    return Project(
        location=graph_location,
        name=name,
        file=file,
        folder=folder,
        working_folder=folder,
        import_paths=_local_dependencies(config, folder),
        config_file=config_file,
        configured_env=_configured_env(config, folder),
    )


def _read_langgraph_config(file: Path) -> dict[str, Any]:
    try:
        config = json.loads(_read_text(file))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON", str(error), "Correct it, or name the graph's file.") from None
    if not isinstance(config, dict) or not isinstance(config.get("graphs"), dict) or not config["graphs"]:
        raise UsageError(f"{file} has no graphs", fix='Add one, as in "graphs": {"agent": "./agent.py:graph"}.')
    return config


def _graph_address(config_file: Path, graphs: dict[str, Any], location: str, graph: str) -> str:
    """Return the `file.py:name` of the graph that the user named, or of the only one."""
    names = list(graphs)
    choose = f"Name one of {', '.join(names)}, as in {location}:{names[0]}."
    if len(names) == 1:
        choose = f"Did you mean {location}:{names[0]}?"
    if not graph and len(names) > 1:
        raise UsageError(f"{config_file.name} has several graphs", fix=choose)
    graph = graph or names[0]
    if graph not in graphs:
        raise UsageError(f'{config_file.name} has no graph "{graph}"', fix=choose)
    address = graphs[graph]
    if isinstance(address, dict):
        address = address.get("path")
    if not isinstance(address, str) or not address.isprintable():
        raise UsageError(f'{config_file.name} gives no path for "{graph}"', fix='Write it like "./agent.py:graph".')
    return address.replace("\\", "/")


def _local_dependencies(config: dict[str, Any], folder: Path) -> tuple[Path, ...]:
    """Return the folders that LangGraph's server would import from."""
    paths = [folder]
    dependencies = config.get("dependencies")
    if not isinstance(dependencies, list):
        return tuple(paths)
    for dependency in dependencies:
        if isinstance(dependency, str) and dependency.startswith("."):
            paths += [folder / dependency, folder / dependency / "src"]
    return tuple(path.resolve() for path in paths if os.path.isdir(path))


def _configured_env(config: dict[str, Any], folder: Path) -> Path | dict[str, str] | None:
    env = config.get("env")
    if isinstance(env, dict):
        return {name: str(value) for name, value in env.items()}
    if isinstance(env, str):
        return folder / env
    return None


def _read_env_file(file: Path) -> dict[str, str]:
    from io import StringIO

    from dotenv import dotenv_values

    text = _read_text(file)
    if "\0" in text:
        raise UsageError(f"{file} is not UTF-8", fix="Save it again with the UTF-8 encoding.")
    values = dotenv_values(stream=StringIO(text))
    return {name: value for name, value in values.items() if value is not None}


def _read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {file}", error.strerror or "", "Check its permissions.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8", fix="Save it again with the UTF-8 encoding.") from None
