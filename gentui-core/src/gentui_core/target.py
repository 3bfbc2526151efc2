"""What a package needs to know to offer a new kind of target."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Target:
    """The argument of a `gentui.targets` entry point, which returns a Client or raises UsageError.

    The app calls it in a worker thread while the prompt is already up, so it may be slow, but has no event loop.
    """

    address: str
    token: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float | None = None
    region: str | None = None
    profile: str | None = None
    qualifier: str | None = None
    reload: bool = False
    watch: Sequence[str] = ()
    """More files and folders whose change reloads a Python agent."""
    python: str | None = None
    """The interpreter or environment that runs a Python agent."""
    system: str | None = None
    """The system prompt of a bare model."""
    notify: Callable[[str], None] = field(default=lambda text: None, repr=False)
    """Shows the user a line between runs, or several lines as a warning. Any thread may call it."""
