"""Where a host steps into a turn."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ag_ui.core import Interrupt, ResumeEntry

    from uv_agent.engine.turn import Turn
    from uv_agent.runner.script import Script
    from uv_agent.threads.records import Call


@dataclass(frozen=True)
class Refusal:
    reason: str
    """What the model is told."""


class Hooks:
    """Override what you need. A nested agent's turn (`turn.nested`) calls only `review`."""

    async def before_turn(self, turn: Turn) -> None:
        """The thread is locked and nothing has run. `turn.resumed` says that this run continues a paused turn."""

    async def review(
        self, turn: Turn, call: Call, script: Script, answer: ResumeEntry | None
    ) -> Script | Refusal | Interrupt:
        """Decide on a script before anything is installed, saved or run: return it, another in its place, or a refusal.

        An `Interrupt` ends the run with that question. The run that answers it calls this again with `answer`, once.
        A nested agent cannot pause, so there an interrupt counts as a refusal.
        """
        return script

    async def after_turn(self, turn: Turn) -> None:
        """The run has ended: well, by an error, by a stop, or paused (`turn.interrupt`). The lock is still held."""
