from agent_framework import Agent, FunctionInvocationContext, tool
from model import Scripted
from scenario import INSTRUCTIONS, act, delete_file, multiply


@tool
def remember(color: str, context: FunctionInvocationContext) -> str:
    """Remember a color."""
    before = context.session.state.get("color")
    context.session.state["color"] = color
    return f"was {before}"


agent = Agent(
    client=Scripted(),
    instructions=INSTRUCTIONS,
    tools=[multiply, tool(delete_file, approval_mode="always_require"), act, remember],
)
