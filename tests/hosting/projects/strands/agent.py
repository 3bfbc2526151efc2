from model import Scripted
from scenario import INSTRUCTIONS, act, delete_file, multiply
from strands import Agent, ToolContext, tool
from strands.vended_interventions.hitl import HumanInTheLoop


@tool(context=True)
def remember(color: str, tool_context: ToolContext) -> str:
    """Remember a color."""
    before = tool_context.agent.state.get("color")
    tool_context.agent.state.set("color", color)
    return f"was {before}"


agent = Agent(
    model=Scripted(),
    system_prompt=INSTRUCTIONS,
    tools=[tool(multiply), tool(delete_file), tool(act), remember],
    interventions=[HumanInTheLoop(allowed_tools=["multiply", "act", "remember", "show_table", "render_a2ui"])],
)
