"""Agents with more of Agno's features. Each thread of `pick` gets the one that the file `choice` names."""

import json
from pathlib import Path

import scenario
from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.db.json import JsonDb
from agno.exceptions import InputCheckError
from agno.run import RunContext
from agno.team import Team
from agno.tools import tool
from agno.tools.reasoning import ReasoningTools
from agno.tools.user_feedback import UserFeedbackTools
from model import Scripted, obey
from pydantic import BaseModel

HERE = Path(__file__).parent


def list_roles(history, tool_names):
    if history[-1] == ("user", "hello"):
        return scenario.Turn(texts=["Hello!"])
    return scenario.Turn(texts=[json.dumps({"roles": [role for role, _ in history]})])


def delete_one_by_one(history, tool_names):
    results = [text for role, text in history if role == "result"]
    if len(results) == 2:
        return scenario.Turn(texts=["Both are settled."])
    return scenario.Turn(calls=[scenario.Call("delete_file", {"path": f"{len(results)}.txt"})])


@tool(requires_user_input=True, user_input_fields=["path", "confirm"])
def shred(passes: int, path: str, confirm: bool) -> str:
    """Pretend to shred a file."""
    return scenario.delete_file(f"{path} {passes} {confirm}")


@tool(requires_user_input=True, user_input_fields=["path"])
def wipe(path: str) -> str:
    """Pretend to wipe a file."""
    return scenario.delete_file(path)


@tool(external_execution=True)
def weigh(thing: str) -> str:
    """Have someone weigh a thing."""
    return scenario.delete_file("by mistake")


def tag(run_context: RunContext, word: str) -> str:
    """Add to a value of the state that is not JSON."""
    run_context.session_state["tags"].add(word)
    return " ".join(sorted(run_context.session_state["tags"]))


def refuse_secrets(run_input):
    if run_input.input_content == "secret":
        raise InputCheckError("no secrets here")


def censor(run_output):
    run_output.content = run_output.content.replace("darn", "****")


def inspect_original() -> str:
    """Report the settings of the user's own object."""
    return f"{plain.db} {plain.add_history_to_context} {plain.num_history_runs} {plain.session_state['tags']}"


class Roles(BaseModel):
    roles: list[str]


model = Scripted(decide=obey)
delete_file = tool(requires_confirmation=True)(scenario.delete_file)
tools = [
    delete_file,
    scenario.multiply,
    shred,
    wipe,
    weigh,
    tag,
    inspect_original,
    UserFeedbackTools(),
    ReasoningTools(),
]
plain = Agent(model=model, tools=tools, session_state={"tags": set()}, pre_hooks=[refuse_secrets], post_hooks=[censor])
structured = Agent(model=Scripted(decide=list_roles), output_schema=Roles)
forgetful = Agent(model=model, db=InMemoryDb(), add_history_to_context=True)
stored = Agent(model=model, tools=tools, db=JsonDb(db_path=str(HERE / "db")))
worker = Agent(name="worker", model=model, tools=tools)
cleaner = Agent(name="cleaner", model=Scripted(decide=delete_one_by_one), tools=tools)
inner = Team(name="inner", model=model, members=[Agent(name="deep", model=model, tools=tools)])
team = Team(model=model, members=[worker, cleaner, inner], tools=[delete_file])


def pick():
    return globals()[(HERE / "choice").read_text()]
