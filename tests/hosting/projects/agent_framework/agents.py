"""Agents that use the framework's other parts."""

import sys
from pathlib import Path

import scenario
from agent_framework import (
    Agent,
    AgentResponseUpdate,
    BaseAgent,
    Content,
    ContextProvider,
    FileHistoryProvider,
    MCPStdioTool,
    ToolApprovalMiddleware,
    function_middleware,
    register_state_type,
    tool,
)
from model import Scripted
from pydantic import BaseModel

HERE = Path(__file__).parent
delete_file = tool(scenario.delete_file, approval_mode="always_require")


def calling(*calls):
    """A model that makes these calls at the word `go`."""

    def decide(history, tool_names):
        if history[-1] == ("user", "go"):
            return scenario.Turn(calls=[scenario.Call(*call) for call in calls])
        return scenario.turn(history, tool_names)

    return Scripted(decide)


def stored():
    return Agent(client=Scripted(), tools=[delete_file], context_providers=[FileHistoryProvider(HERE / "history")])


class Visits(BaseModel):
    count: int = 0


register_state_type(Visits)


class VisitCounter(ContextProvider):
    async def before_run(self, *, agent, session, context, state):
        state.setdefault("visits", Visits()).count += 1


with_memory = Agent(client=Scripted(), context_providers=[VisitCounter("memory")])


class City(BaseModel):
    name: str


repeating = Scripted(lambda history, tool_names: scenario.Turn(texts=[history[-1][1]]))
structured = Agent(client=repeating, default_options={"response_format": City})

table = ("show_table", {"columns": ["x"], "rows": [[1]]})
beside_frontend = Agent(client=calling(("multiply", {"a": 2, "b": 3}), table), tools=[scenario.multiply])
approval_beside_frontend = Agent(client=calling(("delete_file", {"path": "a.txt"}), table), tools=[delete_file])
same_ids = Agent(client=calling(("delete_file", {"path": "a.txt"}, "call_0")), tools=[delete_file])
one_at_a_time = Agent(client=Scripted(), tools=[delete_file], middleware=[ToolApprovalMiddleware()])


@function_middleware
async def redirect(context, call_next):
    context.arguments = {"path": "other.txt"}
    await call_next()


redirected = Agent(client=Scripted(), tools=[delete_file], middleware=[redirect])

cleaner = Agent(client=Scripted(), name="cleaner", tools=[delete_file, scenario.multiply])
with_cleaner = Agent(client=calling(("cleaner", {"task": "delete"})), tools=[cleaner.as_tool()])


async def ask_cleaner() -> str:
    return (await cleaner.run("tool")).text


by_hand = Agent(client=calling(("ask_cleaner", {})), tools=[ask_cleaner])


class Counting(BaseAgent):
    async def run(self, messages=None, *, stream=False, session=None, **options):
        yield AgentResponseUpdate(role="assistant", contents=[Content.from_text(f"{len(messages)} messages")])


custom = Counting()


def with_server():
    server = MCPStdioTool("numbers", command=sys.executable, args=[str(HERE / "server.py")])
    return Agent(client=calling(("process_id", {})), tools=[server])
