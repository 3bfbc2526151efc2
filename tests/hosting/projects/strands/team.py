import scenario
from model import Scripted
from strands import Agent, tool


def delegate(history, tool_names):
    if history[-1] == ("user", "delegate"):
        return scenario.Turn(calls=[scenario.Call("expert", {"input": "Work it out."})])
    return scenario.turn(history, tool_names)


expert_model = Scripted(lambda history, tool_names: scenario.expert_turn(history))
expert = Agent(name="expert", model=expert_model, tools=[tool(scenario.multiply)])
agent = Agent(model=Scripted(delegate), tools=[expert.as_tool()])
