"""Agents whose traces are hard to get right. Each thread of `pick` gets the one that the file `choice` names."""

from dataclasses import dataclass
from pathlib import Path

import scenario
from agno.agent import Agent
from agno.compression.manager import CompressionManager
from agno.exceptions import InputCheckError, ModelProviderError
from agno.media import Image
from agno.metrics import MessageMetrics
from agno.models.response import ModelResponse
from agno.team import Team
from agno.tools import tool
from agno.tools.function import ToolResult
from agno.workflow import Parallel, Step, StepOutput, Workflow
from model import Scripted, obey
from pydantic import BaseModel

model = Scripted(decide=obey)


def saying(text):
    return Scripted(decide=lambda history, tool_names: scenario.Turn(texts=[text]))


class Trimming(Scripted):
    async def ainvoke_stream(self, messages, **options):
        async for piece in super().ainvoke_stream(messages[-1:], **options):
            yield piece


trimming = Agent(model=Trimming(), instructions="This is cut off.")
compressing = Agent(
    model=model,
    tools=[scenario.multiply],
    compression_manager=CompressionManager(model=saying("about 5000"), compress_tool_results_limit=1),
)


def overloaded(history, tool_names):
    raise ModelProviderError("overloaded", status_code=503)


falling_back = Agent(
    model=Scripted(id="first", decide=overloaded, retries=1, delay_between_retries=0),
    fallback_models=[Scripted(id="second")],
)
cached = Agent(model=Scripted(cache_response=True, cache_dir=str(Path(__file__).with_name("cache"))))


class City(BaseModel):
    name: str


@dataclass
class Counting(Scripted):
    temperature: float = 0
    api_key: str = "not-for-the-trace"
    supports_native_structured_outputs: bool = True

    async def ainvoke(self, messages, **options):
        usage = MessageMetrics(
            input_tokens=100, output_tokens=50, cache_read_tokens=40, cache_write_tokens=7, reasoning_tokens=20
        )
        return ModelResponse(content='{"name": "Oslo"}', response_usage=usage)


counted_by_anthropic = Agent(model=Counting(provider="Anthropic"), output_schema=City, tool_choice="none")
counted_by_google = Agent(model=Counting(provider="Google"), output_schema=City)
counted_by_openai = Agent(model=Counting(provider="OpenAI"), output_schema=City)


def draw() -> ToolResult:
    return ToolResult(content="Drawn.", images=[Image(content=b"12345", mime_type="image/png")])


async def count():
    yield "one"
    raise ValueError("lost count")


def ask_helper() -> str:
    return Agent(name="helper", model=Scripted(), tools=[scenario.multiply]).run("tool").content


def tidy(step_input):
    return StepOutput(content="hello")


def make_workflow():
    writers = [Step(name=name, agent=Agent(name=f"{name} writer", model=Scripted())) for name in ("left", "right")]
    return Workflow(name="press", steps=[Step(name="tidy", executor=tidy), Parallel(*writers)])


def run_workflow() -> str:
    return str(make_workflow().run("go").content)


async def stream_workflow():
    async for event in make_workflow().arun("go", stream=True):
        yield str(getattr(event, "content", None) or "")


with_tools = Agent(model=model, tools=[draw, count, ask_helper, run_workflow, stream_workflow])


def one_id(history, tool_names):
    """Give every call the same id."""
    steps = [("multiply", {"a": 1, "b": 2}), ("delete_file", {"path": "a.txt"}), ("act", {"action": "raise"})]
    done = sum(role == "result" for role, _ in history)
    if done == len(steps):
        return scenario.Turn(texts=["Done."])
    return scenario.Turn(calls=[scenario.Call(*steps[done], "call_0")])


def refuse(run_input):
    raise InputCheckError("not today")


tools = [scenario.multiply, scenario.act, tool(requires_confirmation=True)(scenario.delete_file)]
repeating = Agent(name="repeating", model=Scripted(decide=one_id), tools=tools)
members = [Agent(name=name, model=Scripted(decide=one_id), tools=tools) for name in ("ann", "bob")]
team = Team(name="leader", model=model, members=[*members, Agent(name="refuser", model=model, pre_hooks=[refuse])])


def pick():
    return globals()[Path(__file__).with_name("choice").read_text()]
