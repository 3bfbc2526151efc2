from agents import Agent, RunContextWrapper, function_tool
from model import Scripted
from scenario import INSTRUCTIONS, act, delete_file, multiply


@function_tool
def remember(context: RunContextWrapper[dict], color: str) -> str:
    """Remember a color."""
    before = context.context.get("color")
    context.context["color"] = color
    return f"was {before}"


agent = Agent(
    name="assistant",
    instructions=INSTRUCTIONS,
    model=Scripted(),
    tools=[function_tool(multiply), function_tool(delete_file, needs_approval=True), function_tool(act), remember],
)
