"""A tool call and its card. Ask: what is 125 times 42?

Run `python tool_call.py`, or `gentui tool_call.py --reload`.
It needs the harness and ollama extras, and Ollama.
"""

import os

from strands import Agent, tool
from strands.models import Model
from strands.models.ollama import OllamaModel
from strands_harness import create_harness

from gentui import GentUI


@tool
def multiply(a: float, b: float) -> float:
    """Return a times b."""
    return a * b


def agent(model: Model | None = None) -> Agent:
    return create_harness(
        model=model or OllamaModel(None, model_id=os.environ.get("OLLAMA_MODEL", "qwen3:8b")),
        instructions="Use the multiply tool for every product.",
        tools=[multiply],
        # Left alone, the harness has a shell that asks no one, and keeps files in ./.agent/.
        builtin_tools=[],
        session=False,
        memory=False,
        skills=False,
    )


if __name__ == "__main__":
    GentUI.from_strands(agent).run()
