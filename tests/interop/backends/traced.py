"""What the backends that export spans share. Their models log what they receive, which a trace is compared with.

None of them configures OpenTelemetry: that is left to the variables and lines in docs/guides/tracing-servers.md.
Say hello, tool or broken.
"""

import json
import sys
import uuid

INSTRUCTIONS = "Be brief.\nNever guess."
INPUT_TOKENS = 140
CACHED_TOKENS = 40
OUTPUT_TOKENS = 10
_CALLS = {"tool": ("multiply", {"a": 125, "b": 42}), "broken": ("divide", {"a": 1, "b": 0})}


def divide(a: int, b: int) -> str:
    """Divide two integers."""
    return str(a / b)


def reply(system, history, tools):
    """Log a model call, and return the reply's text, or else its call as an id, a name and arguments.

    `history` is [role, text] pairs, where the role may also be call or result. `tools` has each name's description.
    """
    received = {"system": system, "history": history, "tools": tools}
    sys.stderr.write(f"received: {json.dumps(received)}\n")
    role, text = history[-1]
    if role == "result":
        return f"Result: {text}", None
    if text in _CALLS:
        name, arguments = _CALLS[text]
        return None, (f"call_{uuid.uuid4().hex[:8]}", name, json.dumps(arguments))
    return "Hello!", None
