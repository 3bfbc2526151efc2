import scenario
from langchain.agents import create_agent
from langchain.tools import tool
from model import Scripted


def delegate(history, tool_names):
    if history[-1] == ("user", "delegate"):
        return scenario.Turn(calls=[scenario.Call("expert", {"task": "Work it out."})])
    return scenario.turn(history, tool_names)


expert = create_agent(Scripted(decide=lambda history, tool_names: scenario.expert_turn(history)), [scenario.multiply])


@tool("expert")
def ask_expert(task: str) -> str:
    """Ask the expert."""
    return expert.invoke({"messages": [{"role": "user", "content": task}]})["messages"][-1].text


agent = create_agent(Scripted(decide=delegate), [ask_expert])
