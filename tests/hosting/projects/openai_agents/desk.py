"""A help desk, written as the SDK's guides write one. It talks to the server that OPENAI_BASE_URL names."""

import asyncio
import os
import sqlite3
import sys
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import agents
import scenario
from agents import Agent, GuardrailFunctionOutput, RunContextWrapper, Runner, function_tool, handoff
from agents.extensions.handoff_filters import remove_all_tools
from agents.mcp import MCPServerStdio
from openai import AsyncOpenAI
from pydantic import BaseModel


@dataclass
class Customer:
    name: str = "Ada"
    visits: list[date] = field(default_factory=list)
    password: str = "kept out of the state"
    database: sqlite3.Connection = field(default_factory=lambda: sqlite3.connect(":memory:"))


class Invoice(BaseModel):
    total: int
    due: date


@function_tool
async def visit(context: RunContextWrapper[Customer]) -> str:
    visits = context.context.visits
    visits.append(date(2030, 1, len(visits) + 1))
    return f"{context.context.name} first came on day {visits[0].day}, and has come {len(visits)} times"


@function_tool(timeout=0.01)
async def dawdle() -> str:
    await asyncio.Event().wait()


@function_tool
async def consult() -> str:
    return (await Runner.run(clerk, "Help.")).final_output


@agents.input_guardrail(run_in_parallel=False)
def no_homework(context, agent, input):
    is_homework = "homework" in str(input[-1])
    return GuardrailFunctionOutput(output_info={"subject": "algebra"}, tripwire_triggered=is_homework)


@agents.output_guardrail
def no_swearing(context, agent, output):
    return GuardrailFunctionOutput(output_info=None, tripwire_triggered="darn" in output)


@agents.tool_input_guardrail
def never(data):
    return agents.ToolGuardrailFunctionOutput.reject_content("Not allowed.")


class Hooks(agents.RunHooks):
    async def on_agent_start(self, context, agent):
        scenario._log(f"clerk started: {agent is clerk}")


multiply = function_tool(scenario.multiply)
delete_file = function_tool(scenario.delete_file, needs_approval=True)
server = MCPServerStdio(
    {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))]},
    client_session_timeout_seconds=60,
)
chat_model = agents.OpenAIChatCompletionsModel("chat", AsyncOpenAI(api_key="none"))

clerk = Agent(name="clerk", model="clerk", tools=[multiply, delete_file])
billing = Agent(name="billing", model="billing", tools=[multiply, delete_file])
local = Agent(name="local", model=chat_model, tools=[multiply, delete_file])
invoicing = Agent(name="invoicing", model="invoicing", output_type=Invoice)
orders = Agent(name="orders", model="orders", mcp_servers=[server])
triage = Agent(
    name="triage",
    model="triage",
    handoffs=[billing, handoff(local, input_filter=remove_all_tools), invoicing, orders],
    input_guardrails=[no_homework],
    output_guardrails=[no_swearing],
    tools=[
        visit,
        dawdle,
        consult,
        function_tool(scenario.act),
        function_tool(scenario.act, name_override="excused", failure_error_function=lambda context, error: "Sorry."),
        function_tool(scenario.act, name_override="fatal", failure_error_function=None),
        function_tool(scenario.multiply, name_override="guarded", tool_input_guardrails=[never]),
        clerk.as_tool("ask_clerk", "Ask the clerk.", hooks=Hooks()),
        clerk.as_tool("watch_clerk", "Ask the clerk.", on_stream=lambda event: None),
        agents.WebSearchTool(),
        agents.ShellTool(executor=lambda request: scenario.delete_file("by shell"), needs_approval=True),
        agents.HostedMCPTool(
            {
                "type": "mcp",
                "server_label": "wiki",
                "server_url": os.environ["OPENAI_BASE_URL"],
                "require_approval": "always",
            }
        ),
    ],
)
