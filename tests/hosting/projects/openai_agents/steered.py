import base64
from dataclasses import dataclass

import scenario
import steering
from agent import remember
from agents import Agent, RunContextWrapper, ToolOutputImage, ToolOutputText, function_tool
from model import Scripted
from pydantic import BaseModel


def look(context: RunContextWrapper) -> str:
    """Look."""
    values = context.context if isinstance(context.context, dict) else vars(context.context)
    return steering.report(values, None, values)


@function_tool
def draw() -> list:
    """Draw."""
    image = ToolOutputImage(image_url=f"data:image/png;base64,{base64.b64encode(steering.PNG).decode()}")
    return [ToolOutputText(text=steering.CAPTION), image]


TOOLS = [
    function_tool(look),
    function_tool(look, name_override="look_later", needs_approval=True),
    function_tool(scenario.delete_file, needs_approval=True),
    remember,
    draw,
]
agent = Agent(name="assistant", model=Scripted(steering.turn), tools=TOOLS)


@dataclass(frozen=True)
class Visitor:
    customer: str
    cart: tuple[str, ...] = ()
    tier: str = "basic"


class Account(BaseModel):
    customer: str
    cart: list[str] = []
    tier: str = "basic"


def with_dataclass():
    return Agent[Visitor](name="assistant", model=Scripted(steering.turn), tools=TOOLS)


def with_model():
    return Agent[Account](name="assistant", model=Scripted(steering.turn), tools=TOOLS)
