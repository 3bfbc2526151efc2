import scenario
from model import Scripted
from pydantic_ai import Agent, RunContext


def delegate(history, tool_names):
    if history[-1] == ("user", "delegate"):
        return scenario.Turn(calls=[scenario.Call("ask_expert", {"task": "Work it out."})])
    return scenario.turn(history, tool_names)


expert = Agent(Scripted(lambda history, tool_names: scenario.expert_turn(history)), tools=[scenario.multiply])
agent = Agent(Scripted(delegate))


@agent.tool
async def ask_expert(context: RunContext, task: str) -> str:
    """Have the expert do a task."""
    result = await expert.run(task, usage=context.usage)
    return result.output
