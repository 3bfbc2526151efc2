"""The `gentui` command. Each subcommand is a module here with a `main(argv) -> int`, imported only when it is used."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module

from gentui.targets import COMMANDS
from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import visible

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    command = arguments.pop(0) if arguments and arguments[0] in COMMANDS else "app"
    try:
        code: int = import_module(f"gentui.cli.{command}").main(arguments)
    except GentuiError as error:
        print(f"error: {visible(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader of our output has left, as `head` does.
        return 141
    return code
