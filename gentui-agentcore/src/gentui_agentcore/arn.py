"""The names that AgentCore gives to runtimes, endpoints and sessions."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass

from gentui_core import UsageError

_ARN = re.compile(
    r"(?P<runtime>arn:aws[a-z-]*:bedrock-agentcore:(?P<region>[a-z0-9-]+):\d{12}:runtime/(?P<name>[\w-]+))"
    r"(?:/runtime-endpoint/(?P<endpoint>[\w-]+))?",
    re.ASCII,
)
_SESSION_ID = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_-]{32,255}")
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Arn:
    """The parts of a runtime's or an endpoint's ARN."""

    runtime: str
    """The runtime's own ARN, which is all that the API takes."""
    region: str
    name: str
    endpoint: str | None


def parse_arn(text: str) -> Arn:
    """Split an ARN into its parts. Raises UsageError if it names no AgentCore runtime."""
    if match := _ARN.fullmatch(text.strip()):
        return Arn(**match.groupdict())
    raise UsageError(
        f"{text.strip()[:_SHOWN_CHARACTERS]!r} is not the ARN of an AgentCore runtime",
        "An ARN looks like arn:aws:bedrock-agentcore:REGION:ACCOUNT:runtime/NAME-ID. "
        "An endpoint's ARN adds /runtime-endpoint/NAME.",
        "List yours with: aws bedrock-agentcore-control list-agent-runtimes",
    )


def session_id(thread_id: str) -> str:
    """Return the runtime session id of a thread: its own id, or a hash if AgentCore would refuse that.

    It is the same in any process, so that a reopened thread gets its session again.
    """
    if _SESSION_ID.fullmatch(thread_id):
        return thread_id
    return hashlib.sha256(thread_id.encode("utf-8", "surrogatepass")).hexdigest()
