"""`uv-agent prune`: show which snapshots and logs are old, ask, and delete them. This module loads at once."""

from __future__ import annotations

import argparse
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from gentui_core.command import SUCCESS
from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import count, file_size, first_names, visible_name

if TYPE_CHECKING:
    from uv_agent.old_state import OldState

_DEFAULT_DAYS = 30
_MAX_DAYS = 36_500
_NAMED_FILES = 10
_DAY_SECONDS = 24 * 60 * 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Free disk space by deleting old undo snapshots and script logs. "
        "It lists them and asks first. Threads are kept."
    )
    parser.add_argument(
        "--older-than",
        type=_days,
        default=_DEFAULT_DAYS,
        metavar="DAYS",
        help="delete only what is older than this; 0 deletes all (default: %(default)s)",
    )
    parser.add_argument("--all-projects", action="store_true", help="prune every folder, not only the current one")
    parser.add_argument("--dry-run", action="store_true", help="list what would be deleted, and delete nothing")
    parser.add_argument("-y", "--yes", action="store_true", help="delete without asking")


def run(args: argparse.Namespace) -> int:
    try:
        return _prune(args)
    except OSError as error:
        if error.filename is None:
            raise
        raise GentuiError(f"Cannot prune {error.filename}", error.strerror or "", "Check who owns it.") from None


def _prune(args: argparse.Namespace) -> int:
    from uv_agent.old_state import delete_old_state, find_old_state
    from uv_agent.paths import project_state, state_home

    cutoff = time.time() - args.older_than * _DAY_SECONDS
    projects = sorted(state_home().glob("projects/*/")) if args.all_projects else [project_state(Path.cwd())]
    found = [find_old_state(project, cutoff) for project in projects]
    for old in found:
        _show(old)
    going = [old for old in found if old.logs or old.snapshots]
    if not going:
        print(_nothing_to_prune(args.older_than))
        return SUCCESS
    total = file_size(sum(old.size for old in going))
    print(f"Pruning frees {total}. Threads are kept.")
    if args.dry_run or not (args.yes or _confirm()):
        print("Nothing was deleted.")
        return SUCCESS
    print(f"Freed {file_size(sum(delete_old_state(old, cutoff) for old in going))}.")
    return SUCCESS


def _days(text: str) -> int:
    digits = text.lower().removesuffix("d")
    if not digits.isdecimal() or int(digits) > _MAX_DAYS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of days, from 0 to {_MAX_DAYS:,}")
    return int(digits)


def _show(old: OldState) -> None:
    rows = []
    if old.snapshots:
        loss = f"/undo and /diff will not work for {count(old.turns, 'turn')}" if old.turns else "no longer needed"
        rows.append(f"snapshots {file_size(sum(old.snapshots.values())):>10}  {loss}")
    if old.logs:
        rows.append(f"run logs  {file_size(sum(old.logs.values())):>10}  {count(old.runs, 'run')}")
    if old.overwritten:
        rows.append(f"This also deletes your own version of {first_names(old.overwritten, _NAMED_FILES)}.")
        rows.append("Ctrl+F in /undo or /redo overwrote it, so the snapshots may hold the only copy.")
    if old.is_running:
        rows.append("A turn is running here, so all that is newer than its start is kept.")
    if old.unreadable_thread:
        rows.append(f"The snapshots are kept, since this uv-agent cannot read {visible_name(old.unreadable_thread)}.")
    if rows:
        print(visible_name(old.workspace or str(old.project)), *rows, sep="\n  ")


def _nothing_to_prune(days: int) -> str:
    if days == 0:
        return "There is nothing to prune."
    return f"There is nothing older than {count(days, 'day')} to prune. Try a lower --older-than."


def _confirm() -> bool:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        sys.stdout.flush()
        raise UsageError("Nothing was deleted", "There is no terminal to ask in.", "Add --yes to delete these.")
    try:
        return input("Delete these? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False
