"""Asks a judge or a simulated user one thing, on a thread of its own."""

from __future__ import annotations

from dataclasses import dataclass

from gentui.address import parse_address
from gentui.suite.outcome import replies
from gentui.suite.plan import SharedTarget
from gentui.suite.timing import timed_turn
from gentui.targets import new_session
from gentui_core import Run
from gentui_core.protocol.wire import to_json
from gentui_core.spans.tokens import ModelUse

_THINKING_START = "<think>"
_THINKING_END = "</think>"


@dataclass(frozen=True)
class Reply:
    text: str
    problem: str
    """Why the text cannot be used, as a phrase that may follow "it". Empty if the run succeeded."""
    model: str | None
    uses: list[ModelUse]
    seconds: float

    @property
    def answer(self) -> str:
        """The text without the reasoning that some servers leave at its start."""
        text = self.text.strip()
        if text.startswith(_THINKING_START):
            return text.partition(_THINKING_END)[2].strip()
        return text


async def ask(target: SharedTarget, prompt: str, limit: float) -> Reply:
    """Send `prompt`, and wait for `limit` seconds at most. A question that the target asks is never answered."""
    session = new_session(target.client, target.config)
    async with timed_turn(session, limit) as timed:
        run = await session.send(prompt)
    turns = session.spans.turns
    uses = [use for turn in turns for use in turn.model_uses()]
    models = [call.model for turn in turns for call in turn.model_calls()]
    models += [use.model for use in uses]
    if parse_address(target.config.address).is_model:
        models.append(target.config.shown_address.partition("://")[2])
    text = "\n".join(replies(session.conversation.items)[-1:])
    if isinstance(run.result, dict):
        text = to_json(run.result)
    model = next((name for name in models if name), None)
    return Reply(text, _problem_of(run, limit), model, uses, timed.seconds)


def _problem_of(run: Run, limit: float) -> str:
    if run.status == "success":
        return ""
    if run.status == "stopped":
        return f"had not answered after {limit:g} s"
    if run.status == "interrupt":
        return "asked a question in place of replying"
    if run.status == "cancelled":
        return "cancelled its run"
    return f"failed: {run.error}"
