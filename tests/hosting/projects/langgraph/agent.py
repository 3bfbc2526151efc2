from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.messages import ToolMessage
from langchain.tools import ToolRuntime, tool
from langgraph.types import Command
from model import Scripted
from scenario import INSTRUCTIONS, act, delete_file, multiply


class State(AgentState):
    color: str


@tool
def remember(color: str, runtime: ToolRuntime) -> Command:
    """Remember a color."""
    result = ToolMessage(f"was {runtime.state.get('color')}", tool_call_id=runtime.tool_call_id)
    return Command(update={"color": color, "messages": [result]})


agent = create_agent(
    Scripted(),
    [multiply, delete_file, act, remember],
    system_prompt=INSTRUCTIONS,
    state_schema=State,
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"delete_file": True})],
)
