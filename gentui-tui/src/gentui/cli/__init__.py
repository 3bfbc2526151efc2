"""The `gentui` command. Each subcommand is a module here with a `main(argv) -> int`, imported only when it is used."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module

from gentui.address import COMMANDS
from gentui_core.command import exit_status

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `gentui` command with these arguments, or with the process's own, and return its exit code."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    command = "app"
    if arguments and arguments[0] in COMMANDS:
        command = arguments.pop(0)
    return exit_status(lambda: import_module(f"gentui.cli.{command}").main(arguments))
