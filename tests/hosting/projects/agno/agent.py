from agno.agent import Agent
from agno.run import RunContext
from agno.tools import tool
from model import Scripted
from scenario import INSTRUCTIONS, act, delete_file, multiply


def remember(run_context: RunContext, color: str) -> str:
    """Remember a color."""
    before = run_context.session_state.get("color")
    run_context.session_state["color"] = color
    return f"was {before}"


agent = Agent(
    model=Scripted(),
    instructions=INSTRUCTIONS,
    tools=[multiply, tool(requires_confirmation=True)(delete_file), act, remember],
)
