import scenario
from agno.agent import Agent
from agno.team import Team
from model import Scripted


def delegate(history, tool_names):
    if history[-1] == ("user", "delegate"):
        task = {"member_id": "expert", "task": "Work it out."}
        return scenario.Turn(calls=[scenario.Call("delegate_task_to_member", task)])
    return scenario.turn(history, tool_names)


expert_model = Scripted(decide=lambda history, tool_names: scenario.expert_turn(history))
expert = Agent(name="expert", model=expert_model, tools=[scenario.multiply])
team = Team(model=Scripted(decide=delegate), members=[expert])
