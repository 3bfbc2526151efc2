from google.adk.agents import Agent
from google.adk.tools import FunctionTool, ToolContext
from model import Scripted
from scenario import INSTRUCTIONS, act, delete_file, multiply


def remember(color: str, tool_context: ToolContext) -> str:
    """Remember a color."""
    before = tool_context.state.get("color")
    tool_context.state["color"] = color
    return f"was {before}"


agent = Agent(
    name="assistant",
    instruction=INSTRUCTIONS,
    model=Scripted(),
    tools=[multiply, FunctionTool(delete_file, require_confirmation=True), act, remember],
)
