"""Agents whose traces are hard to get right. Each thread of `pick` gets the one that the file `choice` names."""

from pathlib import Path

import scenario
from agent_framework import (
    Agent,
    Content,
    Message,
    SummarizationStrategy,
    chat_middleware,
    function_middleware,
    tool,
)
from agent_framework.exceptions import ChatClientException
from model import Scripted, update
from pydantic import BaseModel


def saying(text):
    return Scripted(lambda history, tool_names: scenario.Turn(texts=[text]))


@chat_middleware
async def rewrite(context, call_next):
    context.messages = [Message("system", ["Added by middleware."]), Message("user", ["hello"])]
    context.options = {**context.options, "tools": context.options["tools"][:1]}
    await call_next()


rewritten = Agent(
    client=Scripted(), instructions="Mine.", tools=[scenario.multiply, scenario.act], middleware=[rewrite]
)
summarizing = Agent(
    client=Scripted(),
    compaction_strategy=SummarizationStrategy(client=saying("In short."), target_count=1, threshold=0),
)


class Trimming(Scripted):
    def _inner_get_response(self, *, messages, **options):
        return super()._inner_get_response(messages=messages[-1:], **options)


trimming = Agent(client=Trimming())


class Flaky(Scripted):
    def _inner_get_response(self, *, messages, options, **others):
        if options.get("model") == "first":
            raise ChatClientException("The call failed.", OSError("overloaded"))
        return super()._inner_get_response(messages=messages, options=options, **others)


@chat_middleware
async def fall_back(context, call_next):
    try:
        await call_next()
    except ChatClientException:
        context.options = {**context.options, "model": "second"}
        await call_next()


falling_back = Agent(client=Flaky(), default_options={"model": "first"}, middleware=[fall_back])


class City(BaseModel):
    name: str


class Gemini(Scripted):
    OTEL_PROVIDER_NAME = "gcp.gemini"

    def _inner_get_response(self, *, messages, options, **others):
        async def updates():
            yield update(Content.from_text('{"name": "Oslo"}'))
            counts = {"input": 100, "output": 50, "cache_read_input": 40, "reasoning_output": 20}
            yield update(Content.from_usage({f"{name}_token_count": count for name, count in counts.items()}))

        return self._build_response_stream(updates(), response_format=options["response_format"])


structured = Agent(client=Gemini(), default_options={"response_format": City})


class Breaking(Scripted):
    def _inner_get_response(self, **arguments):
        async def updates():
            yield update(Content.from_text("So far"))
            raise OSError("cut off")

        return self._build_response_stream(updates())


breaking = Agent(client=Breaking())


@function_middleware
async def answer_for_the_tool(context, call_next):
    context.result = "from a cache"


short_circuited = Agent(client=Scripted(), tools=[scenario.multiply], middleware=[answer_for_the_tool])


@tool(name="multiply")
def draw(a: int, b: int) -> Content:
    return Content.from_data(b"12345", "image/png")


@tool(name="multiply")
async def ask_the_client(a: int, b: int) -> str:
    reply = await Scripted().get_response([Message("user", ["tool"])], options={"tools": [scenario.multiply]})
    return reply.text


drawing = Agent(client=Scripted(), tools=[draw])
with_bare_client = Agent(client=Scripted(), tools=[ask_the_client])


def pick():
    return globals()[Path(__file__).with_name("choice").read_text()]
