import scenario
import steering
from agent import remember
from agent_framework import Agent, Content, FunctionInvocationContext, tool
from model import Scripted


def look(context: FunctionInvocationContext) -> str:
    """Look."""
    return steering.report(context.session.state, None, context.kwargs.get("forwarded_props"))


def draw() -> list:
    """Draw."""
    return [Content.from_text(steering.CAPTION), Content.from_data(steering.PNG, "image/png")]


def worker():
    look_later = tool(look, name="look_later", approval_mode="always_require")
    delete_file = tool(scenario.delete_file, approval_mode="always_require")
    return Agent(client=Scripted(steering.turn), name="worker", tools=[look, look_later, remember, delete_file, draw])


agent = worker()
