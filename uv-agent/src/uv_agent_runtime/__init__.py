"""Helpers for the scripts that uv-agent runs. They need the standard library alone."""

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
    "read_json",
    "read_text",
    "run_command",
    "saved_scripts",
    "thread_digest",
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
}


def __getattr__(name: str) -> object:
    """Import the module that defines `name`, and return the helper."""
    for module_name, names in _NAMES_BY_MODULE.items():
        if name in names:
            module = __import__(f"{__name__}.{module_name}", fromlist=[name])
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> "list[str]":
    return __all__
