"""Workflows and other agents around the tools of `steered.py`. The file `choice` names the one to run."""

from pathlib import Path
from typing import Never

import scenario
import steering
from agent_framework import Agent, WorkflowBuilder, WorkflowContext, executor, tool, workflow
from agent_framework.orchestrations import HandoffBuilder, SequentialBuilder
from model import Scripted
from steered import worker


def sequential():
    return SequentialBuilder(participants=[worker()]).build()


def handoff():
    agent = worker()
    agent.require_per_service_call_history_persistence = True
    return HandoffBuilder(participants=[agent]).with_start_agent(agent).build()


@executor
async def count(text: str, ctx: WorkflowContext[Never, str]) -> None:
    ctx.set_state("visits", ctx.get_state("visits", 0) + 1)
    ctx.set_state("connection", Path())
    await ctx.yield_output(f"{ctx.get_state('tier')}, visit {ctx.get_state('visits')}: {text}")


def counting():
    return WorkflowBuilder(start_executor=count).build()


def functional():
    @workflow
    async def ask(text: str) -> str:
        agent = worker()
        return (await agent.run(text, session=agent.create_session())).text

    return ask


def accepting():
    """Its tool's result is what the adapter takes for an answer to an approval."""

    @tool(approval_mode="always_require")
    def delete_file(path: str) -> dict:
        return {"accepted": True, "done": scenario.delete_file(path)}

    return Agent(client=Scripted(steering.turn), tools=[delete_file])


def pick():
    return globals()[(scenario._HERE / "choice").read_text()]()
