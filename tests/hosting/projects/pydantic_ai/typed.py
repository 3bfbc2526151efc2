"""Structured output with a validator, retries, and the user's own hooks."""

import scenario
from model import Scripted
from pydantic import BaseModel
from pydantic_ai import Agent, ModelRetry, Tool
from pydantic_ai.capabilities import Hooks, ProcessEventStream


class City(BaseModel):
    name: str
    population: int


def decide(history, tool_names):
    role, text = history[-1]
    if text == "city":
        return scenario.Turn(calls=[scenario.Call("final_result", {"name": "Lisbon", "population": 545000})])
    if text == "look":
        return scenario.Turn(calls=[scenario.Call("look_up", {"name": "lisbon"})])
    if role == "result" and "capital letter" in text:
        return scenario.Turn(calls=[scenario.Call("look_up", {"name": "Lisbon"})])
    if text == "prompt":
        return scenario.Turn(texts=[" ".join(prompts)])
    if "Be polite" in text:
        return scenario.Turn(texts=["Sorry."])
    return scenario.turn(history, tool_names)


def note_prompts(context, request_context):
    parts = [part for message in request_context.messages for part in message.parts]
    prompts[:] = [part.content for part in parts if part.part_kind == "system-prompt"]
    prompts.append(f"The prompt is {context.prompt}.")
    return request_context


async def log_results(context, events):
    async for event in events:
        if event.event_kind == "function_tool_result":
            scenario._log(f"handled {event.part.outcome}")


prompts = []
agent = Agent(
    Scripted(decide),
    output_type=[str, City],
    system_prompt="Be brief.",
    tools=[Tool(scenario.delete_file, requires_approval=True)],
    capabilities=[Hooks(prepare_model_request=note_prompts), ProcessEventStream(log_results)],
)


@agent.tool_plain
def look_up(name: str) -> str:
    """Look a city up."""
    if name.islower():
        raise ModelRetry("Begin it with a capital letter.")
    return "Portugal"


@agent.output_validator
def check(output):
    if output == "You said: rude":
        raise ModelRetry("Be polite.")
    return output
