import base64
import operator
from dataclasses import dataclass
from typing import Annotated

import steering
from agent import remember
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import ToolRuntime, tool
from model import Scripted
from scenario import delete_file
from typing_extensions import TypedDict


class State(AgentState, TypedDict("AdapterState", {"ag-ui": dict})):
    color: str
    tier: str
    cart: Annotated[list[str], operator.add]


@dataclass
class Context:
    customer: str | None = None


def report(runtime):
    context = {entry.description: entry.value for entry in runtime.state["ag-ui"]["context"]}
    props = {"customer": runtime.context.customer, "region": runtime.config["configurable"].get("region")}
    return steering.report(runtime.state, context, props)


@tool
def look(runtime: ToolRuntime[Context]) -> str:
    """Look."""
    return report(runtime)


@tool
def look_later(runtime: ToolRuntime[Context]) -> str:
    """Look, once that is approved."""
    return report(runtime)


@tool
def draw() -> list:
    """Draw."""
    image = {"type": "image", "base64": base64.b64encode(steering.PNG).decode(), "mime_type": "image/png"}
    return [{"type": "text", "text": steering.CAPTION}, image]


agent = create_agent(
    Scripted(decide=steering.turn),
    [look, look_later, remember, delete_file, draw],
    state_schema=State,
    context_schema=Context,
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"delete_file": True, "look_later": True})],
)
