"""An AG-UI client with no screen. A `Session` sends messages through a `Client` and folds the replies."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gentui_core.approvals.answer import Answer
    from gentui_core.attachments import Attachment
    from gentui_core.client import Client, Frame, trace
    from gentui_core.conversation.conversation import Conversation
    from gentui_core.conversation.frontend import UI_TOOLS, FrontendTool
    from gentui_core.conversation.items import Item, Message, Notice, Question, Step, Subagent, ToolCall
    from gentui_core.conversation.run import Observer, Run, Usage
    from gentui_core.conversation.session import Session
    from gentui_core.errors import GentuiError, ProtocolError, TransportError, UsageError
    from gentui_core.models.client import ModelClient
    from gentui_core.protocol.emitter import Emitter
    from gentui_core.protocol.rules import ProtocolWarning
    from gentui_core.target import Target
    from gentui_core.transport.http import HttpClient

# The protocol's models take a third of a second to import, and a prompt should not wait for them.
_MODULES = {
    "approvals.answer": ("Answer",),
    "attachments": ("Attachment",),
    "client": ("Client", "Frame", "trace"),
    "conversation.conversation": ("Conversation",),
    "conversation.frontend": ("UI_TOOLS", "FrontendTool"),
    "conversation.items": ("Item", "Message", "Notice", "Question", "Step", "Subagent", "ToolCall"),
    "conversation.run": ("Observer", "Run", "Usage"),
    "conversation.session": ("Session",),
    "errors": ("GentuiError", "ProtocolError", "TransportError", "UsageError"),
    "models.client": ("ModelClient",),
    "protocol.emitter": ("Emitter",),
    "protocol.rules": ("ProtocolWarning",),
    "target": ("Target",),
    "transport.http": ("HttpClient",),
}

__all__ = [
    "UI_TOOLS",
    "Answer",
    "Attachment",
    "Client",
    "Conversation",
    "Emitter",
    "Frame",
    "FrontendTool",
    "GentuiError",
    "HttpClient",
    "Item",
    "Message",
    "ModelClient",
    "Notice",
    "Observer",
    "ProtocolError",
    "ProtocolWarning",
    "Question",
    "Run",
    "Session",
    "Step",
    "Subagent",
    "Target",
    "ToolCall",
    "TransportError",
    "Usage",
    "UsageError",
    "trace",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            value = getattr(import_module(f"{__name__}.{module}"), name)
            globals()[name] = value
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
