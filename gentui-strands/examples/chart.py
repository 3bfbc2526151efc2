"""A chart in the terminal. Ask: chart the monthly sales.

Run `python chart.py`, or `gentui chart.py --reload`.
It needs the harness and ollama extras, and Ollama.
"""

import os

from strands import Agent, tool
from strands.models import Model
from strands.models.ollama import OllamaModel
from strands_harness import create_harness

from gentui import GentUI
from gentui.adapters.strands import show_chart, show_table


@tool
def monthly_sales() -> dict[str, int]:
    """Return the units sold in each month. The figures are made up."""
    return {"Jan": 120, "Feb": 135, "Mar": 180, "Apr": 165, "May": 210, "Jun": 240}


def agent(model: Model | None = None) -> Agent:
    return create_harness(
        model=model or OllamaModel(None, model_id=os.environ.get("OLLAMA_MODEL", "qwen3:8b")),
        instructions="Show figures with show_chart or show_table, then add one sentence.",
        tools=[monthly_sales, show_chart, show_table],
        # Left alone, the harness has a shell that asks no one, and keeps files in ./.agent/.
        builtin_tools=[],
        session=False,
        memory=False,
        skills=False,
    )


if __name__ == "__main__":
    GentUI.from_strands(agent).run()
