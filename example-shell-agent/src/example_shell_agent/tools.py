"""The agent's tools. Gentui picks a widget by a tool's name; docs/reference/tool-contract.md lists them."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator
from typing import Any, Literal
from uuid import uuid4

from pydantic import BaseModel
from strands import ToolContext, tool
from strands.hooks import AfterToolsEvent

from example_shell_agent.executor import Blocked, execute, require_allowed
from example_shell_agent.memory import Memory
from example_shell_agent.settings import Settings
from gentui_core import events

REJECTED = "The user rejected the command, and it did not run."

# Listing `command` is what makes Gentui offer Edit.
_ANSWER_SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "command": {"type": "string"}},
    "required": ["approved"],
}


def command_tool(settings: Settings) -> Any:
    """Return the tool that proposes a command, and runs it if the user approves.

    Asking and running are one tool call, so the model has no turn between them and no tool that runs unasked.
    """

    @tool(context=True)
    async def propose_command(
        command: str, explanation: str, risk: Literal["safe", "caution", "dangerous"], tool_context: ToolContext
    ) -> AsyncIterator[Any]:
        """Show the user one shell command. It runs if they approve.

        Args:
            command: The command, exactly as it should run.
            explanation: What it does, in one line.
            risk: safe if it only reads, caution if it changes something, dangerous if that cannot be undone.
        """
        try:
            require_allowed(command, settings)
            # The run ends here. On the answer, Strands calls this function again with the arguments that it kept.
            question = {"message": "Run this command?", "schema": _ANSWER_SCHEMA}
            answer = tool_context.interrupt("approval", reason=question)
            if not isinstance(answer, dict) or answer.get("approved") is not True:
                yield _result(REJECTED)
                return
            command = answer.get("command", command)
            require_allowed(command, settings)

            # The output gets a card of its own.
            id = str(uuid4())
            yield events.ToolCallStartEvent(tool_call_id=id, tool_call_name="run_command")
            yield events.ToolCallArgsEvent(tool_call_id=id, delta=json.dumps({"command": command}))
            yield events.ToolCallEndEvent(tool_call_id=id)
            outcome = json.dumps(await execute(command, settings), ensure_ascii=False)
            yield events.ToolCallResultEvent(message_id=str(uuid4()), tool_call_id=id, content=outcome)
            # `hand_back` passes it on. As this call's result, the output would show twice.
            outcomes = _outcomes(tool_context.invocation_state)
            outcomes[tool_context.tool_use["toolUseId"]] = outcome
            yield _result("It ran.")
        except Blocked as reason:
            yield _result(f"BLOCKED: {reason}", "error")

    return propose_command


def hand_back(event: AfterToolsEvent) -> None:
    """End the shell sub-agent's turn. The main agent gets the outcome word for word, and a model call sooner."""
    outcomes = _outcomes(event.invocation_state)
    texts = []
    for block in event.message["content"]:
        result = block["toolResult"]
        own_text = result["content"][0]["text"]
        texts.append(outcomes.get(result["toolUseId"], own_text))
    event.end_turn = "\n".join(texts)


def _outcomes(invocation_state: dict[str, Any]) -> dict[str, str]:
    """Return what each command led to, by its call's id. A client's props cannot set `request_state`."""
    outcomes: dict[str, str] = invocation_state["request_state"].setdefault("outcomes", {})
    return outcomes


def _result(text: str, status: str = "success") -> dict[str, Any]:
    """Wrap `text` as a tool's result. Plain text, if yielded, would also show as live output."""
    return {"status": status, "content": [{"text": text}]}


class Todo(BaseModel):
    content: str
    status: Literal["pending", "in_progress", "completed"]


@tool(context=True)
def todo_write(todos: list[Todo], tool_context: ToolContext) -> str:
    """Replace the plan that the user sees. Send every step each time, with its status."""
    tool_context.agent.state.set("plan", [Todo.model_validate(todo).model_dump() for todo in todos])
    return "The user can see the plan."


def memory_tools(memory: Memory) -> list[Any]:
    """Return the tools that save and find facts in `memory`."""

    @tool
    def remember(fact: str) -> str:
        """Save one fact for later conversations, as a sentence that stands alone."""
        memory.add(fact)
        return "Saved."

    @tool
    def search_memory(query: str) -> list[str]:
        """Find saved facts that share a word with the query, best first."""
        return memory.search(query)

    return [remember, search_memory]
