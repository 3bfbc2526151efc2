import scenario
from agents import Agent, function_tool
from model import Scripted


def delegate(history, tool_names):
    if history[-1] == ("user", "delegate"):
        return scenario.Turn(calls=[scenario.Call("expert", {"input": "Work it out."})])
    return scenario.turn(history, tool_names)


expert_model = Scripted(lambda history, tool_names: scenario.expert_turn(history))
expert = Agent(name="expert", model=expert_model, tools=[function_tool(scenario.multiply)])
agent = Agent(name="assistant", model=Scripted(delegate), tools=[expert.as_tool("expert", "Ask the expert.")])
