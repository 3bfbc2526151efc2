"""Tab completion for bash, zsh and fish, through argcomplete.

On each Tab, the shell runs `gentui` with the line so far in its environment. The answer comes from the real parsers
and from the names in the config files. No plugin or agent is loaded.
"""

from __future__ import annotations

import argparse
import os
from typing import Any

from argcomplete.completers import DirectoriesCompleter, FilesCompleter
from argcomplete.finders import CompletionFinder
from argcomplete.lexers import split_line
from argcomplete.shell_integration import shellcode

from gentui.cli.parsers import SUBCOMMANDS, app_parser
from gentui.config.load import read_sources
from gentui_core.errors import GentuiError

_WORD_BREAKS = "_ARGCOMPLETE_COMP_WORDBREAKS"

# What a value is completed with depends on what --help calls it.
_FILES = ("FILE", "PATH", "OUT", "MODULE|FILE")
_FILES_AFTER_AT = ("JSON|@FILE", "TEXT|@FILE")
_FILES_BY_SUFFIX = {"RECORDING": ("jsonl", "json"), "SUITE": ("yaml", "yml"), "OLD.json": ("json",)}
_TARGET_SUFFIXES = ("py", "jsonl", "json")


def shell_script(shell: str) -> str:
    """Return the script that makes `shell` ask us for completions."""
    return shellcode(["gentui"], shell=shell, use_defaults=False)


def complete() -> None:
    """Answer the shell, and end the process."""
    # This variable counts from 1, and says which word of the line is the program.
    program_position = int(os.environ["_ARGCOMPLETE"])
    finished_words = split_line(os.environ["COMP_LINE"], int(os.environ["COMP_POINT"]))[3]
    arguments = finished_words[program_position:]
    if arguments and arguments[0] in SUBCOMMANDS:
        parser = SUBCOMMANDS[arguments[0]].new_parser()
        os.environ["_ARGCOMPLETE"] = str(program_position + 1)
    else:
        parser = app_parser()
    # bash lists @ among the ends of a word, and yet replaces it along with what follows.
    os.environ[_WORD_BREAKS] = os.environ.get(_WORD_BREAKS, "").replace("@", "")

    def complete_value(prefix: str, action: argparse.Action, parsed_args: argparse.Namespace, **_: Any) -> Any:
        values = _values(str(action.metavar), prefix, parsed_args)
        if not arguments and not action.option_strings:
            values |= {name: command.summary for name, command in SUBCOMMANDS.items()}
        return values

    completer: Any = complete_value
    CompletionFinder()(parser, always_complete_options=False, default_completer=completer)


def _values(metavar: str, prefix: str, args: argparse.Namespace) -> dict[str, str]:
    """Return the values that an argument may take, each with a description that zsh and fish show."""
    if metavar == "TARGET":
        files = dict.fromkeys(FilesCompleter(_TARGET_SUFFIXES)(prefix), "")
        return {"demo": "a scripted agent", **_named_targets(args), **files}
    paths: list[str] = []
    if metavar in _FILES:
        paths = FilesCompleter()(prefix)
    elif metavar in _FILES_BY_SUFFIX:
        paths = FilesCompleter(_FILES_BY_SUFFIX[metavar])(prefix)
    elif metavar in _FILES_AFTER_AT and prefix.startswith("@"):
        paths = [f"@{path}" for path in FilesCompleter()(prefix[1:])]
    elif metavar == "FOLDER":
        paths = list(DirectoriesCompleter()(prefix))
    return dict.fromkeys(paths, "")


def _named_targets(args: argparse.Namespace) -> dict[str, str]:
    try:
        sources = read_sources(getattr(args, "config", None))
    except GentuiError:
        # The command will report the mistake when it runs.
        return {}
    return {name: "from [targets]" for layer in sources for name in layer.values.get("targets", {})}
