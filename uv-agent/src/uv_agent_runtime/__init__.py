"""Helpers for the scripts that uv-agent runs. They need the standard library alone."""

import sys

# Every script pays for this import, so each helper loads on first use, and even `typing` is left out.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .commands import check_command, run_command
    from .files import list_files, read_json, read_text, write_json, write_text
    from .host import (
        ask,
        emit_event,
        emit_progress,
        emit_result,
        list_thread_digests,
        look_at,
        saved_scripts,
        thread_digest,
    )
    from .mcp import McpError, connect_named, connect_stdio
    from .mcp_declarations import list_declared_servers
    from .patch import apply_patch
    from .patch_parse import PatchError
    from .processes import process_output, start_process, stop_process
    from .replacing import replace
    from .searching import search
    from .viewing import view

__all__ = [
    "McpError",
    "PatchError",
    "apply_patch",
    "ask",
    "check_command",
    "connect_named",
    "connect_stdio",
    "emit_event",
    "emit_progress",
    "emit_result",
    "list_declared_servers",
    "list_files",
    "list_thread_digests",
    "look_at",
    "process_output",
    "read_json",
    "read_text",
    "replace",
    "run_command",
    "saved_scripts",
    "search",
    "start_process",
    "stop_process",
    "thread_digest",
    "view",
    "write_json",
    "write_text",
]

# No module may have the name of a helper: importing the module would put it in the helper's place.
_NAMES_BY_MODULE = {
    "commands": ["check_command", "run_command"],
    "files": ["list_files", "read_json", "read_text", "write_json", "write_text"],
    "host": [
        "ask",
        "emit_event",
        "emit_progress",
        "emit_result",
        "list_thread_digests",
        "look_at",
        "saved_scripts",
        "thread_digest",
    ],
    "mcp": ["McpError", "connect_named", "connect_stdio"],
    "mcp_declarations": ["list_declared_servers"],
    "patch": ["apply_patch"],
    "patch_parse": ["PatchError"],
    "processes": ["process_output", "start_process", "stop_process"],
    "replacing": ["replace"],
    "searching": ["search"],
    "viewing": ["view"],
}

# A script may have these names already, as after `from dataclasses import replace`. A star import must leave them
# alone, so `__getattr__` works out `__all__` for each importer.
_COMMON_NAMES = {"replace", "search", "view"}
_ALL_NAMES = __all__
del __all__


def __getattr__(name: str) -> object:
    """Import the module that defines `name`, and return the helper."""
    if name == "__all__":
        taken = _COMMON_NAMES.intersection(sys._getframe(1).f_globals)  # noqa: SLF001
        return [each for each in _ALL_NAMES if each not in taken]
    for module_name, names in _NAMES_BY_MODULE.items():
        if name in names:
            module = __import__(f"{__name__}.{module_name}", fromlist=[name])
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> "list[str]":
    return _ALL_NAMES
