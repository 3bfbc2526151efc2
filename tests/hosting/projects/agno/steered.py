import scenario
import steering
from agent import remember
from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.media import Image
from agno.run import RunContext
from agno.team import Team
from agno.tools import tool
from agno.tools.function import ToolResult
from model import Scripted


def look(run_context: RunContext) -> str:
    """Look."""
    steering.report(run_context.session_state, run_context.dependencies, run_context.metadata)
    return f"looked as {run_context.user_id}"


@tool(requires_confirmation=True)
def look_later(run_context: RunContext) -> str:
    """Look, once that is approved."""
    return look(run_context)


def draw() -> ToolResult:
    """Draw."""
    return ToolResult(content=steering.CAPTION, images=[Image(content=steering.PNG, mime_type="image/png")])


def worker(**options):
    tools = [look, look_later, remember, tool(requires_confirmation=True)(scenario.delete_file), draw]
    return Agent(model=Scripted(decide=steering.turn), tools=tools, **options)


agent = worker()


def stored():
    return worker(db=InMemoryDb(), session_state={"tier": "basic"})


def with_key():
    return worker(dependencies={"key": "kept from the model"})


def delegate(history, tool_names):
    role, text = next(entry for entry in reversed(history) if entry[0] != "file")
    if role != "user":
        return scenario.Turn(texts=["Done."])
    task = {"member_id": "expert", "task": text.splitlines()[0]}
    return scenario.Turn(calls=[scenario.Call("delegate_task_to_member", task)])


def with_member():
    return Team(model=Scripted(decide=delegate), members=[worker(name="expert")])


def pick():
    return globals()[(scenario._HERE / "choice").read_text()]()
