"""What the model and the user are told of the sandbox."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from uv_agent.sandbox.status import GAPS, SandboxStatus


def for_model(status: SandboxStatus, roots: Sequence[Path]) -> str:
    """Describe the sandbox for the model's context. The text is empty if none holds."""
    if not status.holds:
        return ""
    lines = []
    if status.mode == "workspace":
        places = ", ".join(map(str, roots))
        lines.append(f"Scripts and their commands can write only to {places} and $TMPDIR, not to /tmp itself.")
        lines.append("Treat .git, .uv-agent and .agents as read-only: git diff works, and git add or commit does not.")
        lines.append(
            "Any of them that is missing has a stand-in, so git init and tools that need this folder to be empty fail:"
            " use uv init --vcs none, or scaffold in $TMPDIR and copy."
        )
    elif status.mode == "read-only":
        lines.append("Scripts and their commands can write only to $TMPDIR.")
    if not status.network:
        lines.append("They have no network, but a script's dependencies that have wheels are still installed.")
    lines.append("If the task needs more, put just that part in a script with unsandboxed. Seek no other way around.")
    return " ".join(lines)


def warnings_for(status: SandboxStatus) -> list[str]:
    """List what the user should know before a script runs. `/sandbox` lists the smaller gaps too."""
    if status.asks_instead:
        return [f"The sandbox cannot start here ({status.why_not}), so each script waits for approval."]
    if status.why_not:
        return [f"The sandbox cannot start here ({status.why_not}), so scripts run with all your rights."]
    warnings = [
        f"Scripts cannot write to {root}, which is in runner.writable_roots. Create it, and give its real path."
        for root in status.unusable_roots
    ]
    if status.is_fallback:
        warnings.append("This machine blocks user namespaces, so the sandbox is weaker: it uses only Landlock.")
    return warnings + [GAPS[gap] for gap in status.gaps if status.is_fallback or gap in ("home", "own code")]
