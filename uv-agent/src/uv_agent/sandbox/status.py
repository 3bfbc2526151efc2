"""Which sandbox holds, and what it leaves unguarded."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from uv_agent.config.schema import SandboxMode
from uv_agent.sandbox.launch import Support

Gap = Literal["protected folders", "modes", "loopback", "signals", "sockets", "home", "own code"]

GAPS: dict[Gap, str] = {
    "protected folders": "A script can change .git, .uv-agent and .agents, and read keys that are kept there.",
    "modes": "A script can change the mode and the times of any file of yours.",
    "loopback": "With the network off, a script cannot reach its own servers either.",
    "signals": "A script can stop your other programs.",
    "sockets": "A script can reach other programs through their Unix sockets.",
    "home": "A script can write to your home folder, and so to files that your shell runs.",
    "own code": "A script can change uv-agent itself, which loads code from a folder that it can write to.",
}


@dataclass(frozen=True)
class SandboxStatus:
    mode: SandboxMode
    """What is wanted. It holds only if there is `support`."""
    network: bool
    support: Support | None = None
    why_not: str = ""
    """Why no sandbox can be had, if one is wanted."""
    required: bool = False
    """The user asked for it. The app's default is only a preference."""
    gaps: tuple[Gap, ...] = ()
    unusable_roots: tuple[str, ...] = ()
    """The entries of `runner.writable_roots` that scripts cannot write to."""

    @property
    def holds(self) -> bool:
        return self.support is not None

    @property
    def asks_instead(self) -> bool:
        """Whether each script needs approval, for lack of the sandbox that was asked for."""
        return self.required and not self.holds

    @property
    def is_fallback(self) -> bool:
        return self.support is not None and self.support.method == "landlock"
