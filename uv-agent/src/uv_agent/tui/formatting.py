"""Paths and times as the app shows them."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path


def short_path(path: Path | str) -> str:
    """Write a path with ~ for the home folder."""
    path = Path(path)
    home = Path.home()
    if path.is_relative_to(home):
        path = "~" / path.relative_to(home)
    return str(path)


def local_time(moment: str, *, with_year: bool = True) -> str:
    """Write an ISO timestamp in the user's time zone, to the minute."""
    pattern = "%Y-%m-%d %H:%M" if with_year else "%m-%d %H:%M"
    return datetime.fromisoformat(moment).astimezone().strftime(pattern)
