import scenario
from agent_framework import Agent
from model import Scripted


def delegate(history, tool_names):
    if history[-1] == ("user", "delegate"):
        return scenario.Turn(calls=[scenario.Call("expert", {"task": "Work it out."})])
    return scenario.turn(history, tool_names)


expert_model = Scripted(lambda history, tool_names: scenario.expert_turn(history))
expert = Agent(client=expert_model, name="expert", tools=[scenario.multiply])
agent = Agent(client=Scripted(delegate), tools=[expert.as_tool()])
