import scenario
from google.adk.agents import Agent
from google.adk.tools import AgentTool
from model import Scripted


def delegate(history, tool_names):
    if history[-1] == ("user", "delegate"):
        return scenario.Turn(calls=[scenario.Call("expert", {"request": "Work it out."})])
    return scenario.turn(history, tool_names)


expert_model = Scripted(decide=lambda history, tool_names: scenario.expert_turn(history))
expert = Agent(name="expert", model=expert_model, tools=[scenario.multiply])
root_agent = Agent(name="assistant", model=Scripted(decide=delegate), tools=[AgentTool(expert)])
