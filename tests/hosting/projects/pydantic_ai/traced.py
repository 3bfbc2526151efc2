"""Agents whose traces are easy to get wrong. `chosen` makes the one that `choice.txt` names."""

from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import scenario
from model import Scripted
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    BinaryContent,
    FunctionToolset,
    ModelHTTPError,
    ModelRequest,
    ModelResponse,
    ModelRetry,
    PromptedOutput,
    RequestUsage,
    SkipModelRequest,
    SkipToolExecution,
    TextPart,
    ToolReturn,
)
from pydantic_ai.capabilities import Hooks, PrepareTools, ProcessHistory
from pydantic_ai.direct import model_request
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.wrapper import WrapperModel


def chosen():
    return globals()[Path(__file__).with_name("choice.txt").read_text()]()


def whole(text, **usage):
    """A model that cannot stream."""
    reply = ModelResponse([TextPart(text)], usage=RequestUsage(**usage), finish_reason="stop")
    return FunctionModel(lambda messages, info: reply, model_name="whole")


def with_note(messages, note):
    return [ModelRequest.user_text_prompt(note), ModelResponse([TextPart("Noted.")]), *messages]


def rewritten():
    class Wrapper(WrapperModel):
        def request_stream(self, messages, *arguments):
            return super().request_stream(with_note(messages, "from the wrapper"), *arguments)

    class Subclass(Scripted):
        def request_stream(self, messages, *arguments):
            return super().request_stream(with_note(messages, "from the subclass"), *arguments)

    def only_multiply(context, tools):
        return [replace(tool, description="Rewritten.") for tool in tools if tool.name == "multiply"]

    return Agent(
        Wrapper(Subclass()),
        instructions=lambda context: f"This is step {context.run_step}.",
        tools=[scenario.multiply, scenario.act],
        capabilities=[ProcessHistory(lambda messages: messages[-3:]), PrepareTools(only_multiply)],
    )


def refuse(history, tool_names):
    raise ModelHTTPError(503, "scripted")


def fallback():
    return Agent(FallbackModel(Scripted(refuse), Scripted()))


def retrying_subclass():
    class Retrying(Scripted):
        @asynccontextmanager
        async def request_stream(self, *arguments):
            try:
                async with super().request_stream(*arguments) as stream:
                    yield stream
            except ModelHTTPError:
                self.decide = scenario.turn
                async with super().request_stream(*arguments) as stream:
                    yield stream

    return Agent(Retrying(refuse))


def answered_by_hooks():
    def answer_greeting(context, request_context):
        if request_context.messages[-1].parts[-1].content == "hello":
            raise SkipModelRequest(ModelResponse([TextPart("Cached.")]))
        return request_context

    def answer_call(context, *, call, tool_def, args):
        raise SkipToolExecution("cached")

    hooks = Hooks(before_model_request=answer_greeting, before_tool_execute=answer_call)
    return Agent(Scripted(), tools=[scenario.multiply], capabilities=[hooks])


def asking_toolset():
    def decide(history, tool_names):
        if history[-1][0] == "user":
            return scenario.Turn(calls=[scenario.Call("files_delete_file", {"path": "a.txt"})])
        return scenario.turn(history, tool_names)

    return Agent(
        Scripted(decide), toolsets=[FunctionToolset([scenario.delete_file]).approval_required().prefixed("files")]
    )


def prompted():
    class Verdict(BaseModel):
        fine: bool

    model = Scripted(lambda history, tool_names: scenario.Turn(texts=['{"fine": true}']))
    settings = {"temperature": 0.5, "extra_headers": {"X-Team": "hunter2"}, "extra_body": {"api_key": "hunter2"}}
    return Agent(model, system_prompt="Judge.", output_type=PromptedOutput(Verdict), model_settings=settings)


def counted():
    counts = {"cache_read_tokens": 60, "cache_write_tokens": 30, "output_reasoning_tokens": 15}
    return Agent(whole("Counted.", input_tokens=100, output_tokens=20, **counts))


def direct():
    async def multiply(a: int, b: int) -> str:
        request = ModelRequest.user_text_prompt("Multiply.", instructions="Be exact.")
        return (await model_request(whole("5250"), [request])).text

    return Agent(Scripted(), tools=[multiply])


def pictures():
    def multiply(a: int, b: int):
        return ToolReturn(["drawn", BinaryContent(b"x" * 300, media_type="image/png")])

    return Agent(Scripted(), tools=[multiply])


def retried():
    def multiply(a: int, b: int):
        raise ModelRetry("Use smaller numbers.")

    return Agent(Scripted(), tools=[multiply])


def instrumented():
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
    from pydantic_ai import InstrumentationSettings
    from pydantic_ai.capabilities import Instrumentation

    log = Path(__file__).with_name("tools.log").open("a")
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=log, formatter=lambda s: f"{s.name}\n")))
    tracing = Instrumentation(InstrumentationSettings(tracer_provider=provider))
    return Agent(Scripted(), name="own", tools=[scenario.multiply], capabilities=[tracing])
