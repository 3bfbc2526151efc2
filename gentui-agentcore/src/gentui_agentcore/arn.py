"""The names that AgentCore gives to runtimes, endpoints and sessions."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass

from gentui_core.errors import UsageError
from gentui_core.text import one_line

_ARN = re.compile(
    r"(?P<runtime>arn:aws[a-z-]*:bedrock-agentcore:(?P<region>[a-z0-9-]+):\d{12}:runtime/(?P<name>[\w-]+))"
    r"(?:/runtime-endpoint/(?P<endpoint>[\w-]+))?",
    re.ASCII,
)
_SESSION_ID = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_-]{32,255}")


@dataclass(frozen=True)
class Arn:
    runtime: str
    """The runtime's own ARN, which is all that the API takes."""
    region: str
    name: str
    endpoint: str | None


def parse_arn(text: str) -> Arn:
    if match := _ARN.fullmatch(text.strip()):
        return Arn(**match.groupdict())
    raise UsageError(
        f"{one_line(text, 200)} is not the ARN of an AgentCore runtime",
        "Its form is arn:aws:bedrock-agentcore:REGION:ACCOUNT:runtime/NAME-ID, maybe with /runtime-endpoint/NAME.",
        "List yours with: aws bedrock-agentcore-control list-agent-runtimes",
    )


def session_id(thread_id: str) -> str:
    """The same for a thread in any process, so that a reopened thread meets its session again."""
    if _SESSION_ID.fullmatch(thread_id):
        return thread_id
    return hashlib.sha256(thread_id.encode("utf-8", "surrogatepass")).hexdigest()
