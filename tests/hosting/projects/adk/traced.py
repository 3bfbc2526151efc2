"""Factories for agents whose traces could go wrong. Each test makes one of them its target."""

import scenario
from google.adk import models
from google.adk.agents import Agent
from google.adk.apps.app import App, EventsCompactionConfig
from google.adk.models import BaseLlm, LlmResponse
from google.adk.tools import FunctionTool
from google.genai import errors, types
from kinds import assistant, caller
from model import Scripted
from opentelemetry import trace
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider


def rewritten_request():
    def rewrite(callback_context, llm_request):
        llm_request.config.system_instruction = "Rewritten."
        del llm_request.config.tools[0].function_declarations[1:]
        image = types.Part.from_bytes(data=b"123456", mime_type="image/png")
        llm_request.contents = [types.UserContent([image, "hello"])]

    def redact(callback_context, llm_response):
        llm_response.content.parts[0].text = "Redacted."

    return assistant(instruction="Original.", before_model_callback=rewrite, after_model_callback=redact)


def cached_reply():
    def answer(callback_context, llm_request):
        return LlmResponse(content=types.ModelContent("Cached."))

    return assistant(before_model_callback=answer)


def cached_result():
    return assistant(before_tool_callback=lambda tool, args, tool_context: {"result": "cached"})


class Busy(BaseLlm):
    model: str = "busy"

    async def generate_content_async(self, llm_request, stream=False):
        raise errors.ServerError(503, {"error": {"message": "overloaded"}})
        yield


def fallback():
    return Agent(name="assistant", model=models.FallbackModel(models=[Busy(), Scripted()]))


class Uneven(BaseLlm):
    """Gives its reply as two whole responses, or for `cut` as pieces and then a failure."""

    model: str = "uneven"

    async def generate_content_async(self, llm_request, stream=False):
        is_cut = llm_request.contents[-1].parts[0].text == "cut"
        for text in ("One.", "Two."):
            yield LlmResponse(content=types.ModelContent(text), partial=is_cut)
        if is_cut:
            raise ConnectionError("the stream broke")
        usage = types.GenerateContentResponseUsageMetadata(prompt_token_count=9, candidates_token_count=2)
        yield LlmResponse(usage_metadata=usage, cache_creation_token_count=3)


def uneven():
    return Agent(name="assistant", model=Uneven())


class Logged(FunctionTool):
    async def run_async(self, *, args, tool_context):
        return await super().run_async(args=args, tool_context=tool_context)


def tool_subclass():
    return caller("desk", ("multiply", {"a": 2, "b": 3}), tools=[Logged(scenario.multiply)])


def summarised():
    compaction = EventsCompactionConfig(compaction_interval=1, overlap_size=0)
    return App(name="shop", root_agent=assistant(), events_compaction_config=compaction)


def on_gemini():
    options = types.HttpOptions(headers={"X-Pass": "hush"})
    config = types.GenerateContentConfig(temperature=0.5, http_options=options)
    return Agent(name="assistant", model="gemini-2.5-flash", tools=[scenario.multiply], generate_content_config=config)


class Processor(SpanProcessor):
    def on_end(self, span):
        scenario._log(span.name)


def with_own_tracing():
    provider = TracerProvider()
    provider.add_span_processor(Processor())
    trace.set_tracer_provider(provider)
    return assistant()
