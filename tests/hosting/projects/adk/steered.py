import scenario
import steering
from agent import remember
from google.adk.agents import Agent
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import FunctionTool, ToolContext
from google.genai import types
from model import Scripted


def look(tool_context: ToolContext) -> str:
    """Look."""
    state = tool_context.state
    context = {entry["description"]: entry["value"] for entry in state.get("_ag_ui_context", [])}
    steering.report(state.to_dict(), context, state.get("temp:forwarded_props"))
    return f"looked as {tool_context.user_id} at {sorted(key for key in state.to_dict() if 'tier' in key)}"


def look_later(tool_context: ToolContext) -> str:
    """Look, once that is approved."""
    return look(tool_context)


def draw() -> list:
    """Draw."""
    return [steering.CAPTION, types.Part.from_bytes(data=steering.PNG, mime_type="image/png")]


asking = [FunctionTool(tool, require_confirmation=True) for tool in (look_later, scenario.delete_file)]
agent = Agent(name="assistant", model=Scripted(decide=steering.turn), tools=[look, remember, draw, *asking])


def stored():
    store = SqliteSessionService(str(scenario._HERE / "sessions.db"))
    return Runner(app_name="shop", agent=agent, session_service=store)
