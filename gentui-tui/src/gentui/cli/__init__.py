"""The `gentui` command. Each subcommand is a module here with a `main(argv) -> int`, imported only when it is used."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from gentui.cli.command_names import is_command
from gentui_core.command import exit_status

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `gentui` command with these arguments, or with the process's own, and return its exit code."""
    if argv is None and "_ARGCOMPLETE" in os.environ:
        # A shell sets this variable when the user presses Tab.
        from gentui.cli.completion import complete

        complete()
    arguments = list(sys.argv[1:] if argv is None else argv)
    return exit_status(lambda: _run(arguments))


def _run(arguments: list[str]) -> int:
    command = "app"
    if arguments and is_command(arguments[0], arguments[1:]):
        command = arguments.pop(0)
    code: int = import_module(f"gentui.cli.{command}").main(arguments)
    return code
