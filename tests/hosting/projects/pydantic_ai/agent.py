from dataclasses import dataclass

from model import Scripted
from pydantic import BaseModel
from pydantic_ai import Agent, RunContext, Tool
from scenario import INSTRUCTIONS, act, delete_file, multiply


class Preferences(BaseModel):
    color: str | None = None


@dataclass
class Deps:
    state: Preferences


agent = Agent(
    Scripted(),
    instructions=INSTRUCTIONS,
    deps_type=Deps,
    tools=[multiply, Tool(delete_file, requires_approval=True), act],
)


@agent.tool
def remember(context: RunContext[Deps], color: str) -> str:
    """Remember a color."""
    before = context.deps.state.color
    context.deps.state.color = color
    return f"was {before}"
