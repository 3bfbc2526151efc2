"""Workflows of each kind."""

from dataclasses import dataclass
from typing import Never

import scenario
from agent_framework import (
    Agent,
    Executor,
    RunContext,
    WorkflowBuilder,
    WorkflowContext,
    executor,
    handler,
    response_handler,
    step,
    tool,
    workflow,
)
from agent_framework.orchestrations import ConcurrentBuilder, HandoffBuilder, SequentialBuilder
from model import Scripted

TOOLS = [scenario.multiply, scenario.act, tool(scenario.delete_file, approval_mode="always_require")]


def worker(name="worker", decide=scenario.turn, **options):
    return Agent(client=Scripted(decide), name=name, tools=TOOLS, **options)


def editor():
    return worker("editor", lambda history, tool_names: scenario.Turn(texts=["Edited: ", history[-1][1]]))


single = WorkflowBuilder(start_executor=worker()).build()
sequential = SequentialBuilder(participants=[worker(), editor()]).build()
as_agent = SequentialBuilder(participants=[worker(), editor()]).build().as_agent()
concurrent = ConcurrentBuilder(participants=[worker(), editor()]).build()
reviewed = SequentialBuilder(participants=[worker(), editor()]).with_request_info(agents=["worker"]).build()


def handoff():
    def triage(history, tool_names):
        return scenario.Turn(calls=[scenario.Call("handoff_to_worker", {})])

    first = worker("triage", triage, require_per_service_call_history_persistence=True)
    second = worker(require_per_service_call_history_persistence=True)
    return HandoffBuilder(participants=[first, second]).with_start_agent(first).build()


@dataclass
class Order:
    item: str
    count: int


@dataclass
class Confirmation:
    prompt: str
    order: Order


class Shop(Executor):
    @handler
    async def take(self, order: Order, ctx: WorkflowContext) -> None:
        await ctx.request_info(Confirmation("Buy it?", order), bool)

    @response_handler
    async def decide(self, request: Confirmation, is_wanted: bool, ctx: WorkflowContext[Never, dict]) -> None:
        await ctx.yield_output({"bought": request.order.count if is_wanted else 0})


shop = WorkflowBuilder(start_executor=Shop("shop")).build()


@executor
async def shout(text: str, ctx: WorkflowContext[Never, str]) -> None:
    if text != "nothing":
        await ctx.yield_output(text.upper())


def shouting():
    return WorkflowBuilder(start_executor=shout).build()


@step
async def draft(text: str) -> str:
    return (await worker().run(text)).text


@workflow
async def functional(text: str, ctx: RunContext) -> str:
    words = await draft(text)
    name = await ctx.request_info("Who signs it?", response_type=str)
    return f"{words} ({name})"
