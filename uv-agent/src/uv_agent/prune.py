"""`uv-agent prune`: show which snapshots and logs are old, ask, and delete them. This module loads at once."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from gentui_core.errors import UsageError
from gentui_core.text import count, file_size, visible_name

if TYPE_CHECKING:
    from uv_agent.old_state import OldState

_DEFAULT_DAYS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Free the room that old snapshots and run logs take. It shows what will go, and asks first. Threads are kept."
    )
    parser.add_argument(
        "--older-than",
        type=_days,
        default=_DEFAULT_DAYS,
        metavar="DAYS",
        help="keep what is newer than this; 0 keeps nothing (default: %(default)s)",
    )
    parser.add_argument("--all-projects", action="store_true", help="every folder's, and not only this one's")
    parser.add_argument("--dry-run", action="store_true", help="show what would go, and stop")
    parser.add_argument("-y", "--yes", action="store_true", help="delete without asking")


def run(args: argparse.Namespace) -> int:
    from uv_agent.old_state import find_old_state
    from uv_agent.paths import project_state, state_home

    projects = sorted(state_home().glob("projects/*/")) if args.all_projects else [project_state(Path.cwd())]
    found = [find_old_state(project, args.older_than) for project in projects]
    total = sum(old.size for old in found)
    for old in found:
        _show(old)
    if not total:
        print("There is nothing to prune.")
        return 0
    if args.dry_run or not (args.yes or _confirm(total)):
        print("Nothing was deleted.")
        return 0
    print(f"Freed {file_size(sum(old.delete() for old in found))}.")
    return 0


def _days(text: str) -> int:
    if not text.removesuffix("d").isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of days")
    return int(text.removesuffix("d"))


def _show(old: OldState) -> None:
    if old.size:
        print(f"{visible_name(old.project.name)}: {count(len(old.logs), 'log')}, {file_size(old.size)}")


def _confirm(total: int) -> bool:
    if not sys.stdin.isatty():
        raise UsageError("Nothing was deleted", "There is no terminal to ask in.", "Add --yes to delete these.")
    try:
        return input(f"Delete them, and free {file_size(total)}? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
