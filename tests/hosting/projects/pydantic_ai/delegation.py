"""The ways in which a tool runs another agent. The user's message is the name of the tool."""

import asyncio

import scenario
from model import Scripted
from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, Tool
from pydantic_ai.models.function import FunctionModel


def decide(history, tool_names):
    role, text = history[-1]
    if role == "user" and text in tool_names:
        return scenario.Turn(calls=[scenario.Call(text, {})])
    return scenario.turn(history, tool_names)


background = []
agent = Agent(Scripted(decide))
helper = Agent(
    Scripted(),
    output_type=[str, DeferredToolRequests],
    tools=[scenario.multiply, scenario.act, Tool(scenario.delete_file, requires_approval=True)],
)


@agent.tool_plain
async def two_at_once() -> str:
    first, second = await asyncio.gather(helper.run("hello"), helper.run("tool"))
    return f"{first.output} {second.output}"


@agent.tool_plain
async def nested() -> str:
    return (await agent.run("streamed")).output


@agent.tool_plain
async def streamed() -> str:
    async with helper.run_stream("hello") as result:
        return await result.get_output()


@agent.tool_plain
def on_another_loop() -> str:
    return asyncio.run(helper.run("hello")).output


@agent.tool_plain
async def cannot_stream() -> str:
    plain = Agent(FunctionModel(lambda messages, info: ModelResponse([TextPart("All at once.")])))
    return (await plain.run("hello")).output


@agent.tool_plain
async def caught_failure() -> str:
    try:
        await helper.run("act raise")
    except KeyError:
        return "caught"


@agent.tool_plain
async def needs_approval() -> str:
    return type((await helper.run("delete")).output).__name__


@agent.tool_plain
async def abandoned() -> str:
    async with helper.run_stream_events("slow") as events:
        await anext(events)
    return "left"


@agent.tool_plain
async def left_running() -> str:
    has_begun = asyncio.Event()

    async def on_events(context, events):
        async for _ in events:
            has_begun.set()

    background.append(asyncio.create_task(helper.run("slow", event_stream_handler=on_events)))
    await has_begun.wait()
    return "left"


@agent.tool_plain
async def hanging() -> str:
    return (await helper.run("slow")).output
