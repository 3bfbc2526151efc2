from dataclasses import dataclass, field

import steering
from model import Scripted
from pydantic import BaseModel
from pydantic_ai import Agent, BinaryContent, RunContext, Tool
from scenario import delete_file


class State(BaseModel):
    color: str | None = None
    tier: str | None = None
    cart: list[str] = []


@dataclass
class Deps:
    state: State
    context: dict = field(default_factory=dict)
    customer: str | None = None
    region: str | None = None


def deps(context):
    return Deps(State(), context)


def look(run: RunContext[Deps]) -> str:
    """Look."""
    return steering.report(run.deps.state.model_dump(), run.deps.context, vars(run.deps))


def remember(run: RunContext[Deps], color: str) -> str:
    """Remember a color."""
    before = run.deps.state.color
    run.deps.state.color = color
    return f"was {before}"


def draw() -> list:
    """Draw."""
    return [steering.CAPTION, BinaryContent(steering.PNG, media_type="image/png")]


asking = [Tool(look, name="look_later", requires_approval=True), Tool(delete_file, requires_approval=True)]
agent = Agent(Scripted(steering.turn), deps_type=Deps, tools=[look, remember, draw, *asking])
