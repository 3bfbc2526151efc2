"""A tool that waits for approval. Ask: delete the oldest draft. The files are only names in memory.

Run `python tool_call_approval.py`, or `gentui tool_call_approval.py --reload`.
It needs the harness and ollama extras, and Ollama.
"""

import os

from strands import Agent, tool
from strands.models import Model
from strands.models.ollama import OllamaModel
from strands_harness import create_harness

from gentui import GentUI
from gentui.adapters.strands import approval_hook

FILES = {"draft-2023.md", "draft-2024.md", "report.md"}


@tool
def list_files() -> list[str]:
    """Return the name of every file."""
    return sorted(FILES)


@tool
def delete_file(name: str) -> str:
    """Delete one file."""
    FILES.remove(name)
    return f"Deleted {name}."


def agent(model: Model | None = None) -> Agent:
    return create_harness(
        model=model or OllamaModel(None, model_id=os.environ.get("OLLAMA_MODEL", "qwen3:8b")),
        instructions="You look after a folder. List its files before you delete one.",
        tools=[list_files, delete_file],
        hooks=[approval_hook("delete_file", message=lambda tool, input: f"Delete {input.get('name')}?")],
        # Left alone, the harness has a shell that asks no one, and keeps files in ./.agent/.
        builtin_tools=[],
        session=False,
        memory=False,
        skills=False,
    )


if __name__ == "__main__":
    GentUI.from_strands(agent).run()
