import steering
from agent import remember
from model import Scripted
from scenario import delete_file
from strands import Agent, ToolContext, tool
from strands.vended_interventions.hitl import HumanInTheLoop


def report(tool_context):
    state = tool_context.agent.state
    context = {entry["description"]: entry["value"] for entry in state.get("agui_context") or ()}
    return steering.report(state.get(), context, tool_context.invocation_state)


@tool(context=True)
def look(tool_context: ToolContext) -> str:
    """Look."""
    return report(tool_context)


@tool(context=True)
def look_later(tool_context: ToolContext) -> str:
    """Look, once that is approved."""
    return report(tool_context)


@tool
def draw() -> dict:
    """Draw."""
    image = {"format": "png", "source": {"bytes": steering.PNG}}
    return {"status": "success", "content": [{"text": steering.CAPTION}, {"image": image}]}


agent = Agent(
    model=Scripted(steering.turn),
    tools=[look, look_later, remember, tool(delete_file), draw],
    interventions=[HumanInTheLoop(allowed_tools=["look", "remember", "draw"])],
)
